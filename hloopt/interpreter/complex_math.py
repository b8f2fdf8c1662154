"""Functions of complex128 that NumPy lacks, or computes with needless overflow or error."""

from functools import reduce
from typing import Any

import numpy as np

from hloopt.interpreter.arrays import Array, complex_from


def _exponent(*numbers: Array) -> Any:
    """That of their largest part."""
    sizes = [abs(part) for z in numbers for part in (z.real, z.imag)]
    return np.frexp(reduce(np.maximum, sizes))[1]


def _scaled(z: Any, exponent: Any) -> Array:
    return complex_from(np.ldexp(z.real, exponent), np.ldexp(z.imag, exponent))


def _needed_shift(z: Array) -> Any:
    """By how many bits it is too large or too small for a few sums and quotients."""
    exponent = _exponent(z)
    return exponent - np.clip(exponent, -960, 960)


def divide(z: Array, w: Array) -> Array:
    above, below = _needed_shift(z), _needed_shift(w)
    return _scaled(_scaled(z, -above) / _scaled(w, -below), above - below)


def sign(z: Array) -> Any:
    z = _scaled(z, -_needed_shift(z))
    unit = complex_from(z.real / abs(z), z.imag / abs(z))
    return np.where(np.isnan(z), complex(np.nan, np.nan), np.where(z == 0, 0, unit))


def cbrt(z: Array) -> Array:
    third = _exponent(z) // 3
    return _scaled(_scaled(z, -3 * third) ** (1 / 3), third)


def atan2(y: Array, x: Array) -> Any:
    exponent = _exponent(y, x)
    y, x = _scaled(y, -exponent), _scaled(x, -exponent)
    return -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y))


def power(z: Array, w: Array) -> Any:
    """NumPy's magnifies the rounding of a large logarithm, unless the exponent is whole."""
    plain, size = z**w, abs(z) ** w.real * np.exp(-w.imag * np.angle(z))
    correction = size / abs(plain)
    is_better = (abs(np.log(abs(z))) > 1) & (w != np.rint(w.real)) & (abs(correction - 1) < 1e-12)
    return np.where(z == 1, 1, np.where(is_better, plain * correction, plain))


def expm1(z: Array) -> Any:
    return np.where(z.real < 1, np.expm1(z), np.exp(z) - 1)


def log1p(z: Array) -> Any:
    """Adding the one first would lose a small operand."""
    plain = np.log(complex_from(z.real + 1, z.imag))
    near_zero = np.log1p(z.real * (2 + z.real) + z.imag * z.imag) / 2
    return np.where(abs(z) < 0.5, complex_from(near_zero, plain.imag), plain)
