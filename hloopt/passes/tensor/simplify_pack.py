# /// pass
# summary = "Remove packs and unpacks that undo each other, move nothing, or copy only a fill."
# stage = "tensor"
# accepts = "tensor"
# acts-on = ["linalg.pack", "linalg.unpack"]
# ///

from hloopt.core.nodes import Value
from hloopt.dialects import linalg, tensor
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.emit.structured import empty, filled, reshaped
from hloopt.passes.tensor.layouts import Layout


def run(module: Module) -> bool:
    changed = False
    for op in module.find(linalg.Relayout):
        if (layout := Layout.of(op)) and (value := _simpler(op, layout)) is not None:
            op.replace([value])
            changed = True
    return changed


def _simpler(op: linalg.Relayout, layout: Layout) -> Value | None:
    b, before, packs = Builder.before(op), op.source.op, isinstance(op, linalg.Pack)
    plain = op.source.shape if packs else op.dest.shape
    if not packs or not layout.pads(plain):  # Padding is not among the source's elements.
        undoes = isinstance(before, linalg.Unpack if packs else linalg.Pack)
        if (
            before
            and undoes
            and Layout.of(before) == layout
            and before.args[0].type is op.result.type
        ):
            return before.args[0]
        if isinstance(before, tensor.Empty):
            return empty(b, op.result.shape, op.result.element)
        if isinstance(before, linalg.Fill) and before.fits_syntax():
            return filled(b, empty(b, op.result.shape, op.result.element), before.inputs[0])
    if not layout.pads(plain) and 0 not in plain and _keeps_order(layout, layout.shape(plain)):
        return reshaped(b, op.source, op.result.shape)
    return None


def _keeps_order(layout: Layout, packed: tuple[int, ...]) -> bool:
    """Whether the packed elements lie as the plain ones do."""
    parts = [(dim, "outer") for dim in layout.order] + [(dim, "tile") for dim in layout.positions]
    telling = [part for part, size in zip(parts, packed) if size != 1]
    return telling == sorted(telling)
