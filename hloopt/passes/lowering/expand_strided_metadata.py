# /// pass
# summary = "Rewrite subviews and reshapes of memrefs as reinterpret_cast, with their arithmetic spelt out."
# stage = "lowering"
# accepts = "buffer"
# options.static = { default = true, help = "Also rewrite views whose sizes and strides are all static." }
# acts-on = ["memref.subview", "memref.expand_shape", "memref.collapse_shape"]
# ///
"""Once it is ordinary arithmetic, a dynamic stride can be shared by views and leave loops."""

from hloopt.core.nodes import Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import arith, memref
from hloopt.dialects.builtin import Module
from hloopt.dialects.common.layouts import Placement, ViewArithmetic
from hloopt.emit import Builder, Index
from hloopt.emit.shapes import cast

_EXPANDED = (memref.Subview, memref.ExpandShape, memref.CollapseShape)


def run(module: Module, *, static: bool) -> bool:
    ops = [op for op in module.descendants() if isinstance(op, _EXPANDED)]
    ops = [op for op in ops if static or DYNAMIC in op.args[0].shape + op.result.shape]
    for op in ops:
        b = Builder.before(op)
        arithmetic = _on_indices(b)
        base, whole = _described(b, op.args[0])
        offset, sizes, strides = arithmetic.as_typed(arithmetic.viewed(op, whole), op.result.type)
        view = b.add(memref.ReinterpretCast.of(base, offset, sizes, strides)).result
        op.replace([cast(b, view, op.result.type)])
    return bool(ops)


def _described(b: Builder, buffer: Value) -> tuple[Value, Placement[Index]]:
    while isinstance(buffer.op, memref.Cast) and buffer.op.source.made_by(memref.ReinterpretCast):
        buffer = buffer.op.source
    if view := buffer.made_by(memref.ReinterpretCast):
        return view.source, Placement(view.mixed_offsets[0], view.mixed_sizes, view.mixed_strides)
    base, offset, *rest = b.add(memref.ExtractStridedMetadata.build(buffer)).results
    found = Placement[Index](offset, rest[: buffer.rank], rest[buffer.rank :])
    return base, _on_indices(b).as_typed(found, buffer.type)


def _on_indices(b: Builder) -> ViewArithmetic[Index]:
    def times(x: Index, y: Index) -> Index:
        if isinstance(y, int):
            return b.offset([(x, y)])
        return b.offset([(y, x)]) if isinstance(x, int) else b(arith.MulI, x, y)

    return ViewArithmetic(lambda size: size, times, lambda terms: b.offset((x, 1) for x in terms))
