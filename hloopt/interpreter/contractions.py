"""Dots and convolutions. They accumulate from +0 in the result's type, or at least float32;
long sums in 64 bits."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from hloopt.analysis.contraction import DEEPEST
from hloopt.core.nodes import Op
from hloopt.core.numbers import dtype_of
from hloopt.core.types import Type
from hloopt.dialects import stablehlo as hlo
from hloopt.interpreter import arrays
from hloopt.interpreter.arrays import Array
from hloopt.interpreter.elementwise import with_fewer_bits
from hloopt.interpreter.precision import JUST_BELOW_ONE, TF32, TF32_BITS, dot_plan
from hloopt.interpreter.quantized import expressed_type
from hloopt.interpreter.table import means


def factors(op: Op, *operands: Array) -> list[Array]:
    """The operands in the type of the accumulator."""
    dtype = arrays.native(np.zeros((), dtype_of(expressed_type(op.result.type)))).dtype
    return [arrays.convert(x, dtype) for x in operands]


def _for_depth(depth: int, *operands: Array) -> list[Array]:
    """BLAS may add all the terms of a sum in a row."""
    is_long = depth > DEEPEST and operands[0].dtype.kind in "fc"
    return [arrays.wide(x) if is_long else x for x in operands]


def contract(
    lhs: Array, rhs: Array, batching: Sequence[Sequence[int]], summed: Sequence[Sequence[int]]
) -> Array:
    """The result's axes are the batching ones, then the free ones of `lhs` and of `rhs`."""

    def matrices(x: Array, batch: Sequence[int], inner: Sequence[int]) -> tuple[Array, list[int]]:
        free = arrays.other_axes(x.ndim, batch, inner)
        sizes = [[x.shape[axis] for axis in group] for group in (batch, free, inner)]
        return x.transpose([*batch, *free, *inner]).reshape(*map(prod, sizes)), sizes[1]

    (left, rows), (right, columns) = map(matrices, (lhs, rhs), batching, summed)
    dtype, (left, right) = left.dtype, _for_depth(left.shape[-1], left, right)
    product: Array = (left @ right.mT + np.zeros((), left.dtype)).astype(dtype, copy=False)
    return product.reshape([lhs.shape[axis] for axis in batching[0]] + rows + columns)


@means("dot_general", "dot", arithmetic=True)
def dot_general(op: hlo.DotGeneral | hlo.Dot, *operands: Array) -> Array:
    if isinstance(op, hlo.DotGeneral) and op.algorithm is not None:
        return _by_algorithm(op, *operands)
    lhs, rhs = factors(op, *operands)
    return contract(lhs, rhs, batching=op.numbers[:2], summed=op.numbers[2:])


def _by_algorithm(op: hlo.DotGeneral, *operands: Array) -> Array:
    plan = dot_plan(op)
    left, right = (
        _components(x, precision, count, dtype_of(plan.working))
        for x, precision, count in zip(operands, plan.precisions, plan.counts)
    )
    *small, total = (
        contract(left[i], right[j], op.numbers[:2], op.numbers[2:]) for i, j in plan.products
    )
    rest = sum(small, np.zeros_like(total))
    total = np.asarray(total + np.where(np.isfinite(rest), rest, 0))
    dtype = dtype_of(plan.accumulation)
    return total.astype(np.result_type(dtype, np.complex64) if total.dtype.kind == "c" else dtype)


def _components(x: Array, precision: Type, count: int, working: arrays.DType) -> list[Array]:
    """Numbers of a precision that add up to `x`, as nearly as so many can."""
    if x.dtype.kind == "c":
        parts = [_components(part, precision, count, working) for part in (x.real, x.imag)]
        return list(map(arrays.complex_from, *parts))

    def rounded(y: Array) -> Array:
        if precision is TF32:
            y = y if y.dtype == np.float64 else y.astype(np.float32)
            return np.asarray(with_fewer_bits(y, **TF32_BITS), np.float32).astype(working)
        return arrays.convert(np.asarray(y), dtype_of(precision)).astype(working)

    found, x = [rounded(x)], arrays.native(x)
    if count > 1:
        found = [np.where(np.isfinite(found[0]), found[0], rounded(x * JUST_BELOW_ONE))]
    while len(found) < count:
        found.append(rounded(x := x - found[-1]))
    return found


@means("einsum", "unary_einsum", arithmetic=True)
def einsum(op: hlo.Einsum, *operands: Array) -> Any:
    return np.einsum(op.einsum_config, *factors(op, *operands), optimize=True)


@means("convolution", "dynamic_conv", arithmetic=True)
def convolution(op: hlo.Convolution, lhs: Array, rhs: Array, amounts: Array | None = None) -> Array:
    n = op.dimension_numbers
    depth = rhs.size // max(1, rhs.shape[n.kernel_output_feature_dimension])
    lhs, rhs = _for_depth(depth, *factors(op, lhs, rhs))
    image = lhs.transpose(
        *n.input_spatial_dimensions, n.input_batch_dimension, n.input_feature_dimension
    )
    kernel = rhs.transpose(
        *n.kernel_spatial_dimensions,
        n.kernel_input_feature_dimension,
        n.kernel_output_feature_dimension,
    )
    window = op.window._replace(sizes=kernel.shape[:-2])
    if amounts is not None:
        window = window._replace(padding=amounts.tolist())
    kernel = np.flip(kernel, tuple(np.flatnonzero(window.reversal)))

    # Give both an axis of groups, before the two that matmul works on.
    *extent, batch, _ = image.shape
    features, outputs = kernel.shape[-2:]
    groups, batch = op.feature_group_count * op.batch_group_count, batch // op.batch_group_count
    if op.batch_group_count > 1:
        image = image.reshape(*extent, groups, batch, features)
    else:
        image = image.reshape(*extent, batch, groups, features).swapaxes(-2, -3)
    kernel = kernel.reshape(*window.sizes, features, groups, outputs // groups).swapaxes(-2, -3)

    counts = window.positions(image.shape)
    total = np.zeros((groups, prod(counts) * batch, outputs // groups), lhs.dtype)
    for place, pixels in zip(np.ndindex(*window.sizes), arrays.slide(image, 0, window)):
        total += np.moveaxis(pixels, -3, 0).reshape(*total.shape[:2], features) @ kernel[place]
    layout = [*n.output_spatial_dimensions, n.output_batch_dimension, n.output_feature_dimension]
    return total.swapaxes(0, 1).reshape(*counts, batch, outputs).transpose(np.argsort(layout))
