"""How a sort of rows is shared among threads, and the scratch memory that it needs."""

from math import ceil
from typing import NamedTuple

from hloopt.targets.target import Target

LANES = 32
"""How many keys a vector loop takes at a time. That is several registers, to hide latency."""
MOST_RANKED = 256
"""Up to this, comparing all pairs of keys in vectors is faster than a radix sort."""
_TASK = 1 << 12
"""The elements that pay for a thread."""
_PART = 1 << 13
"""The same for a part of one row, which is handed out again in every pass."""
_NARROW_DIGIT, _WIDE_DIGIT = 8, 11


class SortPlan(NamedTuple):
    tasks: int
    """Threads that take whole rows."""
    capacity: int
    """How many elements are sorted at a time. If a row has more, they are filtered first."""
    parts: int
    """Threads that share one row."""
    buckets: int


def plan_sort(rows: int, length: int, kept: int, target: Target) -> SortPlan:
    """For the first `kept` elements of each sorted row."""
    capacity = _whole_vectors(2 * kept) + LANES
    if length < 2 * capacity:
        capacity = _whole_vectors(length)
    work = rows * (capacity + length // 16)
    tasks = max(1, min(rows, 4 * target.cores, work // _TASK))
    if capacity <= MOST_RANKED:
        return SortPlan(tasks, capacity, 1, 2 * capacity)
    parts = max(1, min(target.cores, capacity // _PART))
    busy_cores = rows / ceil(rows / target.cores)
    tasks, parts = (1, parts) if parts > 1.25 * busy_cores else (tasks, 1)
    digit = _WIDE_DIGIT if capacity // parts >= 4 << _WIDE_DIGIT else _NARROW_DIGIT
    return SortPlan(tasks, capacity, parts, 1 << digit)


def _whole_vectors(count: int) -> int:
    return ceil(count / LANES) * LANES
