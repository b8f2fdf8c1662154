"""Factorisation, triangular solves and batch normalisation, in 64 bits."""

from typing import Any

import numpy as np

from hloopt.dialects import stablehlo as hlo
from hloopt.interpreter.arrays import Array, along, other_axes, wide
from hloopt.interpreter.table import means


@means("cholesky", arithmetic=True)
def cholesky(op: hlo.Cholesky, matrix: Array) -> Array:
    """The other triangle is zero. A matrix that is not positive definite gives all NaN."""
    factor = lower_factor(wide(matrix) if op.lower else wide(matrix).mT)
    definite = np.all(factor.diagonal(0, -2, -1).real > 0, axis=-1)[..., None, None]
    return np.where(definite, factor if op.lower else factor.mT, np.nan)


def lower_factor(a: Array) -> Array:
    factor = np.zeros_like(a)
    for j in range(a.shape[-1]):
        column = a[..., j:, j] - np.vecdot(factor[..., j, None, :j], factor[..., j:, :j])
        pivot = np.sqrt(column[..., :1].real)
        factor[..., j:, j] = np.concatenate([pivot, column[..., 1:] / pivot], axis=-1)
    return factor


@means("triangular_solve", arithmetic=True)
def triangular_solve(op: hlo.TriangularSolve, matrix: Array, b: Array) -> Array:
    a, x, lower = wide(matrix), wide(b).copy(), op.lower
    if op.transpose_a != "NO_TRANSPOSE":
        a, lower = a.conj().mT if op.transpose_a == "ADJOINT" else a.mT, not lower
    unknowns = x
    if not op.left_side:
        a, unknowns, lower = a.mT, unknowns.mT, not lower
    substitute(a, unknowns, lower, op.unit_diagonal)
    return x


def substitute(a: Array, unknowns: Array, lower: bool, unit: bool) -> None:
    """Replace right-hand sides by the solution."""
    if not lower:
        a, unknowns = a[..., ::-1, ::-1], unknowns[..., ::-1, :]
    for i in range(a.shape[-1]):
        row = unknowns[..., i : i + 1, :]
        row -= a[..., i : i + 1, :i] @ unknowns[..., :i, :]
        if not unit:
            row /= a[..., i : i + 1, i : i + 1]


def _per_feature(axis: int, x: Array, *vectors: Array) -> list[Array]:
    return [along(axis, x.ndim, wide(vector)) for vector in vectors]


@means("batch_norm_inference", arithmetic=True)
def batch_norm_inference(
    op: hlo.BatchNormInference | hlo.BatchNormTraining, x: Array, *vectors: Array
) -> Any:
    scale, offset, mean, variance = _per_feature(op.feature_index, x, *vectors)
    return scale * ((wide(x) - mean) / np.sqrt(variance + op.epsilon)) + offset


@means("batch_norm_training", arithmetic=True)
def batch_norm_training(op: hlo.BatchNormTraining, x: Array, scale: Array, offset: Array) -> Any:
    axes = tuple(other_axes(x.ndim, [op.feature_index]))
    mean, variance = wide(x).mean(axes), wide(x).var(axes)
    return [batch_norm_inference(op, x, scale, offset, mean, variance), mean, variance]


@means("batch_norm_grad", arithmetic=True)
def batch_norm_grad(op: hlo.BatchNormGrad, x: Array, *operands: Array) -> list[Array]:
    scale, mean, variance = _per_feature(op.feature_index, x, *operands[:3])
    axes, gradient = tuple(other_axes(x.ndim, [op.feature_index])), wide(operands[3])
    deviation = np.sqrt(variance + op.epsilon)
    normalised = (wide(x) - mean) / deviation
    drift = gradient.mean(axes, keepdims=True)
    stretch = (gradient * normalised).mean(axes, keepdims=True)
    of_operand = scale / deviation * (gradient - drift - normalised * stretch)
    return [of_operand, (gradient * normalised).sum(axes), gradient.sum(axes)]
