"""The remainder and rounding to a whole number, for targets that lack them. Both are exact."""

from math import inf, nan

from hloopt.core import types
from hloopt.dialects import math
from hloopt.emit import Term
from hloopt.emit.expander import Expander
from hloopt.library.math.float_formats import format_of


def remainder(e: Expander, x: Term, y: Term) -> Term:
    """C's `fmod`, which is exact, by long division of the mantissas."""
    integer, width, bias, *_ = format_of(x)
    room = types.bit_width(integer) - width - 1

    def parts(number: Term) -> tuple[Term, Term]:
        bits = abs(number).bitcast(integer).as_unsigned()
        exponent = (bits >> width).max(1)
        return (bits - (exponent - 1 << width)).max(1), exponent

    (dividend, high), (divisor, low) = parts(x), parts(y)
    with e.b.loop(0, 2 * bias, room, [(dividend % divisor).value, (high - low).value]) as loop:
        rest, gap = map(dividend.like, loop.carried)
        shift = gap.min(room)
        loop.carried = [((rest << shift) % divisor).value, (gap - shift).value]
    size = dividend.like(loop.carried[0]).to(x.type) * 2.0**-width * (low << width).bitcast(x.type)
    usual = (abs(x) < abs(y)).select(x, size.apply(math.CopySign, x))
    return ((abs(x) < inf) & (abs(y) > 0)).select(usual, nan)


def round_half_away(x: Term) -> Term:
    whole = x.apply(math.Trunc)
    away = whole + x.like(1).apply(math.CopySign, x)
    return (abs(x - whole) >= 0.5).select(away, whole)


def round_half_even(x: Term) -> Term:
    whole, away = x.apply(math.Trunc), round_half_away(x)
    is_even = ((whole * 0.5).apply(math.Trunc) * 2).eq(whole)
    return (abs(x - whole).eq(0.5) & is_even).select(whole, away)
