"""Factorisations and solves, as loops over rows. Results are laid out as LAPACK's are."""

import math
from typing import Any

from hloopt.core import attributes, types
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor, where
from hloopt.library.expansion_table import expands


def _first(holds: Tensor, axis: int, otherwise: Any) -> Tensor:
    """The least index along an axis at which a condition holds."""
    size = holds.shape[axis]
    least = where(holds, holds.positions(axis), size).reduce(hlo.Minimum, size, axis)
    return where(least < size, least, otherwise)


def diagonal(a: Tensor) -> Tensor:
    size = min(a.shape[-2:])
    return where(a.positions(-2) == a.positions(-1), a, 0).sum(-1).cut(-1, 0, size)


def cholesky_factor(matrix: Tensor, lower: bool) -> tuple[Tensor, Tensor]:
    """The factor, and the first column with no positive pivot or -1."""
    a = matrix.at_least(types.f32) if lower else matrix.at_least(types.f32).mT

    def step(j: Tensor, factor: Tensor) -> list[Tensor]:
        column = a.layer(-1, j) - factor @ factor.layer(-2, j).conj().mT
        pivot, rows = xp.sqrt(column.layer(-2, j).real).astype(a.element), column.positions(-2)
        return [
            factor.with_layer(-1, j, where(rows > j, column / pivot, where(rows == j, pivot, 0)))
        ]

    [factor] = xp.repeat(a.builder, a.shape[-1], step, a.like(0))
    return factor if lower else factor.mT, _first(~(diagonal(factor).real > 0), -1, -1)


@expands(hlo.Cholesky)
def cholesky(op: hlo.Cholesky, a: Tensor) -> Tensor:
    factor, failed = cholesky_factor(a, op.lower)
    return where((failed < 0).broadcast(a.shape, range(failed.rank)), factor, math.nan)


def solve(a: Tensor, b: Tensor, left: bool, lower: bool, unit: bool, transpose: str) -> Tensor:
    """`transpose` is N, T, or any other letter for the adjoint."""
    a, b = a.at_least(types.f32), b.at_least(types.f32)
    a = a if transpose in "NT" else a.conj()
    if (transpose != "N") == left:
        a, lower = a.mT, not lower
    b, size = b if left else b.mT, a.shape[-1]

    def step(count: Tensor, x: Tensor) -> list[Tensor]:
        i = count if lower else size - 1 - count
        row = a.layer(-2, i)
        solved = row.positions(-1) < i if lower else row.positions(-1) > i
        rest = b.layer(-2, i) - where(solved, row, 0) @ x
        return [x.with_layer(-2, i, rest if unit else rest / row.layer(-1, i))]

    [x] = xp.repeat(a.builder, size, step, b.like(0))
    return x if left else x.mT


@expands(hlo.TriangularSolve)
def triangular_solve(op: hlo.TriangularSolve, a: Tensor, b: Tensor) -> Tensor:
    return solve(a, b, op.left_side, op.lower, op.unit_diagonal, op.transpose_a[0])


def _row(a: Tensor, index: Tensor) -> Tensor:
    """Of each matrix, the row that its own index chooses."""
    batch, last = tuple(range(a.rank - 2)), a.rank - 1
    numbers = hlo.GatherDimensions((last,), (last - 1,), batch, batch, (last - 1,), last)
    sizes = (*[min(size, 1) for size in a.shape[:-1]], a.shape[-1])
    return xp.make(hlo.Gather, a, index, dimension_numbers=numbers, slice_sizes=sizes)


def lu(matrix: Tensor) -> list[Tensor]:
    """LU with partial pivoting. The pivots count from 1."""
    batch, count = matrix.shape[:-2], min(matrix.shape[-2:])

    def step(k: Tensor, a: Tensor, pivots: Tensor) -> list[Tensor]:
        column, rows, columns = a.layer(-1, k), a.positions(-2), a.positions(-1)
        size = abs(column.real) + abs(column.imag) if a.kind == "c" else abs(column)
        size = where(size.positions(-2) >= k, size, -1)
        largest = size.reduce(hlo.Maximum, -1, -2).reshape(*batch, 1, 1)
        chosen = _first(size == largest, -2, k).reshape(*batch, 1, 1)
        top, lowered = _row(a, chosen), a.layer(-2, k)
        pivot = top.layer(-1, k)
        column = where(column.positions(-2) == chosen, lowered.layer(-1, k), column)
        ratios = where(pivot == 0, column, column / pivot)
        # With these stored, the rest is elementwise, and so happens in place.
        top, lowered, ratios = xp.make_all(hlo.OptimizationBarrier, [top, lowered, ratios])
        a = where(rows == k, top, where(rows == chosen, lowered, a))
        below = where(columns == k, ratios, a - ratios * top)
        return [where((rows > k) & (columns >= k), below, a), pivots.with_layer(-1, k, chosen + 1)]

    factors, pivots = xp.repeat(
        matrix.builder, count, step, matrix, matrix.new_full((*batch, count), 0, types.i32)
    )
    return [factors, pivots, _first(diagonal(factors) == 0, -1, -1) + 1]


def _reflect(a: Tensor, vector: Tensor, tau: Tensor) -> Tensor:
    return a - tau * vector * (vector.conj().mT @ a)


def _reflector(column: Tensor, k: Tensor) -> Tensor:
    """The Householder vector that is stored below the diagonal of a column."""
    rows = column.positions(-2)
    return where(rows > k, column, (rows == k).astype(column.element))


