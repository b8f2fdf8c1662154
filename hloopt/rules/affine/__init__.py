"""Index arithmetic by affine maps, and the loops and accesses that use it."""

from hloopt.dialects import affine

ROOTS = {
    "bases": (affine.DelinearizeIndex, affine.LinearizeIndex),
    "control": (affine.For, affine.If, affine.Load, affine.Store, affine.Prefetch),
    "maps": affine.Application,
}
"""The ops that a family's rules start from. It is imported when the first of them is seen."""
THOROUGH = ("simplification",)
