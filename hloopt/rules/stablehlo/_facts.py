"""What can be proved of a value by looking a few ops back."""

import math
from functools import reduce
from itertools import product
from operator import add, and_, mul, sub
from typing import Any

from hloopt.analysis.trip_counts import counter_of
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type
from hloopt.dialects import stablehlo as hlo
from hloopt.rewrite import NINF, NNAN, NSZ, Assumptions, splat_of
from hloopt.rewrite.assumptions import EXACT
from hloopt.rules.stablehlo._patterns import size_of, source

Bounds = tuple[int, int]

SHIFTS = (hlo.ShiftLeft, hlo.ShiftRightArithmetic, hlo.ShiftRightLogical)
_FORMATS = {16: (5, 10), 32: (8, 23), 64: (11, 52)}
_DEPTH, _WIDEST = 4, 8
"""How far back to look, and through ops of how many operands."""
_LARGEST_SCANNED = 1024
_CHOOSING = (hlo.Rearranging, hlo.Concatenate, hlo.Pad, hlo.Select, hlo.Maximum, hlo.Minimum)
"""Ops whose every element is one of their operands'."""
_MONOTONE: dict[type[Op], Any] = {
    hlo.Add: add,
    hlo.Subtract: sub,
    hlo.Multiply: mul,
    hlo.Maximum: max,
    hlo.Minimum: min,
}
"""Integer ops whose extremes lie at the extremes of their operands."""
_GIVES_AND_KEEPS: dict[type[Op], tuple[Assumptions, Assumptions]] = {
    hlo.Abs: (NSZ, NNAN | NINF),
    hlo.Negate: (EXACT, NNAN | NINF),
    hlo.Exponential: (NSZ, NNAN),
    hlo.Exp2: (NSZ, NNAN),
    hlo.Logistic: (NINF | NSZ, NNAN),
    hlo.Tanh: (NINF, NNAN),
    hlo.Sign: (NINF, NNAN | NSZ),
}
"""What holds of an op's result in any case, and what holds of it if it does of the operand."""


def is_negative_zero(number: Any) -> bool:
    """Of a complex number, whether either part is."""
    if isinstance(number, complex):
        return is_negative_zero(number.real) or is_negative_zero(number.imag)
    return isinstance(number, float) and number == 0 and math.copysign(1, number) < 0


def limits_of(type_: Type) -> Bounds:
    """The least and the greatest integer of a type."""
    bits = types.bit_width(type_)
    half = 1 << (bits - 1)
    return (-half, half - 1) if types.kind_of(type_) == "i" else (0, 2 * half - 1)


def ieee_format(element: Type) -> tuple[int, int] | None:
    """The exponent and mantissa bits of bf16, f16, f32 and f64."""
    return (8, 7) if element is types.bf16 else _FORMATS.get(types.bit_width(element))


def is_lossless(before: Type, after: Type) -> bool:
    """Whether a conversion between element types keeps every value."""
    kinds = types.kind_of(before), types.kind_of(after)
    if "c" in kinds or (kinds[0] == "f" and kinds[1] != "f"):
        return False
    if kinds[1] != "f":
        (low, high), (least, most) = limits_of(before), limits_of(after)
        return least <= low and high <= most
    if (wide := ieee_format(after)) is None:
        return False
    if kinds[0] != "f":
        return max(map(abs, limits_of(before))) <= 2 << wide[1]
    narrow = ieee_format(before)  # Each of the four can hold every number of 8 bits or fewer.
    return narrow is None or (narrow[0] <= wide[0] and narrow[1] <= wide[1])


def _data(op: Op) -> tuple[Value, ...]:
    return op.args[1:] if isinstance(op, hlo.Select) else op.args


def elements_of(value: Value) -> list[Any] | None:
    """The elements of a constant that is quick to scan; of a splat, only one."""
    if (constant := source(value, hlo.Constant)) is None:
        return None
    if constant.value.is_splat:
        return [constant.value.splat]
    return [*constant.value.array.ravel().tolist()] if size_of(value) <= _LARGEST_SCANNED else None


def bounds_of(value: Value, depth: int = _DEPTH) -> Bounds:
    """The least and the greatest that the elements of an integer tensor can be."""
    least, most = limits = limits_of(value.type)
    found = _unwrapped_bounds(value, depth) if depth else None
    return found if found and least <= found[0] and found[1] <= most else limits


