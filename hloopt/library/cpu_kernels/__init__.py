"""Whole algorithms as vector code on buffers; see `analysis.cpu_kernels`."""
