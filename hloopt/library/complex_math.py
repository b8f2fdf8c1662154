"""Complex arithmetic and functions on pairs of real tensors, free of needless overflow."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from hloopt.core import types
from hloopt.core.numbers import dtype_of, finfo
from hloopt.core.types import Type
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor, where
from hloopt.library import special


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


def _scaled(z: Pair, scale: Tensor) -> Pair:
    return Pair(z.real * scale, z.imag * scale)


def _safe_scale(z: Pair) -> Tensor:
    """A power of two that moves a number away from overflow and from the subnormal numbers."""
    limits, large = finfo(dtype_of(z.real.element)), xp.maximum(abs(z.real), abs(z.imag))
    raised = where(large < limits.tiny / limits.eps, large.like(1 / limits.eps**2), 1)
    return where(large > limits.max / 2, 0.5, raised)


def divide(z: Pair, w: Pair) -> Pair:
    """Smith's method: divide through by the larger part of the divisor."""
    above, below = _safe_scale(z), _safe_scale(w)
    z, w = _scaled(z, above), _scaled(w, below)
    upright = abs(w.real) < abs(w.imag)
    (a, b), (c, d) = (select(upright, (y, -x), Pair(x, y)) for x, y in (z, w))
    ratio = where(d == 0, d, d / c)
    scale = c + d * ratio
    return _scaled(Pair((a + b * ratio) / scale, (b - a * ratio) / scale), below / above)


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
    size = magnitude(z := _scaled(z, _safe_scale(z)))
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
    minor = where((y == 0) | (abs(y) == math.inf), abs(y), abs(y) / (major + major))
    return Pair(where(x < 0, minor, major), xp.copysign(where(x < 0, major, minor), y))


def rsqrt(z: Pair) -> Pair:
    return divide(Pair(z.real.like(1), z.real.like(0)), sqrt(z))


def cbrt(z: Pair) -> Pair:
    (large, _, squared_ratio), angle = _sides(z), xp.atan2(z.imag, z.real) / 3
    size = xp.apply(hlo.Cbrt, large) * xp.apply(hlo.Cbrt, xp.sqrt(1 + squared_ratio))
    return Pair(size * xp.cos(angle), _times(size, xp.sin(angle)))


def power(z: Pair, w: Pair) -> Pair:
    """In float64, since exp magnifies the rounding of its argument."""
    is_wide = z.real.element is types.f64
    z, w = z.astype(types.f64), w.astype(types.f64)
    logarithm = log(z)
    exponent = multiply(w, logarithm)
    root = xp.exp(0.5 * exponent.real)
    if is_wide:  # With no wider type, a real power keeps a large logarithm's rounding out.
        grown, turned = magnitude(z) ** (0.5 * w.real), xp.exp(-0.5 * w.imag * logarithm.imag)
        is_better = (abs(logarithm.real) > 1) & (abs(w.imag) < 400)
        root = where(is_better & (grown > 1e-300) & (grown < math.inf), grown * turned, root)
    result = _polar(root, exponent.imag)
    vanishes = (z.real == 0) & (z.imag == 0) & (w.real > 0)
    is_one = ((w.real == 0) & (w.imag == 0)) | ((z.real == 1) & (z.imag == 0))
    return select(is_one, (1, 0), select(vanishes, (0, 0), result))


def _hyperbolic(y: Tensor, of_cosh: Tensor, of_sinh: Tensor) -> Pair:
    """cosh(y) and sinh(y), each times a factor. The products may be finite when they are not."""
    far = abs(y) > 30
    root = xp.exp(0.5 * abs(y))
    cosh = where(far, 0.5 * root, special.cosh(y))
    sinh, rest = where(far, xp.copysign(cosh, y), special.sinh(y)), where(far, root, 1)
    return Pair(_times(rest, _times(cosh, of_cosh)), _times(rest, _times(sinh, of_sinh)))


def sine(z: Pair) -> Pair:
    return _hyperbolic(z.imag, xp.sin(z.real), xp.cos(z.real))


def cosine(z: Pair) -> Pair:
    return _hyperbolic(z.imag, xp.cos(z.real), -xp.sin(z.real))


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
    large = xp.maximum(*[xp.maximum(abs(z.real), abs(z.imag)) for z in (y, x)])
    unit = special.power_of_two_below(large)
    y, x = (Pair(z.real / unit, z.imag / unit) for z in (y, x))
    length = sqrt(add(multiply(x, x), multiply(y, y)))
    real, imag = log(divide(Pair(x.real - y.imag, x.imag + y.real), length))
    return Pair(imag, -real)
