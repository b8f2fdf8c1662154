"""The functions that the CPU leaves to libm, which a kernel cannot call. They work in f64."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import pairwise
from math import factorial, inf, log, nan, pi, sqrt

from hloopt.core import floats, types
from hloopt.core.nodes import Op
from hloopt.core.types import f32, f64, i32, i64
from hloopt.dialects import math
from hloopt.emit import Term
from hloopt.emit.expander import Expander

_LN2_HIGH = round(log(2) * 2**32) / 2**32
_LN2_LOW = log(2) - _LN2_HIGH + 2.3190468138462996e-17  # With what the double `log(2)` lacks.
_MANTISSA = (1 << 52) - 1
_WORDS = 20
"""Of 1/(2 pi): a zero, then enough for the largest exponent and three more."""


def _series(x: Term, coefficients: Sequence[float]) -> Term:
    *lower, highest = coefficients
    return reduce(lambda total, c: total * x + c, reversed(lower), x.like(highest))


def _size(x: Term) -> Term:
    return x.apply(math.AbsF)


def _head(x: Term) -> Term:
    """Its first 26 bits, so that the product of two is exact."""
    return (x.bitcast(i64) & -(1 << 27)).bitcast(f64)


def _exp_of_sum(e: Expander, x: Term, small: Term) -> Term:
    """It scales in two steps, so that it can overflow and be subnormal."""
    held, small = x.ne(x).select(0, x).max(-750).min(750), (_size(x) < 750).select(small, 0)
    n = (held * (1 / log(2))).apply(math.RoundEven)
    rest = held - n * _LN2_HIGH + (small - n * _LN2_LOW)
    near, half = _series(rest, [1 / factorial(k) for k in range(14)]), n.to(i32) >> 1
    first, second = ((k + 1023).to(i64) << 52 for k in (half, n.to(i32) - half))
    return x.ne(x).select(x, near * first.bitcast(f64) * second.bitcast(f64))


def _exp(e: Expander, x: Term) -> Term:
    return e.call(_exp_of_sum, x, x.like(0))


def _expm1(e: Expander, x: Term) -> Term:
    near = x * _series(x, [1 / factorial(k) for k in range(1, 18)])
    return (_size(x) < 0.7).select(near, _exp(e, x) - 1)


def _tanh(e: Expander, x: Term) -> Term:
    grown = e.call(_expm1, _size(x).min(20) * 2)
    return (grown / (grown + 2)).apply(math.CopySign, x)


def _log_in_parts(x: Term) -> tuple[Term, Term]:
    """A head, and a small part to add, which means nothing unless the head is finite."""
    subnormal = x < 2.0**-1022
    bits = subnormal.select(x * 2.0**52, x).bitcast(i64)
    exponent = bits - floats.float_to_bits(sqrt(0.5), f64) >> 52
    f = (bits - (exponent << 52)).bitcast(f64) - 1
    n, s = subnormal.select(exponent - 52, exponent).to(i32).to(f64), f / (f + 2)
    s_head, divisor = _head(s), _head(f + 2)
    s_rest = (f - s_head * divisor - s_head * (f - (divisor - 2))) / (f + 2)
    tail = s * s * s * _series(s * s, [2 / k for k in range(3, 27, 2)])
    small = s_rest * 2 + tail + n * _LN2_LOW
    head = _head(n * _LN2_HIGH + s_head * 2 + small)
    limit = (x > 0).select(x, x.eq(0).select(x.like(-inf), nan))
    return ((x > 0) & (x < inf)).select(head, limit), n * _LN2_HIGH - head + s_head * 2 + small


def _log(e: Expander, x: Term) -> Term:
    head, small = _log_in_parts(x)
    return (_size(head) < inf).select(head + small, head)


def _power(e: Expander, x: Term, y: Term) -> Term:
    head, small = _log_in_parts(_size(x))
    held = y.max(-(2.0**80)).min(2.0**80)
    product = (_size(head) < inf).select(_head(held), held) * head
    size = e.call(_exp_of_sum, product, (held - _head(held)) * head + held * small)
    whole = y.apply(math.Trunc).eq(y)
    odd = whole & ((y * 0.5).apply(math.Trunc) * 2).ne(y)
    signed = odd.select(size.apply(math.CopySign, x), size)
    usual = (~whole & (x < 0) & (x > -inf)).select(nan, signed)
    return (y.eq(0) | x.eq(1)).select(1, usual)


def _erf(e: Expander, x: Term) -> Term:
    """`exp(-x*x)` times a series whose terms are all positive."""
    size, terms = _size(x).min(6), 110
    with e.b.loop(0, terms, carried=[x.like(1).value]) as loop:
        odd = 2 * terms + 1 - Term(e.b, e.b.index(loop.index)).to(i32).to(f64) * 2
        loop.carried = [(size * size * 2 / odd * loop.carried[0] + 1).value]
    value = _exp(e, -(size * size)) * loop.carried[0] * size * (2 / sqrt(pi))
    return size.eq(6).select(1, value.min(1)).apply(math.CopySign, x)


def _log1p(e: Expander, x: Term) -> Term:
    total = x + 1
    return (total.eq(1) | x.eq(inf)).select(x, e.call(_log, total) * (x / (total - 1)))


def _cbrt(e: Expander, x: Term) -> Term:
    size = _size(x)
    rough = _exp(e, e.call(_log, size) / 3)
    root = rough - (rough - size / (rough * rough)) / 3
    return ((size > 0) & (size < inf)).select(root.apply(math.CopySign, x), x)


def _atan2(e: Expander, y: Term, x: Term) -> Term:
    low, high = _size(x).min(_size(y)), _size(x).max(_size(y))
    slope = high.eq(0).select(0, low.eq(inf).select(1, low / high))
    for _ in range(2):  # Each halves the angle.
        slope /= (slope * slope + 1).apply(math.Sqrt) + 1
    angle = slope * _series(slope * slope, [4 * (-1) ** k / (2 * k + 1) for k in range(12)])
    angle = (_size(y) > _size(x)).select(pi / 2 - angle, angle)
    return (x.bitcast(i64) < 0).select(pi - angle, angle).apply(math.CopySign, y)


# Angles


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


def _wave(e: Expander, x: Term, *, phase: int) -> Term:
    """`sin(|x| + phase * pi / 2)`. The angle becomes a fraction of a turn, in 128 bits, through
    the bits of 1/(2 pi) that its exponent selects; so the largest are as exact as any."""
    size = _size(x)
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
    quadrant = small.select(0, quadrant) + phase
    sine, cosine = (
        _series(r * r, [(-1) ** (k // 2) / factorial(k) for k in range(first, 19, 2)])
        for first in (1, 0)
    )
    value = (quadrant & 1).eq(0).select(r * sine, cosine)
    return (size < inf).select((quadrant & 2).eq(0).select(value, -value), nan)


def _sin(e: Expander, x: Term) -> Term:
    return e.call(_wave, x, phase=0) * x.like(1).apply(math.CopySign, x)


def _cos(e: Expander, x: Term) -> Term:
    return e.call(_wave, x, phase=1)


def _tan(e: Expander, x: Term) -> Term:
    return _sin(e, x) / _cos(e, x)


FUNCTIONS: dict[type[Op], Callable[..., Term]] = {
    **{math.Exp: _exp, math.ExpM1: _expm1, math.Log: _log, math.Log1p: _log1p, math.Tanh: _tanh},
    **{math.Sin: _sin, math.Cos: _cos, math.Tan: _tan, math.Atan2: _atan2, math.Cbrt: _cbrt},
    **{math.PowF: _power, math.Erf: _erf},
}


def remainder(e: Expander, x: Term, y: Term) -> Term:
    """C's `fmod`, which is exact, by long division of the mantissas. It works in its own type."""
    width, most, integer = (23, 254, i32) if x.type is f32 else (52, 2046, i64)
    room = types.bit_width(integer) - width - 1

    def parts(number: Term) -> tuple[Term, Term]:
        bits = _size(number).bitcast(integer).as_unsigned()
        exponent = (bits >> width).max(1)
        return (bits - (exponent - 1 << width)).max(1), exponent

    (dividend, high), (divisor, low) = parts(x), parts(y)
    with e.b.loop(0, most, room, [(dividend % divisor).value, (high - low).value]) as loop:
        rest, gap = map(dividend.like, loop.carried)
        shift = gap.min(room)
        loop.carried = [((rest << shift) % divisor).value, (gap - shift).value]
    size = dividend.like(loop.carried[0]).to(x.type) * 2.0**-width * (low << width).bitcast(x.type)
    usual = (_size(x) < _size(y)).select(x, size.apply(math.CopySign, x))
    return ((_size(x) < inf) & (_size(y) > 0)).select(usual, nan)
