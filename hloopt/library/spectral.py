"""Eigenvalues and singular values by Jacobi's method, always in 64 bits.

A round rotates each row of the upper half with its partner in the lower half, all at once. The rows
then move as the players of a round-robin tournament do: in one sweep every pair meets, and every
row comes home.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hloopt.core import types
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor, where
from hloopt.library.linear_algebra import diagonal, qr, reflections
from hloopt.library.special import power_of_two_below

_EPSILON = 2.0**-52
_LARGEST = 2.0**480
"""Of a scaled matrix: as much room as possible for small entries, while squares add up safely."""
_NEGLIGIBLE = 2.0**-1000
_MOST_SWEEPS = 60
"""Convergence is quadratic, and takes about ten."""


class _Rotations(NamedTuple):
    """One for each pair."""

    cosine: Tensor
    sine: Tensor

    @staticmethod
    def zeroing(first: Tensor, second: Tensor, off: Tensor, wanted: Tensor) -> "_Rotations":
        """Those that make `[[first, off], [conj(off), second]]` diagonal, by the lesser angle."""
        gap, size = (second - first) / 2, abs(off)
        slope = 1 / (gap + xp.copysign(abs(xp.complex_from(gap, size)), gap))
        slope = where(wanted, slope, 0)
        cosine = 1 / xp.sqrt(1 + (slope * size) * (slope * size))
        parts = [cosine.astype(off.element), (cosine * slope).astype(off.element) * off]
        return _Rotations(*xp.make_all(hlo.OptimizationBarrier, parts))

    def turn(self, a: Tensor, axis: int) -> Tensor:
        """Rotate the rows, or by the adjoint the columns, and seat them for the next round."""
        upper, lower = _halves(a, axis)
        axes, half = (*range(a.rank - 2), a.rank + axis), upper.shape[axis]
        cosine = self.cosine.broadcast(upper.shape, axes)
        sine = (self.sine if axis == -2 else self.sine.conj()).broadcast(upper.shape, axes)
        upper, lower = cosine * upper - sine * lower, sine.conj() * upper + cosine * lower
        if half == 1:
            return xp.concatenate([upper, lower], axis)
        seats = [(upper, 0, 1), (lower, 0, 1), (upper, 1, half - 1)]
        seats += [(lower, 1, half), (upper, half - 1, half)]
        return xp.concatenate([x.cut(axis, i, j) for x, i, j in seats if i < j], axis)


def _halves(a: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    size = a.shape[axis]
    return a.cut(axis, 0, size // 2), a.cut(axis, size // 2, size)


def _sweep(
    play: Callable[[Tensor, Tensor], Sequence[Tensor]], a: Tensor, size: int, hermitian: bool
) -> tuple[Tensor, Tensor]:
    """What is left of `a` once a sweep rotates nothing, and the product of the rotations.

    `a` has `size` rows, and one of zeros if that is odd. `play(a, product)` is one round: it gives
    both anew, and which pairs it rotated.
    """
    batch, even = a.shape[:-2], a.shape[-2]
    rows, columns = (a.new_iota((*batch, even, size), axis) for axis in (-2, -1))

    def one_round(_: Tensor, a: Tensor, product: Tensor, moved: Tensor) -> list[Tensor]:
        a, product, rotated = play(a, product)
        return [a, product, moved | rotated]

    def sweep(count: Tensor, _: Tensor, a: Tensor, product: Tensor) -> list[Tensor]:
        none = a.new_full((*batch, even // 2), False, types.i1)
        a, product, moved = xp.repeat(a.builder, even - 1, one_round, a, product, none)
        if hermitian:  # No rotation removes the asymmetry that rounding leaves.
            a = (a + _adjoint(a)) * 0.5
        return [count + 1, moved.reduce(hlo.Or, False, *range(moved.rank)), a, product]

    start = a.new_full((), 0, types.i32), a.new_full((), True, types.i1)
    identity = (rows == columns).astype(a.element)
    *_, a, product = xp.loop(
        lambda count, moved, *_: moved & (count < _MOST_SWEEPS), sweep, *start, a, identity
    )
    return a.cut(-2, 0, size), product.cut(-2, 0, size)


def _sizes(a: Tensor) -> Tensor:
    return xp.maximum(abs(a.real), abs(a.imag)) if a.kind == "c" else abs(a)


def _normalised(matrix: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Matrices times powers of two, those factors as rows, and LAPACK's `info`."""
    a = matrix.at_least(types.f64)
    largest = _sizes(a).reduce(hlo.Maximum, 0, -2, -1)
    scale = _LARGEST / power_of_two_below(xp.maximum(largest, 1 / _LARGEST))
    scale = scale.reshape(*largest.shape, 1, 1)
    a = xp.complex_from(a.real * scale, a.imag * scale) if a.kind == "c" else a * scale
    return a, scale.reshape(*largest.shape, 1), (~xp.isfinite(largest)).astype(types.i32)


