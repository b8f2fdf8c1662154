# /// pass
# summary = "Transpose an array before a loop that reads it one column at a time."
# stage = "preprocess"
# acts-on = ["stablehlo.while"]
# ///
"""Each element of `x[:, i]` lies in another cache line, while `x.T[i]` is contiguous."""

from hloopt.analysis.cost import elements
from hloopt.analysis.trip_counts import trip_count
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.emit.hlo_builder import HloInserter
from hloopt.schedule.columns import pays_to_transpose

_NEVER_STORED = hlo.BroadcastInDim, hlo.Iota, hlo.Transpose
"""Fusion moves these into the loop."""


def run(module: Module) -> bool:
    changed = False
    for loop in module.find(hlo.While):
        body, copies = loop.body.entry, dict[tuple[Value, int], Value]()
        for op in body.contents():
            if (picked := _one_index(op)) is None:
                continue
            array, (axis, index) = op.args[0], picked
            if array.home is body or index.home is not body or isinstance(array.op, _NEVER_STORED):
                continue
            if not pays_to_transpose(array.shape, axis, trip_count(loop) or 0):
                continue
            if (array, axis) not in copies:
                order = [axis, *hlo.without(range(array.rank), [axis])]
                copies[array, axis] = HloInserter(loop).transpose(array, order)
            b, copy = HloInserter(op), copies[array, axis]
            starts = [start := b.reshape(index, []), *[b.scalar(0, start)] * (array.rank - 1)]
            row = b.make(hlo.DynamicSlice, copy, starts, slice_sizes=(1, *copy.shape[1:]))
            op.replace([b.reshape(row, op.result.shape)])
            changed = True
    return changed


def _one_index(op: Op) -> tuple[int, Value] | None:
    """The axis and the index, if it takes one index of one axis and the whole of the others.
    `vmap` turns such a slice into a gather."""
    if isinstance(op, hlo.DynamicSlice):
        starts = dict(enumerate(op.start_indices))
    elif isinstance(op, hlo.Gather) and elements(op.args[1]) == 1:
        starts = dict.fromkeys(op.dimension_numbers.start_index_map, op.args[1])
    else:
        return None
    is_plain = all(types.kind_of(v.type) and elements(v) for v in (op.operand, op.result))
    if op.attributes or not is_plain:
        return None
    cut = [axis for axis, size in enumerate(op.slice_sizes) if size != op.operand.shape[axis]]
    is_one = len(cut) == 1 and op.slice_sizes[cut[0]] == 1 and cut[0] in starts
    return (cut[0], starts[cut[0]]) if is_one else None
