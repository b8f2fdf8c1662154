"""Math functions on scalars and vectors, for CPUs and GPUs. docs/math.md gives their errors."""
