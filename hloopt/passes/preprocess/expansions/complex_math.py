"""Complex arithmetic and functions on pairs of real tensors, free of needless overflow."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from hloopt.core import types
from hloopt.core.types import Type
from hloopt.dialects import stablehlo as hlo
from hloopt.passes.preprocess.expansions import special
from hloopt.passes.preprocess.expansions import tensors as xp
from hloopt.passes.preprocess.expansions.tensors import Tensor, where


class Pair(NamedTuple):
    real: Tensor
    imag: Tensor

    def astype(self, part: Type) -> Pair:
        return Pair(self.real.astype(part), self.imag.astype(part))


def select(condition: Tensor, on_true: tuple[Any, Any], on_false: Pair) -> Pair:
    return Pair(*[where(condition, *sides) for sides in zip(on_true, on_false)])


def add(z: Pair, w: Pair) -> Pair:
    return Pair(z.real + w.real, z.imag + w.imag)


def subtract(z: Pair, w: Pair) -> Pair:
    return Pair(z.real - w.real, z.imag - w.imag)


def negate(z: Pair) -> Pair:
    return Pair(-z.real, -z.imag)


def multiply(z: Pair, w: Pair) -> Pair:
    return Pair(z.real * w.real - z.imag * w.imag, z.real * w.imag + z.imag * w.real)


def divide(z: Pair, w: Pair) -> Pair:
    """Smith's method: divide through by the larger part of the divisor."""
    upright = abs(w.real) < abs(w.imag)
    (a, b), (c, d) = (select(upright, (y, -x), Pair(x, y)) for x, y in (z, w))
    ratio = where(d == 0, d, d / c)
    scale = c + d * ratio
    return Pair((a + b * ratio) / scale, (b - a * ratio) / scale)


def compare(direction: str, z: Pair, w: Pair) -> Tensor:
    """By the real parts, and if those are equal by the imaginary ones."""
    real, imag = (
        xp.apply(hlo.Compare, *pair, comparison_direction=direction) for pair in zip(z, w)
    )
    return where(z.real == w.real, imag, real)


def maximum(z: Pair, w: Pair) -> Pair:
    return select(compare("GT", z, w), z, w)


def minimum(z: Pair, w: Pair) -> Pair:
    return select(compare("LT", z, w), z, w)


def _sides(z: Pair) -> tuple[Tensor, Tensor, Tensor]:
    """The sizes of the larger and of the smaller part, and the square of their ratio."""
    x, y = abs(z.real), abs(z.imag)
    large = where((x == math.inf) | (y == math.inf), math.inf, xp.maximum(x, y))
    small = xp.minimum(x, y)
    ratio = where((large == 0) | (large == math.inf), 0, small / large)
    return large, small, ratio * ratio


def magnitude(z: Pair) -> Tensor:
    large, _, squared_ratio = _sides(z)
    return large * xp.sqrt(1 + squared_ratio)


def sign(z: Pair) -> Pair:
    size = magnitude(z)
    return select(size == 0, (0, 0), Pair(z.real / size, z.imag / size))


def _times(scale: Tensor, x: Tensor) -> Tensor:
    """A product in which zero stays zero, though the scale has overflowed."""
    return where((x == 0) & (abs(scale) == math.inf), x, scale * x)


def _polar(root: Tensor, angle: Tensor) -> Pair:
    """From the root of the magnitude: both parts may be finite when the magnitude is not."""
    return Pair(xp.cos(angle) * root * root, _times(root, _times(root, xp.sin(angle))))


def exp(z: Pair) -> Pair:
    return _polar(xp.exp(0.5 * z.real), z.imag)


def exp2(z: Pair) -> Pair:
    return _polar(xp.apply(hlo.Exp2, 0.5 * z.real), z.imag * math.log(2))