def _unwrapped_bounds(value: Value, depth: int) -> Bounds | None:
    if value.op is None:
        loop = value.home.enclosing
        counter = counter_of(loop) if isinstance(loop, hlo.While) else None
        if counter and counter.values and value is counter.argument:
            return counter.values[0], counter.values[-1]
        return None
    if (elements := elements_of(value)) is not None:
        return int(min(elements)), int(max(elements))
    if iota := source(value, hlo.Iota):
        return 0, value.shape[iota.iota_dimension] - 1
    op = source(value, Op)
    if (
        op is None
        or not 0 < len(op.args) <= _WIDEST
        or types.kind_of(op.args[-1].type) not in "biu"
    ):
        return None
    if combine := _MONOTONE.get(type(op)):
        ends = [combine(*pair) for pair in product(*[bounds_of(v, depth - 1) for v in op.args])]
    elif isinstance(op, (*_CHOOSING, hlo.Convert)):
        ends = [end for v in _data(op) for end in bounds_of(v, depth - 1)]
    else:
        return None
    return min(ends), max(ends)


def proven(value: Value, depth: int = _DEPTH) -> Assumptions:
    """What holds of a float tensor anyway. Here `nsz` says that it holds no -0.0."""
    op = source(value, Op)
    if op is None or not depth or not types.is_float(value.type):
        return EXACT
    if (elements := elements_of(value)) is not None:
        faults = {NNAN: math.isnan, NINF: math.isinf, NSZ: is_negative_zero}
        return Assumptions(sum(f for f, test in faults.items() if not any(map(test, elements))))
    is_whole = isinstance(op, hlo.Convert) and types.kind_of(op.operand.type) in "biu"
    if is_whole or isinstance(op, hlo.Iota):  # A narrower float may overflow.
        return NSZ | (NNAN | NINF if value.element in (types.f32, types.f64) else EXACT)
    if isinstance(op, _CHOOSING) and len(op.args) <= _WIDEST:
        return reduce(and_, [proven(operand, depth - 1) for operand in _data(op)])
    if (effect := _GIVES_AND_KEEPS.get(type(op))) is not None:
        gives, keeps = effect
        if isinstance(op, hlo.Exponential | hlo.Exp2) and ieee_format(value.element) is None:
            keeps = EXACT  # A type with no infinity overflows to NaN.
        return gives | (keeps & proven(op.args[0], depth - 1))
    if isinstance(op, hlo.Add):  # Only -0.0 + -0.0 gives -0.0.
        return NSZ & (proven(op.lhs, depth - 1) | proven(op.rhs, depth - 1))
    if isinstance(op, hlo.DotGeneral | hlo.Convolution):  # A sum that starts from +0.0.
        is_rounded = value.element not in (types.f32, types.f64) or "algorithm" in op.properties
        return EXACT if is_rounded else NSZ
    if isinstance(op, hlo.Reduce) and op.combiner is hlo.Add:
        start = splat_of(op.args[1])
        return NSZ if start == 0 and not is_negative_zero(start) else EXACT
    return NSZ if isinstance(op, hlo.Multiply) and op.lhs is op.rhs else EXACT


def integer_identity(kind: type[Op], type_: Type) -> int:
    """The identity of a maximum, a minimum or a bitwise op on integers."""
    least, most = limits_of(type_)
    if kind is hlo.And:
        return least | most
    return least if kind is hlo.Maximum else most if kind is hlo.Minimum else 0


def is_identity(kind: type[Op], value: Value) -> bool:
    """Whether `kind(x, value)` is x for every x, but perhaps for the sign of a zero."""
    number, element = splat_of(value), types.kind_of(value.type)
    if number is None or (element == "c" and kind not in (hlo.Add, hlo.Subtract)):
        return False
    if kind in (hlo.Maximum, hlo.Minimum) and element == "f":
        return bool(number == (-math.inf if kind is hlo.Maximum else math.inf))
    if kind in (hlo.Maximum, hlo.Minimum, hlo.And):
        return bool(number == integer_identity(kind, value.type))
    if kind in (hlo.Multiply, hlo.Divide):
        return bool(number == 1)
    return number == 0 and kind in (hlo.Add, hlo.Subtract, hlo.Or, hlo.Xor, *SHIFTS)


def identity_needs(kind: type[Op], identity: Value, x: Value | None = None) -> Assumptions:
    """What it takes for `kind(x, identity)` to be exactly x: -0.0 + 0.0 is +0.0."""
    if kind not in (hlo.Add, hlo.Subtract):
        return EXACT
    if types.is_float(identity.type) and is_negative_zero(splat_of(identity)) == (kind is hlo.Add):
        return EXACT
    return NSZ if x is None else NSZ & ~proven(x)
