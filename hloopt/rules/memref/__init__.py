"""Sizes, casts, views and lifetimes of buffers."""

from hloopt.dialects import memref

ROOTS = {"metadata": (memref.ExtractStridedMetadata, memref.ReinterpretCast)}
"""The ops that a family's rules start from. It is imported when the first of them is seen."""
