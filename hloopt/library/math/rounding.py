"""The remainder and rounding to a whole number, for targets that lack them. All are exact."""

from math import inf, nan

from hloopt.core import attributes, types
from hloopt.core.attribute_names import LIBM
from hloopt.core.nodes import Value
from hloopt.dialects import arith, math, vector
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


def remainder_by_fma(e: Expander, x: Term, y: Term) -> Term:
    """`fmod` of vectors. The rounded quotient's whole part is right, or one too large, so one
    fused step leaves the exact remainder. A huge quotient, or an infinity, is left to libm."""
    size, divisor = abs(x), abs(y)
    quotient = (size / divisor).apply(math.Trunc)
    quotient = ((-quotient).apply(math.Fma, divisor, size) < 0).select(quotient - 1, quotient)
    rest = (-quotient).apply(math.Fma, divisor, size).apply(math.CopySign, x)
    is_usual = (quotient < 2.0 ** format_of(x).fraction_bits) & (divisor < inf)

    def slowly() -> list[Value]:
        op = e.b.add(arith.RemF.build(x.value, y.value))
        op.set_attribute(LIBM, attributes.unit)
        return [op.result]

    all_usual = e.b(vector.Reduction, is_usual.value, kind="and")
    return x.like(e.b.choose(all_usual, lambda: [rest.value], slowly)[0])


def round_half_away(x: Term) -> Term:
    whole = x.apply(math.Trunc)
    away = whole + x.like(1).apply(math.CopySign, x)
    return (abs(x - whole) >= 0.5).select(away, whole)


def trunc(x: Term) -> Term:
    """Clear the bits after the binary point."""
    integer, width, bias, *_ = format_of(x)
    bits = abs(x).bitcast(integer)
    fraction = (width + bias - (bits >> width)).max(0).min(width)
    whole = (bits >> fraction << fraction).bitcast(x.type)
    return (abs(x) < 1).select(x.like(0), whole).apply(math.CopySign, x)


def floor(x: Term) -> Term:
    whole = trunc(x)
    return (x < whole).select(whole - 1, whole)


def ceil(x: Term) -> Term:
    return -floor(-x)


def round_half_even(x: Term) -> Term:
    whole = trunc(x)
    fraction, is_odd = abs(x - whole), (trunc(whole * 0.5) * 2).ne(whole)
    away = whole + x.like(1).apply(math.CopySign, x)
    return ((fraction > 0.5) | (fraction.eq(0.5) & is_odd)).select(away, whole)
