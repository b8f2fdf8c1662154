"""`HloBuilder` in a rule's draft.

A draft is judged by its cost, so it must be as simple as other rules would make it. An op on
constants is folded, and a view or a slice of another is merged with it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

from hloopt import rewrite
from hloopt.analysis.windows import Span, Window, long_axes, piece_starts, surviving_axes
from hloopt.core import attributes, types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.emit.hlo_builder import HloBuilder
from hloopt.rewrite import constant_of
from hloopt.rules.stablehlo._folding import fold
from hloopt.rules.stablehlo._patterns import is_splat, same, size_of, source, varying_axes, view_of


class Builder(rewrite.Builder, HloBuilder):
    add = rewrite.Builder.draft

    def emit(self, op: Op) -> Value:
        self.draft(op)
        known = op.args and all(constant_of(value) is not None for value in op.args)
        folded = fold(op, self.context) if known else None
        return self.constant(folded[0]) if folded else op.result

    def make(self, kind: type[Op], *operands: Any, **properties: Any) -> Value:
        return self.emit(kind.build(*operands, **properties))

    # Elementwise

    def again(self, op: Op, *operands: Value) -> Value:
        """The same elementwise op on operands of another shape."""
        shape = max((value.shape for value in operands), key=len)
        return self.emit(op.copy_with(operands, [types.tensor(shape, op.result.element)]))

    def each(self, op: Op, change: Callable[[Value], Value]) -> Value:
        """The same elementwise op on changed operands. One that stands for all elements stays."""
        changed = {v: change(v) for v in dict.fromkeys(op.args) if v.rank == op.result.rank}
        return self.again(op, *[changed.get(value, value) for value in op.args])

    def shrink(self, x: Value, axes: Sequence[int]) -> Value:
        """A value without the other axes, along which it must not vary."""
        shape = [x.shape[axis] for axis in axes]
        if len(axes) == x.rank:
            return x
        if iota := source(x, hlo.Iota):
            return self.iota(shape, axes.index(iota.iota_dimension), x.element)
        if is_splat(x):
            return self._splat_as(x, shape)
        if view := view_of(x):
            return self.view(view.source, shape, {a: axes.index(b) for a, b in view.axes.items()})
        return self.reshape(x, shape)

    def sparingly(self, compute: Callable[..., Value], *operands: Value) -> Value:
        """An elementwise function of repetitive values, computed once for each distinct place."""
        axes = sorted(set().union(*map(varying_axes, operands)))
        small = {value: self.shrink(value, axes) for value in dict.fromkeys(operands)}
        return self.broadcast(compute(*map(small.get, operands)), operands[0].shape, axes)

    # Shapes

    def _splat_as(self, x: Value, shape: Sequence[int]) -> Value:
        splat = constant_of(x)
        assert isinstance(splat, attributes.Dense)
        return self.constant(attributes.dense_from_bytes(splat.raw, types.tensor(shape, x.element)))

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        shape = tuple(shape)
        if x.shape != shape and (inner := source(x, hlo.Reshape)):
            x = inner.operand
        if x.shape == shape:
            return x
        if type(x.op) is hlo.BroadcastInDim and (view := view_of(x)):
            places = surviving_axes(x.shape, shape)
            if size_of(view.source) < size_of(x) and places.keys() >= set(view.axes.values()):
                return self.view(view.source, shape, {a: places[b] for a, b in view.axes.items()})
        return super().reshape(x, shape)

    def broadcast(self, x: Value, shape: Sequence[int], places: Sequence[int] = ()) -> Value:
        return self.view(x, shape, {axis: places[axis] for axis in long_axes(x.shape)})

    def transpose(self, x: Value, order: Sequence[int]) -> Value:
        shape = [x.shape[axis] for axis in order]
        return self.view(x, shape, {axis: order.index(axis) for axis in long_axes(x.shape)})

    def view(self, x: Value, shape: Sequence[int], axes: dict[int, int]) -> Value:
        """Put each long axis of `x` at a place in `shape`, and repeat it along the others."""
        if is_splat(x):
            return self._splat_as(x, shape)
        if inner := view_of(x):
            through = {a: axes[b] for a, b in inner.axes.items()}
            if merged := self._one_op_view(inner.source, shape, through):
                return merged
        if direct := self._one_op_view(x, shape, axes):
            return direct
        long = long_axes(x.shape)
        x, places = self.reshape(x, [x.shape[axis] for axis in long]), [axes[a] for a in long]
        if prod(shape) > size_of(x):
            return super().broadcast(x, shape, places)
        order = sorted(range(x.rank), key=places.__getitem__)
        return self.reshape(super().transpose(x, order), shape)

    def _one_op_view(self, x: Value, shape: Sequence[int], axes: dict[int, int]) -> Value | None:
        grows, targets = prod(shape) > size_of(x), [axes[axis] for axis in sorted(axes)]
        if not grows and targets == sorted(targets):
            return self.reshape(x, shape)
        if x.rank > len(shape) or (not grows and x.rank < len(shape)):
            return None
        free, places = [axis for axis in range(len(shape)) if axis not in targets], [-1]
        for axis in range(x.rank):  # An axis of size one keeps its turn where there is room.
            place = axes.get(axis)
            if place is None:
                free.remove(place := next((a for a in free if a > places[-1]), free[0]))
            places.append(place)
        if grows:
            return super().broadcast(x, shape, places[1:])
        return super().transpose(x, [places.index(a) - 1 for a in range(x.rank)])

    # Windows

    def slice(self, x: Value, window: Window) -> Value:
        if window.shape != x.shape and (inner := source(x, hlo.Slice)):
            x, window = inner.operand, Window.of_slice(inner).take(window)
        return super().slice(x, window)

    def slice_pieces(self, op: hlo.Concatenate, window: Window) -> Value:
        """A slice of a concatenation, made from its pieces."""
        axis, starts = op.dimension, piece_starts(op.form, op.dimension)
        first = bisect_right(starts, window[axis].start) - 1
        last = bisect_left(starts, window[axis].stop) - 1
        is_solid = window[axis].step == 1 and window.partial_axes(op.result.shape) == [axis]
        pieces = []
        for at, piece in enumerate(op.args[first : last + 1], first):
            if is_solid and first < at < last:
                pieces.append(piece)
            elif not (part := Window.of_piece(op, at).shared_with(window)).is_empty:
                pieces.append(self.slice(piece, part))
        return self.concat(pieces, axis)

    def joined(self, pieces: Sequence[Value], axis: int) -> list[Value]:
        """Fewer pieces for the same concatenation: adjacent slices, and equal splats, merge."""
        fewer = [pieces[0]]
        for piece in pieces[1:]:
            if both := self._join(fewer[-1], piece, axis):
                fewer[-1] = both
            else:
                fewer.append(piece)
        return fewer

    def _join(self, first: Value, second: Value, axis: int) -> Value | None:
        sizes = first.shape[axis], second.shape[axis]
        if is_splat(first) and is_splat(second):
            if not same(self.shrink(first, ()), self.shrink(second, ())):
                return None
            return self._splat_as(
                first, (*first.shape[:axis], sum(sizes), *first.shape[axis + 1 :])
            )
        left, right = source(first, hlo.Slice), source(second, hlo.Slice)
        if not left or not right or left.operand is not right.operand:
            return None
        window = Window.of_slice(left)
        span = window[axis]._replace(size=sum(sizes))
        if window.along(axis, span.take(Span(*sizes))) != Window.of_slice(right):
            return None
        return self.slice(left.operand, window.along(axis, span))


rule = partial(rewrite.rule, builder=Builder)
