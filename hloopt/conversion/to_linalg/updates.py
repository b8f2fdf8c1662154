"""The ops that write into part of a tensor."""

from collections.abc import Sequence
from math import prod

from hloopt.conversion.to_linalg.elements import start_index
from hloopt.conversion.to_linalg.encodings import encoding_of
from hloopt.conversion.to_linalg.generics import Output, Work, loop_nest
from hloopt.conversion.to_linalg.nest_builder import NestBuilder, Point, Tensors, Terms
from hloopt.conversion.to_linalg.reductions import converted
from hloopt.conversion.to_linalg.scalars import convert
from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.core.types import Shape
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects import tensor
from hloopt.emit import Index, Term
from hloopt.emit.structured import empty


def _update(
    tensors: Tensors,
    like: Sequence[Value],
    wholes: Sequence[Value],
    offsets: Sequence[Index],
    shape: Shape,
    work: Work,
) -> list[Value]:
    """Run a nest on a window of each tensor. The bufferizer knows this pattern to be in place."""
    b = tensors.b
    if not prod(shape):
        return list(wholes)
    parts = [b.add(tensor.ExtractSlice.of(whole, offsets, shape)).result for whole in wholes]
    outputs = [Output(value.element, range(len(shape)), part) for value, part in zip(like, parts)]
    news = loop_nest(tensors, shape, outputs, work)
    return [
        b.add(tensor.InsertSlice.of(*pair, offsets, shape)).result for pair in zip(news, wholes)
    ]


def _copy_of(value: Value) -> Work:
    return lambda k, point, _: [k.element(value, point)]


def lower_concatenate(tensors: Tensors, op: hlo.Concatenate) -> list[Value]:
    whole = [empty(tensors.b, op.result.shape, encoding_of(op.result.element).storage)]
    offsets = [0] * op.result.rank
    for piece in op.inputs:
        whole = _update(tensors, [piece], whole, list(offsets), piece.shape, _copy_of(piece))
        offsets[op.dimension] += piece.shape[op.dimension]
    return whole


def lower_dynamic_update_slice(tensors: Tensors, op: hlo.DynamicUpdateSlice) -> list[Value]:
    k, news = NestBuilder(tensors), op.new_values
    room = [whole - part for whole, part in zip(op.operand.shape, news.shape)]
    starts = [k.clamped(k.element(start, ()), most) for start, most in zip(op.start_indices, room)]
    offsets = [k.index(start) if start.terms else 0 for start in starts]
    return _update(
        tensors, [news], [tensors.tensor(op.operand)], offsets, news.shape, _copy_of(news)
    )


def lower_scatter(tensors: Tensors, op: hlo.Scatter) -> list[Value]:
    """Loops go through the windows in order, and a nest updates each. A window that sticks out
    is moved inside, and then only its overlap with where it was is updated."""
    b, numbers, shape = tensors.b, op.scatter_dimension_numbers, op.result.shape
    pairs = zip(op.inputs, op.results)
    wholes = [converted(tensors, tensors.tensor(x), x.element, y.element) for x, y in pairs]
    domain, vector_dim = op.updates[0].shape, numbers.index_vector_dim
    if not prod(shape) * prod(domain):
        return wholes
    skipped = (*numbers.inserted_window_dims, *numbers.input_batching_dims)
    spans = dict(
        zip(numbers.update_window_dims, [d for d in range(len(shape)) if d not in skipped])
    )
    looped = [dim for dim in range(len(domain)) if dim not in spans]
    extents = {dim: domain[own] for own, dim in spans.items()}
    window = tuple(extents.get(dim, 1) for dim in range(len(shape)))
    for value in (op.scatter_indices, *op.updates):
        tensors.tensor(value)
    with b.loops([domain[dim] for dim in looped], wholes) as nest:
        outer, batch = NestBuilder(tensors), nest.indices
        offsets: list[Index] = [0] * len(shape)
        for dim, at in zip(numbers.input_batching_dims, numbers.scatter_indices_batching_dims):
            offsets[dim] = batch[at - (at > vector_dim)]
        moved: dict[int, Value] = {}
        for position, dim in enumerate(numbers.scatter_dims_to_operand_dims):
            point = [*map(outer.symbol, batch)]
            start = start_index(outer, op.scatter_indices, point, vector_dim, position)
            start = start.to(types.i64).min(shape[dim]).as_unsigned(False).to(types.index)
            inside = start.max(0).min(shape[dim] - window[dim])
            offsets[dim], moved[dim] = inside.value, (inside - start.max(-window[dim])).value

        def work(k: NestBuilder, point: Point, current: Terms) -> list[Term]:
            own = [at + k.symbol(moved.get(dim, 0)) for dim, at in enumerate(point)]
            index = dict(zip(looped, map(k.symbol, batch))) | {u: own[d] for u, d in spans.items()}
            olds, place = current(), [index[dim] for dim in range(len(domain))]

            def updated() -> list[Term]:
                sources = zip(op.updates, op.results)
                news = [convert(k.element(u, place), u.element, r.element) for u, r in sources]
                return k.call(op.update_computation, [*olds, *news])

            return k.where([(own[dim], window[dim]) for dim in moved], updated, lambda: olds)

        nest.carried = _update(tensors, op.results, nest.carried, offsets, window, work)
    return nest.carried
