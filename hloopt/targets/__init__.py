"""Machines as data: the CPUs and GPUs that code is generated for."""
