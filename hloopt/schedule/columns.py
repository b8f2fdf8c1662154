"""When a loop that reads one column of an array at each step should get a transposed copy."""

from collections.abc import Sequence
from math import prod

_FEW = 4
"""So many neighbouring elements fill no vector, and so many rows can be read side by side."""
_FEWEST_ELEMENTS = 4096
"""A smaller array stays in the first cache, where a stride costs little."""
_LEAST_SHARE = 1 / 8
"""How much of the array the loop must read."""


def pays_to_transpose(shape: Sequence[int], axis: int, trips: int) -> bool:
    """For a loop whose steps each take one index of `axis`, which the copy would have first."""
    rows, length, neighbours = prod(shape[:axis]), shape[axis], prod(shape[axis + 1 :])
    is_scattered = neighbours <= _FEW < min(rows, length)
    return is_scattered and prod(shape) >= _FEWEST_ELEMENTS and trips >= _LEAST_SHARE * length
