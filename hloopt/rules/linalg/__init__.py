"""Static shapes, copies, dead operands and packs of structured ops."""

from hloopt.dialects import linalg

ROOTS = {"packs": (linalg.Relayout,)}
"""The ops that a family's rules start from. It is imported when the first of them is seen."""
