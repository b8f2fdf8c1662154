"""The kinds of product that have a microkernel.

A new one needs its row here, and its step in `library/microkernels/steps.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hloopt.core import types
from hloopt.core.types import Type
from hloopt.targets.target import Target


class GemmKernel(NamedTuple):
    operand: Type
    """What A and B hold. Narrower operands are widened to this as they are packed."""
    accumulator: Type
    depth: int = 1
    """How many terms a lane sums in one step. B is packed as `[k / depth][n][depth]`, which is
    known as the VNNI layout."""
    needs: tuple[str, ...] = ()
    """The features with which it is chosen. Its code is right on any target."""
    fewest_rows: int = 1
    """With fewer rows of A, the time to pack for it is not won back."""
    scratch: int = 2
    """The vector registers that a step takes besides B's row. The rest hold a block of C."""


GEMM_KERNELS = [
    GemmKernel(types.i16, types.i32, depth=2, needs=("avx2",), fewest_rows=32),
    GemmKernel(types.i32, types.i32),
    GemmKernel(types.f32, types.f32),
    GemmKernel(types.f64, types.f64),
]
"""The fastest come first. Each accumulator ends with a row of its own type, which needs nothing."""


def kernel_for(operand: Type, accumulator: Type) -> GemmKernel | None:
    """The one that multiplies these types as they are."""
    own = (k for k in GEMM_KERNELS if k.operand is operand and k.accumulator is accumulator)
    return next(own, None)


def fastest_kernel(
    target: Target, operands: Sequence[Type], accumulator: Type, rows: int, depth: int
) -> GemmKernel:
    """The first that can take these operands once they are packed."""
    return next(
        kernel
        for kernel in GEMM_KERNELS
        if kernel.accumulator is accumulator
        and all(_holds(kernel.operand, operand) for operand in operands)
        and all(map(target.has, kernel.needs))
        and rows >= kernel.fewest_rows
        and depth % kernel.depth == 0
    )


def _holds(wide: Type, narrow: Type) -> bool:
    return wide is narrow or types.bit_width(wide) > types.bit_width(narrow)
