# /// pass
# summary = "Rewrite a dot that sums one term as a multiplication, which can be fused."
# stage = "preprocess"
# acts-on = ["stablehlo.dot_general"]
# ///

from math import prod

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.emit.hlo_builder import HloInserter


def run(module: Module) -> bool:
    dots = [op for op in module.find(hlo.DotGeneral) if _is_outer(op)]
    for op in dots:
        b, numbers, type_ = HloInserter(op), op.numbers, op.result.type
        batch, rows = len(numbers.lhs_batching_dimensions), len(op.lhs_free_dimensions)
        left = _spread(
            b, op, op.lhs, numbers.lhs_batching_dimensions, op.lhs_free_dimensions, batch
        )
        right = _spread(
            b, op, op.rhs, numbers.rhs_batching_dimensions, op.rhs_free_dimensions, batch + rows
        )
        # The sum starts from +0, which turns a product of -0 into +0.
        zero = b.full(0, type_)
        op.replace([b.make(hlo.Add, b.make(hlo.Multiply, left, right), zero)])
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
    b: HloInserter,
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
    value = b.reshape(value, [value.shape[dim] for dim in kept])
    return b.broadcast(value, op.result.shape, [places[dim] for dim in kept])
