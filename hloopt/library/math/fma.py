"""`a * b + c` with one rounding, from ops that each round.

The method is Boldo and Melquiond's: keep each rounding error, and round the inner sum to odd, so
that rounding it again is the same as rounding once.
"""

from math import inf

from hloopt.core.types import f64, i64
from hloopt.emit import Term
from hloopt.emit.expander import Expander
from hloopt.library.math.float_formats import DOUBLE, scale


def _two_sum(x: Term, y: Term) -> tuple[Term, Term]:
    """The rounded sum, and what it lacks."""
    total = x + y
    part = total - x
    return total, (x - (total - part)) + (y - part)


def _sum_to_odd(x: Term, y: Term) -> Term:
    """The f64 sum towards zero, made odd if it is inexact."""
    total, error = _two_sum(x, y)
    bits = total.bitcast(i64)
    overshot = (bits ^ error.bitcast(i64)) >> 63
    return (abs(error) > 0).select((bits + overshot | 1).bitcast(f64), total)


def fma_to_odd(e: Expander, a: Term, b: Term, c: Term) -> Term:
    """For operands of at most 32 bits: an f64 that rounds to their type as the true result does."""
    return _sum_to_odd(a.to(f64) * b.to(f64), c.to(f64))


def _two_product(x: Term, y: Term) -> tuple[Term, Term]:
    """Dekker's product: the rounded one, and what it lacks."""

    def halves(number: Term) -> tuple[Term, Term]:
        high = (number.bitcast(i64) + (1 << 26) & -(1 << 27)).bitcast(f64)
        return high, number - high

    (x_high, x_low), (y_high, y_low), product = halves(x), halves(y), x * y
    return product, x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low


def _exponent(x: Term) -> Term:
    return (x.bitcast(i64) >> 52 & 0x7FF).max(1) - 1023


def _scaled(x: Term, exponent: Term) -> Term:
    return scale(x, exponent + 2 * DOUBLE.bias)


def fma_f64(e: Expander, a: Term, b: Term, c: Term) -> Term:
    """It works near 1, where nothing overflows. A subnormal result is rounded twice."""
    of_a, of_b, of_c = map(_exponent, (a, b, c))
    gap = of_c - of_a - of_b
    high, low = _two_product(_scaled(a, -of_a), _scaled(b, -of_b))
    # Below the product's last bit, only the sign of c matters.
    total, error = _two_sum(high, _scaled(c, gap.max(-120).min(60) - of_c))
    result = _scaled(total + _sum_to_odd(error, low), (of_a + of_b).max(-2000))
    finite = (abs(a) < inf) & (abs(b) < inf)
    result = ((gap <= 60) & (abs(c) < inf)).select(result, c)
    return (finite & a.ne(0) & b.ne(0)).select(c.eq(0).select(a * b, result), a * b + c)
