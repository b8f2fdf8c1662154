"""Sorting and selection in linear time, for comparators that compare keys.

`comparators` finds the keys. `by_keys` writes the sort as calls of `cpu_kernels.sort`.
"""
