"""The arith and math ops on known numbers.

A function here declines, by returning None or raising, wherever the result is undefined, a NaN,
or might be rounded twice.
"""

import math as real
import operator
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from xdsl.ir import Attribute

from hloopt.core import attributes, types
from hloopt.core.attributes import Dense
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type
from hloopt.dialects import arith
from hloopt.rewrite import Builder, constant_of, splat_of

_FLOATS = (types.f32, types.f64, types.f16, types.bf16)
Meaning = Callable[..., Any]


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _rounding(to_integer: Callable[[float], int]) -> Meaning:
    return lambda x: real.copysign(to_integer(x), x)


def _ordered_zeros(choose: Meaning) -> Meaning:
    return lambda a, b: choose(a, b, key=lambda x: (x, real.copysign(1, x)))


_SIGNED: dict[str, Meaning] = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "divsi": _quotient,
    "remsi": lambda a, b: a - b * _quotient(a, b),
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: -(-a // b),
    "maxsi": max,
    "minsi": min,
    "shrsi": operator.rshift,
    "absi": abs,
    **dict.fromkeys(("extsi", "trunci", "index_cast"), int),
}
_UNSIGNED: dict[str, Meaning] = {
    "divui": operator.floordiv,
    "remui": operator.mod,
    "ceildivui": lambda a, b: -(-a // b),
    "maxui": max,
    "minui": min,
    "shli": operator.lshift,
    "shrui": operator.rshift,
    "ctpop": int.bit_count,
    **dict.fromkeys(("extui", "index_castui"), int),
}
_LIBRARY = "acos acosh asin asinh atan atan2 atanh cbrt copysign cos cosh erf erfc exp exp2 expm1"
_LIBRARY += " log log10 log1p log2 sin sinh sqrt tan tanh"
_FLOATING: dict[str, Meaning] = {
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "divf": operator.truediv,
    "remf": real.fmod,
    "negf": operator.neg,
    "absf": abs,
    "maximumf": _ordered_zeros(max),
    "minimumf": _ordered_zeros(min),
    "maxnumf": _ordered_zeros(max),
    "minnumf": _ordered_zeros(min),
    "ceil": _rounding(real.ceil),
    "floor": _rounding(real.floor),
    "trunc": _rounding(real.trunc),
    "roundeven": _rounding(round),
    "rsqrt": lambda x: 1 / real.sqrt(x),
    "powf": real.pow,
    **{name: getattr(real, name) for name in _LIBRARY.split()},
}
_RELATIONS: dict[str, Meaning] = {
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "rd": lambda a, b: True,
    "no": lambda a, b: False,
}
"""By the last two letters of a predicate, for numbers that are not NaN."""
_OPPOSITE = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}
_OPPOSITE |= {"rd": "no", "no": "rd"}
_PRECISION = {types.f64: 53, types.f32: 24, types.f16: 11, types.bf16: 8}


def unsigned(number: int, type_: Type) -> int:
    return int(number) & (1 << types.bit_width(type_)) - 1


def signed(number: int, type_: Type) -> int:
    half = 1 << types.bit_width(type_) - 1
    return unsigned(int(number) + half, type_) - half


def compare(predicate: str, a: Any, b: Any, type_: Type) -> bool:
    if predicate in ("true", "false"):
        return predicate == "true"
    if not types.is_float(type_):
        a, b = ((unsigned if predicate[0] == "u" else signed)(n, type_) for n in (a, b))
    elif real.isnan(a) or real.isnan(b):
        return predicate[0] == "u"
    return bool(_RELATIONS[predicate[-2:]](a, b))


def opposite(test: arith.CmpI | arith.CmpF) -> str | None:
    """The predicate that holds where this one does not; for floats, ordered and unordered swap."""
    prefix, relation = test.predicate[:-2], test.predicate[-2:]
    if isinstance(test, arith.CmpF):
        prefix = "u" if prefix == "o" else "o"
    return prefix + _OPPOSITE[relation] if relation in _OPPOSITE else None


def integer_range(x: Value, is_signed: bool) -> tuple[int, int]:
    """The least and greatest number of its type."""
    count = 1 << types.bit_width(x.type)
    return (-count // 2, count // 2 - 1) if is_signed else (0, count - 1)


def converts_exactly(x: Value, is_signed: bool, target: Type) -> bool:
    """Whether a float type has every number of an integer's."""
    return types.bit_width(x.type) - is_signed <= _PRECISION.get(target, -1)


def _round_once(number: float, target: Type) -> float | None:
    """The number, if converting it through f64, and for a half type f32, rounds only once."""
    through = types.f64 if target in (types.f32, types.f64) else types.f32
    return number if attributes.number_of(attributes.scalar(number, through)) == number else None


def _compute(op: Op, numbers: Sequence[Any]) -> Any:
    name, source, target = op.name.partition(".")[2], op.args[0].element, op.result.element
    if isinstance(op, arith.CmpI | arith.CmpF):
        return compare(op.predicate, numbers[0], numbers[1], source)
    if name in ("sitofp", "uitofp"):
        return _round_once((signed if name[0] == "s" else unsigned)(numbers[0], source), target)
    if name in _SIGNED or name in _UNSIGNED:
        if name.startswith("sh") and unsigned(numbers[1], source) >= types.bit_width(source):
            return None
        read, table = (signed, _SIGNED) if name in _SIGNED else (unsigned, _UNSIGNED)
        return table[name](*[read(number, source) for number in numbers])
    if not types.is_float(source) or any(map(real.isnan, numbers)):
        return None
    if name in ("fptosi", "fptoui"):
        whole = real.trunc(numbers[0])
        return whole if whole == (signed if name[4] == "s" else unsigned)(whole, target) else None
    if name in ("extf", "truncf") and "roundingmode" not in op.properties:
        return _round_once(numbers[0], target)
    return _FLOATING[name](*numbers) if name in _FLOATING else None


def can_fold(op: Op) -> bool:
    elements = [value.element for value in (*op.args, *op.results)]
    usual = all(e in _FLOATS if types.is_float(e) else types.bit_width(e) <= 64 for e in elements)
    return len(op.results) == 1 and usual and has_constants(op.result.type)


def has_constants(type_: Type) -> bool:
    sized = types.is_static(type_) or types.is_vector(type_)
    storable = sized and types.bit_width(type_) in (1, 4, 8, 16, 32, 64)
    return storable or type_ is types.element_of(type_)


def fold(op: Op, limit: int) -> Attribute | None:
    """The value of an elementwise op on constants, unless it has over `limit` distinct places."""
    type_, splats = op.result.type, [splat_of(value) for value in op.args]
    rows: list[Sequence[Any]] = [splats]
    if None in splats:
        held = [constant_of(value) for value in op.args]
        arrays = [one.array for one in held if isinstance(one, Dense)]
        if len(arrays) < len(held) or prod(op.result.shape) > limit:
            return None
        rows = list(zip(*[array.ravel().tolist() for array in arrays]))
    try:
        results = [_compute(op, row) for row in rows]
    except (ArithmeticError, ValueError):
        return None
    if any(number is None or number != number for number in results):
        return None
    if not types.is_float(type_):
        results = [attributes.wrap(number, type_) for number in results]
    if type_ is op.result.element:
        return attributes.scalar(results[0], type_)
    return attributes.dense(results, type_)


def number(b: Builder, value: float, type_: Type | None = None) -> Value | None:
    """Draft a scalar or splat constant, by default of the root's type, if that can hold one."""
    type_ = type_ or b.root.result.type
    return b.draft(arith.Constant.of(value, type_)).result if has_constants(type_) else None
