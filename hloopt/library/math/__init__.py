"""Math functions on scalars and vectors, for CPUs and GPUs."""
