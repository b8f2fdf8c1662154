"""Sine, cosine, tangent and the angle of a point."""

from functools import cache, reduce
from itertools import pairwise
from math import inf, nan, pi

from hloopt.core import attributes, types
from hloopt.core.attribute_names import LIBM
from hloopt.core.nodes import Op, Value
from hloopt.core.types import f64, i64
from hloopt.dialects import math, vector
from hloopt.emit import Term
from hloopt.emit.expander import Expander
from hloopt.library.math.float_formats import format_of, multiply_add, polynomial, reduce_argument

_HUGE_ANGLE = 2.0**22
_FOUR_ATAN = [4 * (-1) ** k / (2 * k + 1) for k in range(12)]
_MANTISSA = (1 << 52) - 1
_WORDS = 20
"""Of 1/(2 pi): a zero, then enough for the largest exponent and three more."""


def _sine_in_quadrant(e: Expander, quadrant: Term, r: Term) -> Term:
    """`sin(quadrant * pi / 2 + r)`, for r within pi / 4."""
    form, element = format_of(r), r.value.element
    square = r * r
    sine = multiply_add(e, r * square, polynomial(e, square, form.sin), r)
    value = (quadrant & 1).eq(0).select(sine, polynomial(e, square, (1, *form.cos)))
    sign = (quadrant & 2) << types.bit_width(element) - 2
    return (value.bitcast(form.bits) ^ sign).bitcast(element)


def _shifted_sine(e: Expander, x: Term, phase: int, precise: type[Op]) -> Term:
    """`sin(x + phase * pi / 2)`. The angle is reduced in f64; a huge one is left to libm."""
    form, element = format_of(x), x.value.element
    quadrant, r = reduce_argument(e, x.to(f64), form.half_pi, phase)
    value = _sine_in_quadrant(e, quadrant.to(form.bits), r.to(element))
    if not phase:
        value = x.eq(0).select(x, value)

    huge = abs(x) > _HUGE_ANGLE
    any_huge = huge.value
    if types.is_vector(x.type):
        any_huge = e.b.add(vector.Reduction.build(any_huge, kind="or")).result

    def slowly() -> list[Value]:
        return [huge.select(x.like(_by_lane(x, precise)), value).value]

    return x.like(e.b.choose(any_huge, slowly, lambda: [value.value])[0])


def _by_lane(x: Term, kind: type[Op]) -> Value:
    """A call of libm in f64, in a loop that keeps the code small."""
    b = x.builder
    if not x.value.shape:
        op = b.add(kind.build(x.to(f64).value))
        op.set_attribute(LIBM, attributes.unit)
        return x.like(op.result).to(x.type).value
    with b.loop(0, x.value.shape[0], carried=[x.value]) as loop:
        lane = x.like(b.add(vector.Extract.of(x.value, [loop.index])).result)
        found = _by_lane(lane, kind)
        loop.carried = [b.add(vector.Insert.of(found, loop.carried[0], [loop.index])).result]
    return loop.carried[0]


def sin(e: Expander, x: Term) -> Term:
    return _shifted_sine(e, x, 0, math.Sin)


def cos(e: Expander, x: Term) -> Term:
    return _shifted_sine(e, x, 1, math.Cos)


def tan(e: Expander, x: Term) -> Term:
    wide = x.to(f64)
    return (e.call(sin, wide) / e.call(cos, wide)).to(x.value.element)


def atan2(e: Expander, y: Term, x: Term) -> Term:
    element, y, x = y.value.element, y.to(f64), x.to(f64)
    low, high = abs(x).min(abs(y)), abs(x).max(abs(y))
    slope = high.eq(0).select(0, low.eq(inf).select(1, low / high))
    for _ in range(2):  # Each halves the angle.
        slope /= (slope * slope + 1).apply(math.Sqrt) + 1
    angle = slope * polynomial(e, slope * slope, _FOUR_ATAN)
    angle = (abs(y) > abs(x)).select(pi / 2 - angle, angle)
    return (x.bitcast(i64) < 0).select(pi - angle, angle).apply(math.CopySign, y).to(element)


# Huge angles


@cache
def _turns_per_radian() -> list[int]:
    """The bits of 1/(2 pi), by Machin's formula."""
    one = 1 << 64 * (_WORDS + 1)

    def arccot(n: int) -> int:
        return sum((-1) ** (k // 2) * (one // n**k // k) for k in range(1, 64 * _WORDS // 2, 2))

    bits = (one << 64 * (_WORDS - 1)) // (32 * arccot(5) - 8 * arccot(239))
    return [bits >> 64 * at & (1 << 64) - 1 for at in reversed(range(_WORDS))]


def _high_product(x: Term, y: Term) -> Term:
    (x1, x0), (y1, y0) = ((word >> 32, word & 0xFFFF_FFFF) for word in (x, y))
    middle = x1 * y0 + (x0 * y0 >> 32)
    return x1 * y1 + (middle >> 32) + (x0 * y1 + (middle & 0xFFFF_FFFF) >> 32)


def _word(e: Expander, at: Term) -> Term:
    words = enumerate(_turns_per_radian())
    return reduce(lambda found, pair: at.eq(pair[0]).select(pair[1], found), words, at.like(0))


def sine_without_libm(e: Expander, x: Term, *, phase: int) -> Term:
    """`sin(x + phase * pi / 2)` in f64, after Payne and Hanek. The angle becomes a fraction of a
    turn, in 128 bits, through the bits of 1/(2 pi) that its exponent selects."""
    size = abs(x)
    bits = size.max(0.5).bitcast(i64).as_unsigned()
    mantissa, start = bits & _MANTISSA | _MANTISSA + 1, (bits >> 52) - (1075 - 64)
    words = [e.call(_word, (start >> 6) + at).as_unsigned() for at in range(4)]
    f0, f1, f2 = (a << (start & 63) | b >> 1 >> (~start & 63) for a, b in pairwise(words))
    low = mantissa * f1 + _high_product(mantissa, f2)
    high = mantissa * f0 + _high_product(mantissa, f1) + (low < mantissa * f1).to(i64) + (low >> 63)
    quadrant = high + (1 << 61) >> 62
    whole, part = (word.as_unsigned(False).to(f64) for word in (high - (quadrant << 62), low))
    small = size < pi / 4
    r = small.select(size, (whole + part * 2.0**-64) * (pi * 2.0**-63))
    value = _sine_in_quadrant(e, small.select(0, quadrant) + phase, r)
    if not phase:
        value *= x.like(1).apply(math.CopySign, x)
    return (size < inf).select(value, nan)
