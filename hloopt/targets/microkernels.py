"""The kinds of product that have a microkernel.

A new one needs its row here, and its step in `library/microkernels/steps.py`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hloopt.core import types
from hloopt.core.types import Type
from hloopt.targets.target import Target


class Number(NamedTuple):
    """An element type, and how it is widened if it is an integer."""

    element: Type
    unsigned: bool = False


class GemmKernel(NamedTuple):
    operand: Type
    """What A holds, and B once it is in registers."""
    accumulator: Type
    depth: int = 1
    """How many terms a lane sums in one step. B is packed as `[k / depth][n][depth]`, which is
    known as the VNNI layout."""
    features: tuple[str, ...] = ()
    """It is chosen where the target has any of these. Its code is right on any target."""
    fewest_rows: int = 1
    """With fewer rows of A, the time to pack for it is not won back."""
    scratch: int = 2
    """The vector registers that a step takes besides B's row. The rest hold a block of C."""
    takes_unsigned: bool = False
    unless: str = ""
    """The feature that marks processors on which it gains nothing."""

    def holds(self, number: Number) -> bool:
        """Whether every such number is also one of its operands."""
        if number.element is self.operand:
            return self.takes_unsigned or not number.unsigned
        return is_exact_widening(number.element, self.operand)

    def takes(self, a: Number, b: Number) -> bool:
        """Whether it can load these as they are. Pairs of bf16 are checked as they lie."""
        may_widen = self.operand is not types.bf16
        is_loadable = a.element is self.operand and (may_widen or b.element is self.operand)
        return is_loadable and self.holds(a) and self.holds(b)


GEMM_KERNELS = [
    GemmKernel(
        types.i8, types.i32, 4, ("avx512vnni", "avxvnni", "dotprod"), 4, takes_unsigned=True
    ),
    GemmKernel(types.i16, types.i32, 2, ("avx2",), fewest_rows=8),
    GemmKernel(types.i32, types.i32, takes_unsigned=True),
    GemmKernel(types.bf16, types.f32, 2, ("avx512bf16",), fewest_rows=16, unless="amx-bf16"),
    GemmKernel(types.f32, types.f32),
    GemmKernel(types.f64, types.f64),
]
"""The fastest come first. Each accumulator ends with a row of its own type, which needs nothing."""


def kernel_for(operand: Type, accumulator: Type) -> GemmKernel | None:
    """The one that multiplies these types as they are."""
    own = (k for k in GEMM_KERNELS if k.operand is operand and k.accumulator is accumulator)
    return next(own, None)


def usable_kernels(
    target: Target, numbers: Sequence[Number], accumulator: Type
) -> list[GemmKernel]:
    """Those that can take these operands once they are packed, the fastest first."""
    return [
        kernel
        for kernel in GEMM_KERNELS
        if kernel.accumulator is accumulator
        and all(map(kernel.holds, numbers))
        and (not kernel.features or any(map(target.has, kernel.features)))
        and not (kernel.unless and target.has(kernel.unless))
    ]


def is_exact_widening(narrow: Type, wide: Type) -> bool:
    """Of the types that tensors hold, each has all the numbers of any shorter one, bools aside."""
    keeps_fractions = types.is_float(wide) or not types.is_float(narrow)
    is_whole_bytes = narrow in (types.i8, types.i16, types.i32, types.bf16, types.f16, types.f32)
    return keeps_fractions and is_whole_bytes and types.bit_width(narrow) < types.bit_width(wide)
