"""Making a small LAPACK call again, without working out its arguments again.

That takes Python over 0.1 ms, which is longer than LAPACK needs for a matrix of 32 rows. So the
call keeps arrays of its own, whose addresses never change, and the numbers are copied in and out.
"""

from collections.abc import Sequence
from ctypes import memmove
from math import prod

import numpy as np

from hloopt.host import HostCall, buffers_of, facts_of, lapack
from hloopt.host.fortran import Calls

_MOST_BYTES = 1 << 19
_OVERWRITTEN = {"trsm": 1} | dict.fromkeys(
    ["potrf", "getrf", "geqrf", "orgqr", "ungqr", "syevd", "heevd", "gesdd", "gesvd"], 0
)
"""The routines that need only one copy beside their call: of this operand, to the first result."""


class Repeater:
    """For one call of a program, on any number of threads."""

    def __init__(self, call: HostCall) -> None:
        self._call = call
        self._idle: list[_Arrays] = []

    @staticmethod
    def suits(call: HostCall) -> bool:
        if _routine_of(call) not in _OVERWRITTEN:
            return False
        sizes = [prod(shape) * dtype.itemsize for side in buffers_of(call) for shape, dtype in side]
        return all(sizes) and sum(sizes) <= _MOST_BYTES

    def answer(self, addresses: Sequence[int]) -> None:
        """Given where the operands lie, and then the results."""
        try:
            arrays = self._idle.pop()
        except IndexError:
            arrays = _Arrays(self._call)
        arrays.compute(addresses)
        self._idle.append(arrays)


def _routine_of(call: HostCall) -> str:
    return call.target.removeprefix("lapack_").removesuffix("_ffi")[1:]


class _Arrays:
    def __init__(self, call: HostCall) -> None:
        self._call, self._facts = call, facts_of(call)
        self._operands, self._results = ([np.empty(*t) for t in side] for side in buffers_of(call))
        self._given, self._made = (
            [(x.ctypes.data, x.nbytes) for x in side] for side in (self._operands, self._results)
        )
        self._matrix = self._operands[_OVERWRITTEN[_routine_of(call)]]
        self._calls: Calls | None = None

    def compute(self, addresses: Sequence[int]) -> None:
        for (own, size), address in zip(self._given, addresses):
            memmove(own, address, size)
        is_finite = np.isfinite(self._matrix).all()  # Or else some members may be skipped.
        if is_finite and self._calls is not None:
            self._results[0][...] = self._matrix
            with lapack.threads_for(self._call.target, self._facts):
                self._calls.make()
        else:
            calls = lapack.compute(self._call.target, self._facts, self._operands, self._results)
            self._calls = calls if is_finite else None
        for (own, size), address in zip(self._made, addresses[len(self._given) :]):
            memmove(address, own, size)