def qr(matrix: Tensor) -> list[Tensor]:
    """QR by Householder reflections, with LAPACK's signs."""
    batch, count = matrix.shape[:-2], min(matrix.shape[-2:])

    def step(k: Tensor, a: Tensor, taus: Tensor) -> list[Tensor]:
        column = a.layer(-1, k)
        head, rows = column.layer(-2, k), column.positions(-2)
        sizes = where(rows >= k, abs(column), 0)
        scale = sizes.reduce(hlo.Maximum, 0, -2).reshape(*head.shape)
        squares = ((sizes / scale) * (sizes / scale)).sum(-2).reshape(*head.shape)
        beta = (-xp.copysign(scale * xp.sqrt(squares), head.real)).astype(a.element)
        tail = where(rows > k, sizes, 0).reduce(hlo.Maximum, 0, -2).reshape(*head.shape)
        done = (tail == 0) & (head == head.real.astype(a.element))
        tau = where(done, 0, (beta - head) / beta)
        stored = where(rows > k, column / (head - beta), where(rows == k, beta, column))
        stored = where(done, column, stored)
        a = where(a.positions(-1) > k, _reflect(a, _reflector(stored, k), tau.conj()), a)
        return [a.with_layer(-1, k, stored), taus.with_layer(-1, k, tau)]

    return xp.repeat(matrix.builder, count, step, matrix, matrix.like(0, (*batch, count)))


def reflections(a: Tensor, taus: Tensor) -> list[Tensor]:
    """The product of the reflections that `qr` stored."""
    identity = (a.positions(-2) == a.positions(-1)).astype(a.element)
    return reflected(a, taus, identity, left=True, adjoint=False)


def reflected(a: Tensor, taus: Tensor, c: Tensor, left: bool, adjoint: bool) -> list[Tensor]:
    """`c` times the reflections that `qr` stored, or their adjoint, on either side."""
    if not left:
        return [x.conj().mT for x in reflected(a, taus, c.conj().mT, True, not adjoint)]

    def step(count: Tensor, product: Tensor) -> list[Tensor]:
        k = count if adjoint else taus.shape[-1] - 1 - count
        tau = taus.layer(-1, k).reshape(*a.shape[:-2], 1, 1)
        return [_reflect(product, _reflector(a.layer(-1, k), k), tau.conj() if adjoint else tau)]

    return xp.repeat(a.builder, taus.shape[-1], step, c)


def _safe_pivot(pivot: Tensor, rest: Tensor, largest: Tensor) -> Tensor:
    """Moved from zero, by a rounding error of the largest entry, if dividing would overflow."""
    limits = attributes.numbers().finfo(attributes.numbers().dtype_of(largest.element))
    least = abs(rest).reduce(hlo.Maximum, 1, -1).reshape(*pivot.shape) * float(limits.tiny)
    shift = xp.copysign(xp.maximum(largest * float(limits.eps), least), pivot.real)
    return where(abs(pivot) < least, pivot + shift.astype(pivot.element), pivot)


def tridiagonal_solve(
    below: Tensor, main: Tensor, above: Tensor, b: Tensor, *, perturb: bool = False
) -> list[Tensor]:
    """Elimination with partial pivoting, then substitution. The results are LAPACK's `gtsv`'s,
    but that the first three are the diagonals as they were given. With `perturb`, a singular
    matrix has a finite solution too, as inverse iteration needs."""
    size, batch = b.shape[-2], b.shape[:-2]
    # Row i holds the coefficients of unknowns i - 1, i and i + 1, then its right-hand sides.
    above = where(above.positions(-1) < size - 1, above, 0)
    rows = xp.concatenate([xp.stack([below, main, above], -1), b], -1)
    width = rows.shape[-1]

    def shifted(row: Tensor) -> Tensor:
        """Without its first unknown."""
        return xp.concatenate([row.cut(-1, 1, 3).extended(-1, 3), row.cut(-1, 3, width)], -1)

    def eliminate(i: Tensor, upper: Tensor, pending: Tensor) -> list[Tensor]:
        fresh = where(i + 1 < size, rows.layer(-2, i + 1), 0)
        swap = abs(fresh.cut(-1, 0, 1)) > abs(pending.cut(-1, 0, 1))
        pivot, other = where(swap, fresh, pending), where(swap, pending, fresh)
        ratio = other.cut(-1, 0, 1) / (head := pivot.cut(-1, 0, 1))
        rest = other - (where(head == 0, 0, ratio) if perturb else ratio) * pivot
        return [upper.with_layer(-2, i, pivot), shifted(rest)]

    def substitute(count: Tensor, x: Tensor, nearer: Tensor, further: Tensor) -> list[Tensor]:
        row = upper.layer(-2, i := size - 1 - count)
        rest = row.cut(-1, 3, width) - row.cut(-1, 1, 2) * nearer - row.cut(-1, 2, 3) * further
        pivot = row.cut(-1, 0, 1)
        solved = rest / (_safe_pivot(pivot, rest, largest) if perturb else pivot)
        return [x.with_layer(-2, i, solved), solved, nearer]

    upper, _ = xp.repeat(b.builder, size, eliminate, rows.like(0), shifted(rows.cut(-2, 0, 1)))
    if perturb:
        largest = abs(upper.cut(-1, 0, 3)).reduce(hlo.Maximum, 0, -2, -1).reshape(*batch, 1, 1)
    none = b.like(0, (*batch, 1, b.shape[-1]))
    x, *_ = xp.repeat(b.builder, size, substitute, b.like(0), none, none)
    singular = _first(upper.cut(-1, 0, 1).reshape(*main.shape) == 0, -1, -1) + 1
    return [below, main, above, x, singular]
