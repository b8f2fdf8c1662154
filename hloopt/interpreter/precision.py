"""What a dot's `algorithm` and a function's `result_accuracy` ask for.

The interpreter and the compiler both read them here, and so refuse the same requests.
"""

import math
from itertools import product
from typing import NamedTuple

from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.nodes import Op
from hloopt.core.numbers import dtype_of, finfo
from hloopt.core.types import Type
from hloopt.dialects import stablehlo as hlo
from hloopt.interpreter.quantized import expressed_type

TF32 = types.FLOATS["tf32"]
TF32_BITS = {"exponent_bits": 8, "mantissa_bits": 10}
JUST_BELOW_ONE = 1 - 2**-8
"""Times this, a number that would round up to infinity has a finite first component."""
_COMPONENTS = {3: 2, 6: 3, 9: 3}
"""By the number of products. JAX writes only that, and leaves the component counts at 1."""

_ROUNDED_ONCE = 0.51
"""The relative error of computing in a wider type. All bounds are in the type's epsilon."""
_F32_BOUND = 8
"""Of every function, with room for a GPU's inexact division."""
_F64_BOUNDS: dict[type[Op], float] = {
    hlo.Sqrt: 0.5,
    **dict.fromkeys((hlo.Rsqrt, hlo.Exponential, hlo.Exp2, hlo.Log, hlo.LogPlusOne), 1),
    **dict.fromkeys((hlo.ExponentialMinusOne, hlo.Log2, hlo.Logistic, hlo.Tanh), 2),
    **dict.fromkeys((hlo.Sine, hlo.Cosine), 2),
}
_F64_BOUND = 4
"""Of the other functions."""
_C128_BOUND = 16


class DotPlan(NamedTuple):
    """Each operand is a sum of components in its precision type, the largest first."""

    precisions: tuple[Type, Type]
    counts: tuple[int, int]
    products: list[tuple[int, int]]
    """Which components are multiplied, the smallest product first."""
    working: Type
    """The type of the sums."""
    accumulation: Type
    """The type that the total is rounded to."""


def dot_plan(op: hlo.DotGeneral) -> DotPlan:
    assert op.algorithm is not None
    lhs, rhs, accumulation, left, right, count, _ = op.algorithm
    for type_ in (lhs, rhs, accumulation):
        if not types.is_float(type_) or types.bit_width(type_) > 64 or accumulation is TF32:
            raise op.error(
                f"has an algorithm from {spell(lhs)} and {spell(rhs)} to {spell(accumulation)},"
                " which is not supported",
                "its types must be floats of at most 64 bits, and tf32 is for operands only",
            )
    if accumulation not in (types.f32, types.f64) and "c" in [
        types.kind_of(x.type) for x in op.args
    ]:
        raise op.error(f"cannot accumulate complex numbers in {spell(accumulation)}")
    if left == right == 1:
        left = right = _COMPONENTS.get(count, 1)
    pairs = sorted(product(range(min(left, count)), range(min(right, count))), key=sum)
    if count > len(pairs) or (count < len(pairs) and sum(pairs[count - 1]) == sum(pairs[count])):
        raise op.error(
            f"has an algorithm with {count} products of {left} by {right} components,"
            " which is not supported",
            "the usual ones have 3 products of 2 by 2 components, and 6 or 9 of 3 by 3",
        )
    rows, columns = zip(*pairs[:count])
    working = types.f64 if types.f64 in (lhs, rhs, accumulation) else types.f32
    counts = max(rows) + 1, max(columns) + 1
    return DotPlan((lhs, rhs), counts, pairs[:count][::-1], working, accumulation)


def needs_f64(op: hlo.Transcendental) -> bool:
    """Whether a function must be computed in f64 to meet its `result_accuracy`. It is an error
    if that does not meet it either."""
    element = types.element_of(expressed_type(op.result.type))
    part, is_complex = types.part_of(element), types.kind_of(element) == "c"
    if part is types.f64:
        usual = best = _C128_BOUND if is_complex else _F64_BOUNDS.get(type(op), _F64_BOUND)
    else:
        best = _ROUNDED_ONCE
        usual = math.inf if is_complex else _F32_BOUND if part is types.f32 else best
    assert op.result_accuracy is not None
    atol, rtol, ulps, mode = op.result_accuracy
    if mode != "TOLERANCE":
        return mode == "HIGHEST" and best < usual
    if is_complex and isinstance(op, hlo.Exp2 | hlo.Logistic):  # Huge angles, and poles.
        raise op.error("has no error bound on complex numbers", "ask for the mode HIGHEST")
    epsilon = float(finfo(dtype_of(part)).eps)
    largest = math.inf if is_complex else _largest_result(op, part)
    allowed = max(ulps, rtol / epsilon, atol / largest / epsilon)
    if not allowed >= best:
        raise op.error(
            f"cannot meet its result_accuracy for every {spell(element)}",
            f"ask for ulps = {math.ceil(best)} or rtol = {1.01 * best * epsilon:.3g},"
            " or for the mode HIGHEST",
        )
    return allowed < usual


def _largest_result(op: Op, element: Type) -> float:
    """An absolute tolerance holds for all operands only if the results are bounded."""
    if isinstance(op, hlo.Log | hlo.LogPlusOne | hlo.Log2):
        limits = finfo(dtype_of(element))
        bits = max(-math.log2(limits.smallest_subnormal), math.log2(limits.max))
        return bits if isinstance(op, hlo.Log2) else bits * math.log(2)
    return 1 if isinstance(op, hlo.Sine | hlo.Cosine | hlo.Tanh | hlo.Logistic) else math.inf
