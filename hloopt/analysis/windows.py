"""The index arithmetic of slices, pads, concatenations and reshapes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from math import gcd, lcm, prod
from typing import TYPE_CHECKING, NamedTuple

from hloopt.core.nodes import Form
from hloopt.core.types import Shape, shape_of

if TYPE_CHECKING:  # Input that is already linalg should not pay for this import.
    from hloopt.dialects import stablehlo as hlo


class Span(NamedTuple):
    """`size` positions along one axis."""

    start: int
    size: int
    step: int = 1

    @staticmethod
    def of(start: int, size: int, step: int) -> Span:
        """With one spelling for each set of positions."""
        return Span(start if size else 0, size, step if size > 1 else 1)

    @property
    def stop(self) -> int:
        """One past the last position."""
        return self.start + (self.size - 1) * self.step + 1

    def take(self, inner: Span) -> Span:
        """The positions that `inner` picks from among its own."""
        return Span.of(self.start + inner.start * self.step, inner.size, self.step * inner.step)

    def shared_with(self, other: Span) -> Span:
        """Which of its positions, counted from its first, `other` has too."""
        divisor, period = gcd(self.step, other.step), lcm(self.step, other.step)
        distance, rest = divmod(other.start - self.start, divisor)
        if rest or not (self.size and other.size):
            return Span(0, 0)
        steps = distance * pow(self.step // divisor, -1, other.step // divisor)
        low, stop = max(self.start, other.start), min(self.stop, other.stop)
        first = low + (self.start + steps * self.step - low) % period
        size = max(0, (stop - 1 - first) // period + 1)
        return Span.of((first - self.start) // self.step, size, period // self.step)


class Window(tuple[Span, ...]):
    """A span for each axis: what a slice takes, or where a pad puts its operand."""

    @staticmethod
    def whole(shape: Sequence[int]) -> Window:
        return Window(Span(0, size) for size in shape)

    @staticmethod
    def clamped(starts: Sequence[int], sizes: Sequence[int], shape: Sequence[int]) -> Window:
        """Moved as far as it takes to lie inside a tensor of this shape."""
        places = zip(starts, sizes, shape)
        return Window(Span(min(max(start, 0), room - size), size) for start, size, room in places)

    @staticmethod
    def of_slice(op: hlo.Slice) -> Window:
        return Window(map(Span.of, op.start_indices, op.result.shape, op.strides))

    @staticmethod
    def of_pad(op: hlo.Pad) -> Window:
        """It sticks out of the result where an edge is negative."""
        steps = [gap + 1 for gap in op.interior_padding]
        return Window(map(Span.of, op.edge_padding_low, op.operand.shape, steps))

    @staticmethod
    def of_piece(op: hlo.Concatenate, position: int) -> Window:
        start, stop = piece_starts(op.form, op.dimension)[position : position + 2]
        return Window.whole(op.result.shape).along(op.dimension, Span(start, stop - start))

    @staticmethod
    def of_pieces(op: hlo.Concatenate) -> list[Window]:
        return [Window.of_piece(op, position) for position in range(len(op.args))]

    @property
    def shape(self) -> Shape:
        return tuple([span.size for span in self])

    @property
    def is_empty(self) -> bool:
        return 0 in self.shape

    def partial_axes(self, shape: Sequence[int]) -> list[int]:
        """The axes along which it does not cover a tensor of this shape."""
        return [axis for axis, span in enumerate(self) if span.size != shape[axis]]

    def along(self, axis: int, span: Span) -> Window:
        return Window((*self[:axis], span, *self[axis + 1 :]))

    def pick(self, axes: Sequence[int]) -> Window:
        return Window(self[axis] for axis in axes)

    def take(self, inner: Window) -> Window:
        return Window(map(Span.take, self, inner))

    def shared_with(self, other: Window) -> Window:
        return Window(map(Span.shared_with, self, other))

    def reshaped(self, old: Shape, new: Shape) -> Window | None:
        """The same elements after their tensor is reshaped, if they still form a window."""
        spans = list(Window.whole(new))
        for before, after in reshape_groups(old, new):
            flat = _flattened(self.pick(before), [old[axis] for axis in before])
            split = flat and _split(flat, [new[axis] for axis in after])
            if not split:
                return None
            for axis, span in zip(after, split):
                spans[axis] = span
        return Window(spans)


@lru_cache(maxsize=256)
def piece_starts(concat: Form, axis: int) -> list[int]:
    """Where each piece starts, and where the last ends. Many slices may ask of one op."""
    return list(accumulate((shape_of(type_)[axis] for type_ in concat.operand_types), initial=0))


def _flattened(window: Window, sizes: list[int]) -> Span | None:
    """A window's row-major positions, if they are evenly spaced."""
    flat, stride = Span(0, 1), 1
    for span, size in zip(reversed(window), reversed(sizes)):
        start, step = flat.start + span.start * stride, span.step * stride
        if flat.size > 1 and span.size > 1 and step != flat.size * flat.step:
            return None
        flat = Span.of(start, flat.size * span.size, flat.step if flat.size > 1 else step)
        stride *= size
    return flat


def _split(flat: Span, sizes: list[int]) -> list[Span] | None:
    """The inverse of `_flattened`."""
    spans = []
    for size in reversed(sizes):
        row, column = divmod(flat.start, size)
        per_row = size // flat.step
        if (flat.stop - 1) // size == row:
            span, flat = Span.of(column, flat.size, flat.step), Span(row, 1)
        elif flat.step % size == 0:
            span, flat = Span(column, 1), Span.of(row, flat.size, flat.step // size)
        elif size % flat.step == 0 and column < flat.step and flat.size % per_row == 0:
            span, flat = Span.of(column, per_row, flat.step), Span(row, flat.size // per_row)
        else:
            return None
        spans.append(span)
    return spans[::-1]


def long_axes(shape: Sequence[int]) -> list[int]:
    """The axes whose size is not one."""
    return [axis for axis, size in enumerate(shape) if size != 1]


def reshape_groups(old: Shape, new: Shape) -> list[tuple[list[int], list[int]]]:
    """The smallest runs of long axes that a reshape of a non-empty tensor maps to each other."""
    olds, news, groups = iter(long_axes(old)), iter(long_axes(new)), []
    for first in olds:
        before, after = [first], [next(news)]
        while difference := prod(old[a] for a in before) - prod(new[a] for a in after):
            if difference < 0:
                before.append(next(olds))
            else:
                after.append(next(news))
        groups.append((before, after))
    return groups


def surviving_axes(old: Shape, new: Shape) -> dict[int, int]:
    """Where a reshape puts the long axes that it neither splits nor merges."""
    return {a[0]: b[0] for a, b in reshape_groups(old, new) if len(a) == len(b) == 1}