def _sorted(values: Tensor, *matrices: Tensor) -> list[Tensor]:
    """The values in rising order, and the matrices with their rows in the same order."""
    square, batch = (*values.shape, values.shape[-1]), range(values.rank - 1)
    own, other = (values.broadcast(square, (*batch, values.rank - i)) for i in (0, 1))
    before = (other < own) | ((other == own) & (own.positions(-2) < own.positions(-1)))
    places = before.astype(types.i32).sum(-2).broadcast(square, (*batch, values.rank))
    chosen = places == own.positions(-2)
    return [where(chosen, own, 0).sum(-1), *[chosen.astype(a.element) @ a for a in matrices]]


def _adjoint(a: Tensor) -> Tensor:
    return a.conj().mT


def eigh(matrix: Tensor, lower: bool) -> list[Tensor]:
    """Eigenvectors as columns, rising eigenvalues, and `info`. Only one triangle is read."""
    size, rows, columns = matrix.shape[-1], matrix.positions(-2), matrix.positions(-1)
    if size == 0:
        return [matrix, matrix.real.sum(-1), rows.sum(-2, -1)]
    whole = where(rows > columns if lower else rows < columns, matrix, _adjoint(matrix))
    a, scale, info = _normalised(where(rows == columns, matrix.real.astype(matrix.element), whole))

    def play(a: Tensor, product: Tensor) -> list[Tensor]:
        first, second = _halves(diagonal(a.real), -1)
        off = diagonal(_halves(_halves(a, -2)[0], -1)[1])
        mean = xp.sqrt(abs(first)) * xp.sqrt(abs(second))
        # Relative to its own diagonal entries, so that a huge one elsewhere hides nothing.
        wanted = abs(off) > 2 * _EPSILON * mean + _NEGLIGIBLE
        rotations = _Rotations.zeroing(first, second, off, wanted)
        return [rotations.turn(rotations.turn(a, -2), -1), rotations.turn(product, -2), wanted]

    even = size + size % 2
    a, product = _sweep(play, a.extended(-2, even).extended(-1, even), size, hermitian=True)
    values, vectors = _sorted(diagonal(a.real), product)
    values = (values / scale).astype(types.part_of(matrix.element))
    return [_adjoint(vectors).astype(matrix.element), values, info]


def svd(matrix: Tensor, full: bool) -> list[Tensor]:
    """Falling singular values, U, the adjoint of V, and `info`."""
    length, size = matrix.shape[-2:]
    if length < size:
        values, u, vh, info = svd(_adjoint(matrix), full)
        return [values, _adjoint(vh), _adjoint(u), info]
    a, scale, info = _normalised(_adjoint(matrix))
    # A row that depends on the others would shrink for ever, and never be orthogonal to them.
    least = where(a == 0, _LARGEST, _sizes(a)).reduce(hlo.Minimum, _LARGEST, -2, -1)
    vanished = (least * least * _EPSILON**4 + _NEGLIGIBLE).reshape(*scale.shape)

    def play(a: Tensor, product: Tensor) -> list[Tensor]:
        upper, lower = _halves(a, -2)
        first, second = ((x * x.conj()).real.sum(-1) for x in (upper, lower))
        off = (upper * lower.conj()).sum(-1)
        wanted = abs(off) > _EPSILON * length**0.5 * xp.sqrt(first) * xp.sqrt(second)
        wanted &= xp.minimum(first, second) > vanished
        rotations = _Rotations.zeroing(first, second, off, wanted)
        return [rotations.turn(a, -2), rotations.turn(product, -2), wanted]

    a, product = _sweep(play, a.extended(-2, size + size % 2), size, hermitian=False)
    negated, a, vh = _sorted(-xp.sqrt((a * a.conj()).real.sum(-1)), a, product)
    # Dividing by the lengths would leave U without the columns of zero singular values.
    factors, taus = qr(_adjoint(a))
    width = length if full else size
    u = reflections(factors.extended(-1, width), taus)[0]
    flipped = (diagonal(factors.real) < 0).extended(-1, width).reshape(*u.shape[:-2], 1, width)
    values = (abs(negated) / scale).astype(types.part_of(matrix.element))
    return [values, where(flipped, -u, u).astype(matrix.element), vh.astype(matrix.element), info]
