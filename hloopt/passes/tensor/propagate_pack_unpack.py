# /// pass
# summary = "Move each unpack down past elementwise ops and pads, so that a chain of layers stays packed."
# aliases = ["propagate-pack-and-unpack"]
# stage = "tensor"
# accepts = "tensor"
# acts-on = ["linalg.unpack"]
# ///
"""Where it meets a pack, --simplify-pack removes both."""

from hloopt.analysis.strides import is_regular
from hloopt.core.affine import Map
from hloopt.core.nodes import Op, Value
from hloopt.dialects import linalg, tensor
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.emit.structured import empty
from hloopt.passes.tensor.layouts import Layout


def run(module: Module) -> bool:
    changed = False
    for op in module.descendants():
        if isinstance(op, linalg.Structured):
            changed |= _through_elementwise(op)
        elif isinstance(op, tensor.Pad):
            changed |= _through_pad(op)
    return changed


def _unpacked(value: Value) -> Layout | None:
    """Padding is left out: arithmetic on it could trap."""
    layout = Layout.of(value.made_by(linalg.Unpack))
    return layout if layout and not layout.pads(value.shape) else None


def _finish(b: Builder, op: Op, layout: Layout, packed: list[Value]) -> bool:
    unpacks = dict.fromkeys(value.op for value in op.args if isinstance(value.op, linalg.Unpack))
    op.replace([layout.unpack(b, new, old.shape) for new, old in zip(packed, op.results)])
    for unpack in unpacks:
        if not unpack.result.used:
            unpack.remove()
    return True


def _through_elementwise(op: linalg.Structured) -> bool:
    maps, whole = op.indexing_maps, Map.identity(len(op.iterator_types))
    if not op.results or not all(map(is_regular, op.args)) or op.find(linalg.Index):
        return False
    indices = [[expr.dim for expr in one.results] for one in maps]
    if any(None in loops or len({*loops}) < len(loops) for loops in indices):
        return False
    read = [value for value, one, x in zip(op.args, maps, op.block.args) if one == whole and x.used]
    layout = next(filter(None, map(_unpacked, read)), None)
    if layout is None or any(one != whole for one in maps[len(op.inputs) :]):
        return False
    b, count = Builder.before(op), whole.dims + len(layout.tiles)
    operands, new_maps = [], []
    for value, loops, scalar in zip(op.args, indices, op.block.args):
        tiled = [i for i, loop in enumerate(layout.positions) if loop in loops]
        outer = [loop for loop in layout.order if loop in loops]
        own = Layout(
            tuple(loops.index(layout.positions[i]) for i in tiled),
            tuple(layout.tiles[i] for i in tiled),
            tuple(map(loops.index, outer)),
        )
        inner = [whole.dims + i for i in tiled]
        if not tiled:
            outer = [loop for loop in loops if loop is not None]
        elif not scalar.used:
            value = empty(b, own.shape(value.shape), value.element)
        elif value.op and _unpacked(value) == own:
            value = value.op.args[0]
        else:
            value = own.pack(b, value)
        operands.append(value)
        new_maps.append(Map.picking(count, [*map(layout.order.index, outer), *inner]))
    inputs, outputs = operands[: len(op.inputs)], operands[len(op.inputs) :]
    new = linalg.Generic.of(inputs, outputs, new_maps, ["parallel"] * count, *op.body.take_blocks())
    return _finish(b, op, layout, [*b.add(new).results])


def _through_pad(op: tensor.Pad) -> bool:
    """A constant border on dimensions that are not tiled."""
    layout, (filler,) = _unpacked(op.source), op.block.last.args
    if layout is None or op.source.op is None or len(op.args) > 1 or not is_regular(op.result):
        return False
    if filler.home is op.block or any(
        op.static_low[d] or op.static_high[d] for d in layout.positions
    ):
        return False
    b = Builder.before(op)
    low, high = (
        [*(side[dim] for dim in layout.order), *[0] * len(layout.tiles)]
        for side in (op.static_low, op.static_high)
    )
    return _finish(
        b, op, layout, [b.add(tensor.Pad.of(op.source.op.args[0], low, high, filler)).result]
    )
