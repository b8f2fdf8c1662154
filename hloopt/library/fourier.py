"""Fourier transforms of any length in O(n log n), as a few small matrix products.

This is the form for GPUs, and for `--expand` alone. CPUs have `cpu_kernels/fft.py`.
"""

from math import isqrt, prod

import numpy as np

from hloopt.core import types
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor
from hloopt.interpreter.arrays import Array
from hloopt.library.expansion_table import expands

_RADIX = 32
"""Longer transforms are factored."""
_LONGEST_PRIME = 256
"""Beyond it, three transforms of twice the length cost less than one matrix."""


@expands(hlo.Fft)
def fft(op: hlo.Fft, x: Tensor) -> Tensor:
    if 0 in (*x.shape, *op.result.shape):
        return x.new_full(op.result.shape, 0, op.result.element)
    length, sign = op.fft_length[-1], 1 if op.fft_type.startswith("I") else -1
    *outer, last = range(x.rank - len(op.fft_length), x.rank)
    if op.fft_type != "IRFFT":
        x = _transform(x, last, sign).cut(last, 0, op.result.shape[last])
    for axis in outer:
        x = _transform(x, axis, sign).moveaxis(-1, axis)
    if op.fft_type == "IRFFT":
        if length > 2:
            x = xp.concatenate([x, x.cut(last, 1, (length + 1) // 2).flip(last).conj()], last)
        x = _transform(x, last, sign).real
    if sign < 0:
        return x
    scale = 1 / prod(op.fft_length)
    return xp.complex_from(x.real * scale, x.imag * scale) if x.kind == "c" else x * scale


def roots(powers: Array, order: int, sign: int) -> Array:
    """exp(2 pi i sign powers / order), exact at quarter turns."""
    quarters, rest = np.divmod(4 * (sign * powers % order) + order // 2, order)
    nearby = np.exp(0.5j * np.pi * (rest - order // 2) / order)
    return np.asarray(np.array([1, 1j, -1, -1j])[quarters % 4] * nearby)


def chirps(length: int, size: int, sign: int) -> tuple[Array, Array]:
    """For Bluestein's method: the chirp, and the scaled spectrum of what it convolves with."""
    chirp = roots(np.arange(length) ** 2, 2 * length, sign)
    wrapped = np.concatenate([chirp, np.zeros(size - 2 * length + 1), chirp[:0:-1]]).conj()
    return chirp, np.fft.fft(wrapped) / size


def _transform(x: Tensor, axis: int, sign: int) -> Tensor:
    """The unscaled transform along an axis, which becomes the last."""
    length = x.shape[axis]
    divisors = [d for d in range(2, min(isqrt(length), _LONGEST_PRIME) + 1) if length % d == 0]
    if length > _RADIX and divisors:
        radix = max([d for d in divisors if d <= _RADIX], default=divisors[0])
        return _cooley_tukey(x.moveaxis(axis, -1), radix, sign)
    if length > _LONGEST_PRIME:
        return _bluestein(x.moveaxis(axis, -1), sign)
    matrix = roots(np.outer(*[np.arange(length)] * 2), length, sign)

    def times(entries: Array) -> Tensor:
        return xp.dot(x, x.like(entries, entries.shape), hlo.DotDimensions((), (), (axis,), (0,)))

    return (
        times(matrix) if x.kind == "c" else xp.complex_from(*map(times, (matrix.real, matrix.imag)))
    )


def _cooley_tukey(x: Tensor, radix: int, sign: int) -> Tensor:
    *batch, length = x.shape
    rest = length // radix
    columns = _transform(x.reshape(prod(batch), radix, rest), 1, sign)
    twiddled = columns * roots(np.outer(np.arange(rest), np.arange(radix)), length, sign)
    return _transform(twiddled, 1, sign).mT.reshape(*x.shape)


def _bluestein(x: Tensor, sign: int) -> Tensor:
    """As a convolution with a chirp, done by transforms whose length is a power of two."""
    length, last = x.shape[-1], x.rank - 1
    size = 1 << (2 * length - 2).bit_length()
    chirp, response = chirps(length, size, sign)
    signal = x.astype(types.complex_of(types.part_of(x.element))) * chirp
    spectrum = _transform(signal.extended(last, size), last, -1) * response
    return _transform(spectrum, last, 1).cut(last, 0, length) * chirp
