"""Scatter."""

from math import prod

from hloopt.conversion.to_linalg.elements import start_index
from hloopt.conversion.to_linalg.nest_builder import NestBuilder, Point, Tensors, Terms
from hloopt.conversion.to_linalg.reductions import converted
from hloopt.conversion.to_linalg.scalars import convert
from hloopt.conversion.to_linalg.updates import update_window
from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import Index, Term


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

        nest.carried = update_window(tensors, op.results, nest.carried, offsets, window, work)
    return nest.carried
