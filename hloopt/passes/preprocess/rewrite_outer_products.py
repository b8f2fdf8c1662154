# /// pass
# summary = "Rewrite a dot that sums one term as a multiplication, which can be fused."
# stage = "preprocess"
# ///

from math import prod

from hloopt.core import attributes, types
from hloopt.core.nodes import Value
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder


def run(module: Module) -> bool:
    dots = [op for op in module.find(hlo.DotGeneral) if _is_outer(op)]
    for op in dots:
        b, numbers, type_ = Builder.before(op), op.numbers, op.result.type
        batch, rows = len(numbers.lhs_batching_dimensions), len(op.lhs_free_dimensions)
        left = _spread(
            b, op, op.lhs, numbers.lhs_batching_dimensions, op.lhs_free_dimensions, batch
        )
        right = _spread(
            b, op, op.rhs, numbers.rhs_batching_dimensions, op.rhs_free_dimensions, batch + rows
        )
        # The sum starts from +0, which turns a product of -0 into +0.
        zero = b(hlo.Constant, value=attributes.dense(0, type_))
        op.replace([b(hlo.Add, b(hlo.Multiply, left, right), zero)])
    return bool(dots)


def _is_outer(op: hlo.DotGeneral) -> bool:
    values = (*op.args, op.result)
    if op.algorithm is not None:
        return False
    if not all(types.is_static(v.type) and v.element is op.result.element for v in values):
        return False
    terms = prod(op.lhs.shape[dim] for dim in op.numbers.lhs_contracting_dimensions)
    return terms == 1 and op.result.element in (types.f32, types.f64) and not op.attributes


def _spread(
    b: Builder,
    op: hlo.DotGeneral,
    value: Value,
    batch: tuple[int, ...],
    free: tuple[int, ...],
    first: int,
) -> Value:
    """An operand in the result's shape, with its free dimensions from `first` on."""
    places = {dim: i for i, dim in enumerate(batch)} | {
        dim: first + i for i, dim in enumerate(free)
    }
    kept = sorted(places)
    if len(kept) < value.rank:
        value = b(
            hlo.Reshape, value, to=types.tensor([value.shape[d] for d in kept], value.element)
        )
    dims = [places[dim] for dim in kept]
    return b(hlo.BroadcastInDim, value, to=op.result.type, broadcast_dimensions=dims)
