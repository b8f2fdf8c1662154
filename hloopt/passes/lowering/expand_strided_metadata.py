# /// pass
# summary = "Rewrite subviews and reshapes of memrefs as reinterpret_cast, with their arithmetic spelt out."
# stage = "lowering"
# accepts = "buffer"
# options.static = { default = true, help = "Also rewrite views whose sizes and strides are all static." }
# acts-on = ["memref.subview", "memref.expand_shape", "memref.collapse_shape"]
# ///
"""Once it is ordinary arithmetic, a dynamic stride can be shared by views and leave loops."""

from functools import reduce
from typing import NamedTuple

from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import arith, memref
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder, Index
from hloopt.emit.shapes import cast

_EXPANDED = (memref.Subview, memref.ExpandShape, memref.CollapseShape)


class _Placement(NamedTuple):
    offset: Index
    sizes: list[Index]
    strides: list[Index]


def run(module: Module, *, static: bool) -> bool:
    ops = [op for op in module.descendants() if type(op) in _EXPANDED]
    ops = [op for op in ops if static or DYNAMIC in op.args[0].shape + op.result.shape]
    for op in ops:
        b = Builder.before(op)
        base, whole = _described(b, op.args[0])
        offset, sizes, strides = _as_typed(_viewed(b, op, whole), op.result)
        view = b.add(memref.ReinterpretCast.of(base, offset, sizes, strides)).result
        op.replace([cast(b, view, op.result.type)])
    return bool(ops)


def _described(b: Builder, buffer: Value) -> tuple[Value, _Placement]:
    while isinstance(buffer.op, memref.Cast) and buffer.op.source.made_by(memref.ReinterpretCast):
        buffer = buffer.op.source
    if view := buffer.made_by(memref.ReinterpretCast):
        return view.source, _Placement(
            view.mixed_offsets[0], [*view.mixed_sizes], [*view.mixed_strides]
        )
    base, offset, *rest = b.add(memref.ExtractStridedMetadata.build(buffer)).results
    return base, _as_typed(
        _Placement(offset, [*rest[: buffer.rank]], [*rest[buffer.rank :]]), buffer
    )


def _as_typed(found: _Placement, buffer: Value) -> _Placement:
    """With each number that the type gives in place of what was worked out."""
    strides, offset = types.strides_and_offset(buffer.type)
    pairs = ([offset], [found.offset]), (buffer.shape, found.sizes), (strides, found.strides)
    (start,), *lists = ([y if x == DYNAMIC else x for x, y in zip(*pair)] for pair in pairs)
    return _Placement(start, *lists)


def _viewed(b: Builder, op: Op, whole: _Placement) -> _Placement:
    def times(x: Index, y: Index) -> Index:
        if isinstance(y, int):
            return b.offset([(x, y)])
        return b.offset([(y, x)]) if isinstance(x, int) else b(arith.MulI, x, y)

    def product(factors: list[Index]) -> Index:
        return reduce(times, factors)

    if isinstance(op, memref.Subview):
        steps = [times(at, stride) for at, stride in zip(op.mixed_offsets, whole.strides)]
        kept = [dim for dim in range(op.source.rank) if dim not in op.dropped_dims]
        return _Placement(
            b.offset((term, 1) for term in (whole.offset, *steps)),
            [op.mixed_sizes[dim] for dim in kept],
            [times(op.mixed_strides[dim], whole.strides[dim]) for dim in kept],
        )
    if isinstance(op, memref.ExpandShape):
        sizes = [*op.mixed_output_shape]
        strides = [
            product([stride, *sizes[dim + 1 : group[-1] + 1]])
            for stride, group in zip(whole.strides, op.reassociation)
            for dim in group
        ]
        return _Placement(whole.offset, sizes, strides or [1] * len(sizes))
    assert isinstance(op, memref.CollapseShape)
    inner = [max((d for d in g if op.src.shape[d] != 1), default=g[-1]) for g in op.reassociation]
    merged = [product([whole.sizes[dim] for dim in group]) for group in op.reassociation]
    return _Placement(whole.offset, merged, [whole.strides[dim] for dim in inner])
