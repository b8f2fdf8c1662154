"""Elementary functions, on scalars or vectors, as straight-line arithmetic.

benchmarks/fit_polynomials.py fits the coefficients for f32; those for f64 are Taylor's. They run
from the lowest power up. docs/math.md gives the error of each function.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from math import factorial, inf, nan, sqrt
from typing import NamedTuple

from hloopt.core import attributes, floats, types
from hloopt.core.attribute_names import LIBM
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type, f32, f64, i32, i64
from hloopt.dialects import math, vector
from hloopt.emit import Term
from hloopt.emit.expander import Expander
from hloopt.emit.term import Like

_EXP = (0.49999997, 0.16666539, 0.04166722, 0.008367173, 0.0013882397)
_LOG = (
    *(-0.4999999, 0.3333395, -0.25001755, 0.19962072),
    *(-0.16570508, 0.14917974, -0.14307521, 0.08734843),
)
_SIN = (-0.16666655, 0.0083321575, -0.00019514785)
_COS = (-0.5, 0.04166662, -0.0013886675, 2.438292e-05)
_TANH = (
    (1.0, 0.1338102, 0.003495583, 2.0609e-05, 1.3354552e-08),
    (1.0, 0.46714336, 0.025876964, 0.00032856266, 7.776513e-07),
)
_ERF = (
    (1.1283791, 0.18966706, 0.052668113, 0.003738356, 0.00028506244, 2.0664718e-06),
    (1.0, 0.50142086, 0.113819055, 0.014914297, 0.0011573787, 3.827002e-05),
)
_ERFC = (
    *(0.51079136, 0.6871609, 0.55894303, 0.14574361, -0.17202252),
    *(-0.10296341, 0.0973734, 0.04648692, -0.06773153, 0.011981669),
)

_LN2 = Fraction("0.693147180559945309417232121458176568")
_HALF_PI = Fraction("1.57079632679489661923132169163975144209858469968755")
_SMALL_ANGLE = 2.0**22


def _in_parts(number: Fraction, *places: int) -> list[float]:
    """Floats that add up to a number. All but the last end at these binary places, so that
    their products with a whole number of periods are exact."""
    parts = []
    for place in places:
        parts.append(round(number * 2**place) / 2**place)
        number -= Fraction(parts[-1])
    return [*parts, float(number)]


def _taylor(powers: range, sign: int = 1) -> list[float]:
    return [sign ** (k // 2) / factorial(k) for k in powers]


class _Format(NamedTuple):
    bits: Type
    fraction_bits: int
    bias: int
    ln2: Sequence[float]
    half_pi: Sequence[float]
    exp: Sequence[float]
    """`(exp(r) - 1 - r) / r**2`."""
    sin: Sequence[float]
    """`(sin(r) - r) / r**3`, in the square of r."""
    cos: Sequence[float]
    """`(cos(r) - 1) / r**2`, likewise."""

    @property
    def rounder(self) -> float:
        """Adding it rounds to an integer, and leaves that integer in the low bits of the sum."""
        return float(3 << self.fraction_bits - 1)

    @property
    def overflow(self) -> float:
        """A little past the greatest number whose exponential is finite."""
        return float((self.bias + 1.4) * _LN2)


_SINGLE = _Format(i32, 23, 127, _in_parts(_LN2, 12), _in_parts(_HALF_PI, 29), _EXP, _SIN, _COS)
_DOUBLE = _Format(
    *(i64, 52, 1023, _in_parts(_LN2, 40), _in_parts(_HALF_PI, 29, 59, 89)),
    *(_taylor(range(2, 14)), _taylor(range(3, 19, 2), -1), _taylor(range(2, 18, 2), -1)),
)


def _format(x: Term) -> _Format:
    return _SINGLE if x.value.element is f32 else _DOUBLE


def _fma(e: Expander, x: Term, y: Like, z: Like) -> Term:
    return x.apply(math.Fma, y, z) if e.target.has_fma else x * y + z


def _polynomial(e: Expander, x: Term, coefficients: Sequence[float]) -> Term:
    *lower, highest = coefficients
    return reduce(lambda total, c: _fma(e, total, x, c), reversed(lower), x.like(highest))


def _clamp(x: Term, low: float, high: float) -> Term:
    """A NaN passes through."""
    x = (x < low).select(low, x)
    return (x > high).select(high, x)


def _reduced(e: Expander, x: Term, period: Sequence[float], offset: int) -> tuple[Term, Term]:
    """`x = n * period + r`. Returns bits that end in `n + offset`, and r."""
    rounder = _format(x).rounder + offset
    shifted = _fma(e, x, 1 / sum(period), rounder)
    n = shifted - rounder
    return shifted.bitcast(_format(x).bits), reduce(lambda r, part: _fma(e, n, -part, r), period, x)


# Exponentials


def _scaled(x: Term, exponent: Term) -> Term:
    """`x * 2**(exponent - 2 * bias)`, in two steps so that it can overflow and be subnormal."""
    element, (_, width, bias, *_) = x.value.element, _format(x)
    half = exponent << width - 1 & (2 * bias + 1) << width
    return x * half.bitcast(element) * ((exponent << width) - half).bitcast(element)


def exp(e: Expander, x: Term) -> Term:
    form = _format(x)
    x = _clamp(x, -form.overflow - form.fraction_bits, form.overflow)
    exponent, r = _reduced(e, x, form.ln2, 2 * form.bias)
    return _scaled(_polynomial(e, r, (1, 1, *form.exp)), exponent)


def exp2(e: Expander, x: Term) -> Term:
    """The reduction is exact, and so is the result for a whole number."""
    form = _format(x)
    x = _clamp(x, -form.bias - form.fraction_bits - 2, form.bias + 1.25)
    rounder = form.rounder + 2 * form.bias
    shifted = x + rounder
    series = [c * float(_LN2**k) for k, c in enumerate((1, 1, *form.exp))]
    return _scaled(_polynomial(e, x - (shifted - rounder), series), shifted.bitcast(form.bits))


def expm1(e: Expander, x: Term) -> Term:
    """It works at half scale, because 2**n itself can overflow."""
    form = _format(x)
    exponent, r = _reduced(
        e, _clamp(x, -form.fraction_bits, form.overflow), form.ln2, form.bias - 1
    )
    scale = (exponent << form.fraction_bits).bitcast(x.value.element)
    near = _fma(e, r * r, _polynomial(e, r, form.exp), r)
    tiny = x.apply(math.AbsF) < 2.0 ** -(form.fraction_bits + 2)
    return tiny.select(x, _fma(e, near, scale, scale - 0.5) * 2)


def _saturating(e: Expander, x: Term, limit: float, ratio: Sequence[Sequence[float]]) -> Term:
    """An odd rational function, which passes 1 before the limit and is held there."""
    x = _clamp(x, -limit, limit)
    above, below = (_polynomial(e, square, side) for square in [x * x] for side in ratio)
    return _clamp(x * above / below, -1, 1)


def tanh(e: Expander, x: Term) -> Term:
    if x.value.element is f32:
        return _saturating(e, x, 10.5, _TANH)
    grown = expm1(e, _clamp(x.apply(math.AbsF), 0, 20) * 2)
    return (grown / (grown + 2)).apply(math.CopySign, x)


def erf(e: Expander, x: Term) -> Term:
    return _saturating(e, x, 4.5, _ERF)


def erfc(e: Expander, x: Term) -> Term:
    """`exp(-x*x)` times a smooth factor. The square is split so that its high part is exact."""
    size = _clamp(x.apply(math.AbsF), 0, 10.1)
    high = (size.bitcast(i32) & -(1 << 12)).bitcast(f32)
    square, rest = -high * high, (high - size) * (high + size)
    (ln2_high, ln2_low), rounder = _SINGLE.ln2, _SINGLE.rounder + 2 * _SINGLE.bias
    shifted = _fma(e, square + rest, float(1 / _LN2), rounder)
    n = shifted - rounder
    r = _fma(e, n, -ln2_high, square) + _fma(e, n, -ln2_low, rest)
    t = 2 / (size + 2)
    factor = t * _polynomial(e, t - 0.5, _ERFC) * _polynomial(e, r, (1, 1, *_EXP))
    tail = x.eq(0).select(1, _scaled(factor, shifted.bitcast(i32)))
    return (x < 0).select(2 - tail, tail)


# Logarithms


def _split(x: Term) -> tuple[Term, Term]:
    """A normal `x = 2**n * (1 + f)`, with 1 + f within a factor of sqrt(2) of 1. Returns n, f."""
    element, bits, width = x.value.element, x.bitcast(_format(x).bits), _format(x).fraction_bits
    n = bits - floats.float_to_bits(sqrt(0.5), element) >> width
    return n.to(i32).to(element), (bits - (n << width)).bitcast(element) - 1


def _log_or_limit(x: Term, usual: Term) -> Term:
    """The logarithm of x, given its value for a positive finite x."""
    return (x > 0).select((x < inf).select(usual, x), x.eq(0).select(x.like(-inf), nan))


def _atanh_series(e: Expander, f: Term, terms: int) -> tuple[Term, Term]:
    """`log(1 + f) = s * (2 + rest)`. Returns s and the rest."""
    s = f / (f + 2)
    square = s * s
    return s, square * _polynomial(e, square, [2 / (2 * k + 3) for k in range(terms)])


def _log_tail(e: Expander, f: Term, small: Like) -> Term:
    """`log(1 + f) - f + small`."""
    if f.value.element is f32:
        return _fma(e, f * f, _polynomial(e, f, _LOG), small)
    (s, rest), half_square = _atanh_series(e, f, 10), f * f * 0.5
    return _fma(e, s, half_square + rest, small) - half_square


def _log_of_parts(e: Expander, n: Term, f: Term, correction: Term | None = None) -> Term:
    ln2_high, ln2_low = _format(f).ln2
    small = n * ln2_low if correction is None else _fma(e, n, ln2_low, correction)
    return _fma(e, n, ln2_high, _log_tail(e, f, small) + f)


def _split_any(x: Term) -> tuple[Term, Term]:
    """As `_split`, for subnormal numbers too."""
    _, width, bias, *_ = _format(x)
    subnormal = x < 2.0 ** (1 - bias)
    n, f = _split(subnormal.select(x * 2.0**width, x))
    return subnormal.select(n - width, n), f


def log(e: Expander, x: Term) -> Term:
    return _log_or_limit(x, _log_of_parts(e, *_split_any(x)))


def log2(e: Expander, x: Term) -> Term:
    """Exact for a power of two. f is added last, because scaling it would round it."""
    n, f = _split_any(x)
    small = _fma(e, f, float(1 / _LN2 - 1), _log_tail(e, f, -0.0) * float(1 / _LN2))
    return _log_or_limit(x, n + (f + small))


def log1p(e: Expander, x: Term) -> Term:
    total = x + 1
    result = _log_of_parts(e, *_split(total), (x - (total - 1)) / total)
    return x.eq(0).select(x, _log_or_limit(total, result))


def power(e: Expander, x: Term, y: Term) -> Term:
    """`exp(y log |x|)` in f64, so that results which f32 can hold are exact."""
    size = x.apply(math.AbsF).to(f64)
    n, f = _split(size)
    s, rest = _atanh_series(e, f, 6)
    z = y.to(f64) * _log_or_limit(size, _fma(e, n, float(_LN2), s * (rest + 2)))
    z = (y.eq(0) | size.eq(1)).select(0, _clamp(z, -200, 200))
    exponent, r = _reduced(e, z, [float(_LN2)], _DOUBLE.bias)
    scale = (exponent << _DOUBLE.fraction_bits).bitcast(f64)
    result = (_polynomial(e, r, _taylor(range(10))) * scale).to(f32)

    whole = y.apply(math.Trunc).eq(y)
    odd = whole & ((y * 0.5).apply(math.Trunc) * 2).ne(y)
    result = odd.select(result.apply(math.CopySign, x), result)
    return (~whole & (x < 0) & (x > -inf)).select(nan, result)


# Angles


def _wave(e: Expander, x: Term, phase: int, precise: type[Op]) -> Term:
    """`sin(x + phase * pi / 2)`. The angle is reduced in f64; a huge one is left to libm."""
    form, element = _format(x), x.value.element
    quadrant, r = _reduced(e, x.to(f64), form.half_pi, phase)
    quadrant, r = quadrant.to(form.bits), r.to(element)
    square = r * r
    sine = _fma(e, r * square, _polynomial(e, square, form.sin), r)
    value = (quadrant & 1).eq(0).select(sine, _polynomial(e, square, (1, *form.cos)))
    sign = (quadrant & 2) << types.bit_width(element) - 2
    value = (value.bitcast(form.bits) ^ sign).bitcast(element)
    if not phase:
        value = x.eq(0).select(x, value)

    huge = x.apply(math.AbsF) > _SMALL_ANGLE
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
    return _wave(e, x, 0, math.Sin)


def cos(e: Expander, x: Term) -> Term:
    return _wave(e, x, 1, math.Cos)
