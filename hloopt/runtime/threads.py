"""How many threads a program may use, and how much stack each must have."""

from numbers import Integral
from typing import NamedTuple

from hloopt.codegen.image import RESERVE_STACK, WORKER_STACK, Image
from hloopt.core.machine import MOST_THREADS, available_cores
from hloopt.errors import Error

_MARGIN = 1 << 20
"""For the runtime's frames, spills, libm and calls back to Python."""
_GROWTH = 4 << 20
"""What recursion and `alloca` can count on, whichever thread calls."""


def checked_count(threads: int | None) -> int:
    if threads is None:
        return available_cores()
    if isinstance(threads, bool) or not isinstance(threads, Integral):
        raise Error(f"the number of threads must be an integer, not {threads!r}")
    if not 1 <= threads <= MOST_THREADS:
        raise Error(f"the number of threads must be from 1 to {MOST_THREADS}, not {threads}")
    return int(threads)


class Stack(NamedTuple):
    """In bytes."""

    needed: int
    """By a thread, before it starts on the program."""
    headroom: int
    """By the deepest chain of calls, after a recursion or an `alloca` has taken its part."""

    @staticmethod
    def of(image: Image) -> "Stack":
        headroom = image.stack + _MARGIN // 4
        growth = _GROWTH + headroom if RESERVE_STACK in image.externals else 0
        return Stack(image.stack + _MARGIN + growth, headroom)

    @property
    def fits_workers(self) -> bool:
        return self.needed <= WORKER_STACK