def expm1(z: Pair) -> Pair:
    half_sine, grown = xp.sin(0.5 * z.imag), exp(z)
    near_zero = xp.expm1(z.real) * xp.cos(z.imag) - 2 * half_sine * half_sine
    return Pair(where(z.real < 1, near_zero, grown.real - 1), grown.imag)


def log(z: Pair) -> Pair:
    large, small, squared_ratio = _sides(z)
    near_one = (large > 0.5) & (large < 2)
    excess = where(near_one, (large - 1) * (large + 1) + small * small, squared_ratio)
    real = xp.log(where(near_one, 1, large)) + 0.5 * xp.log1p(excess)
    return Pair(real, xp.atan2(z.imag, z.real))


def log2(z: Pair) -> Pair:
    return Pair(*[part * math.log2(math.e) for part in log(z)])


def log1p(z: Pair) -> Pair:
    (x, y), plain = z, log(Pair(z.real + 1, z.imag))
    near_zero = 0.5 * xp.log1p(x * (2 + x) + y * y)
    return Pair(where((abs(x) < 0.5) & (abs(y) < 0.5), near_zero, plain.real), plain.imag)


def logistic(z: Pair) -> Pair:
    negative = z.real < 0
    small = exp(select(negative, z, negate(z)))
    return divide(select(~negative, (1, 0), small), Pair(small.real + 1, small.imag))


def sqrt(z: Pair) -> Pair:
    (x, y), (large, _, squared_ratio) = z, _sides(z)
    major = xp.sqrt(large) * xp.sqrt(0.5 * (abs(x) / large + xp.sqrt(1 + squared_ratio)))
    major = where((large == 0) | (large == math.inf), large, major)
    minor = where((y == 0) | (abs(y) == math.inf), abs(y), 0.5 * abs(y) / major)
    return Pair(where(x < 0, minor, major), xp.copysign(where(x < 0, major, minor), y))


def rsqrt(z: Pair) -> Pair:
    return divide(Pair(z.real.like(1), z.real.like(0)), sqrt(z))


def cbrt(z: Pair) -> Pair:
    size, angle = xp.apply(hlo.Cbrt, magnitude(z)), xp.atan2(z.imag, z.real) / 3
    return Pair(size * xp.cos(angle), _times(size, xp.sin(angle)))


def power(z: Pair, w: Pair) -> Pair:
    """In float64, since exp magnifies the rounding of its argument."""
    z, w = z.astype(types.f64), w.astype(types.f64)
    result = exp(multiply(w, log(z)))
    vanishes = (z.real == 0) & (z.imag == 0) & (w.real > 0)
    is_one = ((w.real == 0) & (w.imag == 0)) | ((z.real == 1) & (z.imag == 0))
    return select(is_one, (1, 0), select(vanishes, (0, 0), result))


def sine(z: Pair) -> Pair:
    x, y = z
    return Pair(_times(special.cosh(y), xp.sin(x)), xp.cos(x) * special.sinh(y))


def cosine(z: Pair) -> Pair:
    x, y = z
    return Pair(xp.cos(x) * special.cosh(y), -_times(special.sinh(y), xp.sin(x)))


def tanh(z: Pair) -> Pair:
    """Kahan's formula, divided through by cosh(x)^2 so that nothing overflows."""
    hyperbolic, tangent, secant = xp.tanh(z.real), xp.tan(z.imag), 1 / special.cosh(z.real)
    product = hyperbolic * tangent
    scale = 1 + product * product
    return Pair(hyperbolic * (1 + tangent * tangent) / scale, tangent * secant * secant / scale)


def tangent(z: Pair) -> Pair:
    imag, real = tanh(Pair(z.imag, z.real))
    return Pair(real, imag)


def atan2(y: Pair, x: Pair) -> Pair:
    length = sqrt(add(multiply(x, x), multiply(y, y)))
    real, imag = log(divide(Pair(x.real - y.imag, x.imag + y.real), length))
    return Pair(imag, -real)
