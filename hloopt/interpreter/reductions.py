"""Ops that apply a region to elements: reductions, sort and map."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce as fold
from itertools import chain
from math import prod
from typing import Any

import numpy as np

from hloopt.analysis.running_reductions import (
    ReducerKind,
    RunningAxis,
    has_small_window,
    own_combiner,
    reducer_kind,
    running_axes,
)
from hloopt.core import types
from hloopt.dialects import stablehlo as hlo
from hloopt.interpreter import arrays
from hloopt.interpreter.arrays import Array, native, wide
from hloopt.interpreter.indexing import accumulate_at
from hloopt.interpreter.machine import Closure
from hloopt.interpreter.table import means

_WIDENED: dict[Any, np.ufunc] = {hlo.Add: np.add, hlo.Multiply: np.multiply}
_FUNCTIONS: dict[ReducerKind | None, np.ufunc] = {
    ReducerKind.SUM: np.add,
    ReducerKind.PRODUCT: np.multiply,
    ReducerKind.LOG_SUM_EXP: np.logaddexp,
}


@means("reduce")
def reduce(op: hlo.Reduce, body: Closure, *operands: Array) -> Any:
    """A fold from the left. Float sums and products are in 64 bits; exact ops go in pairs."""
    count = len(op.results)
    inputs, initial = body.promoted(operands[:count]), body.promoted(operands[count:])
    reduced, kept = sorted(op.dimensions), arrays.other_axes(inputs[0].ndim, op.dimensions)
    length = prod(inputs[0].shape[axis] for axis in reduced)
    shape = [inputs[0].shape[axis] for axis in kept]
    rows = [x.transpose(reduced + kept).reshape(length, *shape) for x in inputs]
    combiner = op.combiner if types.kind_of(op.result.type) else None
    if combiner in _WIDENED and arrays.kind_of(rows[0].dtype) in "fc":
        start = wide(initial[0])
        if rows[0].dtype != start.dtype:
            return _WIDENED[combiner].reduce(native(rows[0]), 0, start.dtype, initial=start)
    if function := _float_function(op, rows[0]):
        return _in_halves(function, wide(rows[0]), wide(initial[0]))
    sums = {at: _in_halves(f, wide(rows[at]), wide(initial[at])) for at, f in _own_sums(op, rows)}
    if len(sums) == count:
        return list(sums.values())
    while combiner and issubclass(combiner, hlo.Associative) and length > 1:
        half, odd = divmod(length, 2)
        [x] = rows
        [pairs] = body.each(x[0 : 2 * half : 2], x[1::2])
        rows, length = [np.concatenate([pairs, x[-1:]]) if odd else pairs], half + odd
    totals = [np.broadcast_to(start, shape) for start in initial]
    for index in range(length):
        totals = body.each(*totals, *[x[index, ...] for x in rows])
    return [sums.get(at, total) for at, total in enumerate(totals)]


def _float_function(op: hlo.Reduce | hlo.ReduceWindow, x: Array) -> np.ufunc | None:
    is_float = arrays.kind_of(x.dtype) in "fc" and types.kind_of(op.results[0].type)
    return _FUNCTIONS.get(reducer_kind(op)) if is_float else None


def _own_sums(op: hlo.Reduce | hlo.ReduceWindow, inputs: list[Array]) -> list[tuple[int, np.ufunc]]:
    """The results that are plain sums or products of floats, whatever the others are."""
    floats = [at for at in range(len(inputs)) if types.is_float(op.results[at].type)]
    return [(at, _WIDENED[kind]) for at in floats if (kind := own_combiner(op, at)) in _WIDENED]


def _in_halves(function: np.ufunc, rows: Array, start: Array) -> Array:
    while (length := len(rows)) > 1:
        pairs = function(rows[: length - 1 : 2], rows[1::2])
        rows = np.concatenate([pairs, rows[-1:]]) if length % 2 else pairs
    return np.asarray(function.reduce(rows, 0, initial=start))


@means("reduce_window")
def reduce_window(op: hlo.ReduceWindow, body: Closure, *operands: Array) -> list[Array]:
    count = len(op.results)
    inputs, initial = body.promoted(operands[:count]), body.promoted(operands[count:])
    in_order = has_small_window(op)
    function = None if in_order else _float_function(op, inputs[0])
    if not in_order and (axes := running_axes(op)):
        if function:
            return _running(lambda x, y: [function(x, y)], axes, wide(inputs[0]), wide(initial[0]))
        return _running(body.each, axes, *inputs, *initial)
    totals = [np.broadcast_to(start, op.window.positions(inputs[0].shape)) for start in initial]

    def widely(function: np.ufunc, at: int) -> Array:
        terms = arrays.slide(wide(inputs[at]), wide(initial[at]), op.window)
        return _in_pairs(function, chain([wide(totals[at])], terms))

    if function:
        return [widely(function, 0)]
    sums = {at: widely(own, at) for at, own in _own_sums(op, inputs) if not in_order}
    if len(sums) == count:
        return list(sums.values())
    for elements in zip(*[arrays.slide(x, fill, op.window) for x, fill in zip(inputs, initial)]):
        totals = body.each(*totals, *elements)
    return [sums.get(at, total) for at, total in enumerate(totals)]


def _running(
    combine: Callable[..., list[Array]], axes: list[RunningAxis], *operands: Array
) -> list[Array]:
    """Each round doubles the number of elements that a total holds."""
    count = len(operands) // 2
    starts = [np.broadcast_to(start, operands[0].shape) for start in operands[count:]]
    totals = [np.array(x) for x in combine(*starts, *operands[:count])]
    for dim, backwards in axes:
        lines = [np.moveaxis(x, dim, 0)[:: -1 if backwards else 1] for x in totals]
        for doublings in range((len(lines[0]) - 1).bit_length()):
            reach = 1 << doublings
            merged = combine(*[x[:-reach] for x in lines], *[x[reach:] for x in lines])
            for line, values in zip(lines, merged):
                line[reach:] = values
    return totals


def _in_pairs(function: np.ufunc, terms: Iterable[Array]) -> Array:
    """A balanced tree over the terms, which holds only one partial result for each level."""
    partials: list[Array] = []
    for count, term in enumerate(terms, 1):
        partials.append(term)
        for _ in range((count & -count).bit_length() - 1):
            partials[-2:] = [function(*partials[-2:])]
    return fold(function, partials)


@means("select_and_scatter")
def select_and_scatter(
    op: hlo.SelectAndScatter, keep: Closure, combine: Closure, x: Array, source: Array, fill: Array
) -> list[Array]:
    """A position of -1 is padding, which is never selected."""
    positions = arrays.slide(np.arange(x.size).reshape(x.shape), -1, op.window)
    best, chosen = np.zeros(source.shape, x.dtype), np.full(source.shape, -1)
    for value, position in zip(arrays.slide(x, 0, op.window), positions):
        take = (position >= 0) & ((chosen < 0) | ~keep.each(best, value)[0])
        best, chosen = np.where(take, value, best), np.where(take, position, chosen)
    background = np.broadcast_to(fill, x.shape)
    return accumulate_at(combine, [background], chosen[chosen >= 0], [source[chosen >= 0]])


@means("map")
def map_(op: hlo.Map, body: Closure, *inputs: Array) -> list[Array]:
    return body.each(*inputs)


@means("sort")
def sort(op: hlo.Sort, less: Closure, *inputs: Array) -> list[Array]:
    """Always stable. A network gives a permutation even if the comparator is no order."""
    lines = [np.moveaxis(x, op.dimension, 0).copy() for x in inputs]
    ranks = np.indices(lines[0].shape)[0]
    for i, j in _sorting_network(len(ranks)):
        [before] = less.each(*[side for x in lines for side in (x[i], x[j])])
        [after] = less.each(*[side for x in lines for side in (x[j], x[i])])
        swap = np.where(before == after, ranks[j] < ranks[i], after)
        for x in (*lines, ranks):
            x[i], x[j] = np.where(swap, x[j], x[i]), np.where(swap, x[i], x[j])
    return [np.moveaxis(x, 0, op.dimension) for x in lines]


def _sorting_network(length: int) -> Iterator[tuple[Array, Array]]:
    """The disjoint pairs that each stage of Batcher's odd-even merge sort puts in order."""
    low = np.arange(length)
    for level in range((length - 1).bit_length()):
        run = 1 << level
        for distance in (run >> halvings for halvings in range(level + 1)):
            high = low + distance
            same_merge = (high < length) & (low // (2 * run) == high // (2 * run))
            paired = same_merge & (low // distance % 2 == (distance != run))
            yield low[paired], high[paired]
