"""A flattened vector that remembers its shape, and the ops that only move lanes about.

NumPy works out each move on an array of lane numbers, and one shuffle carries it out.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hloopt.core import attributes, types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Shape
from hloopt.dialects import arith, vector
from hloopt.emit import Builder, Index, Term

Lanes = NDArray[np.int64]


class Flat(NamedTuple):
    """A scalar has the shape ()."""

    term: Term
    shape: Shape

    @property
    def lanes(self) -> Lanes:
        return np.arange(prod(self.shape)).reshape(self.shape)

    def pick(self, lanes: ArrayLike) -> Term:
        """A vector of these lanes. Each lane of a scalar is the scalar."""
        x, mask = self.term, np.ravel(lanes).tolist()
        if not types.is_vector(x.type):
            return splat(x, len(mask))
        return x if mask == [*range(prod(self.shape))] else x.apply(vector.Shuffle, x, mask=mask)


class FlattenedOp(NamedTuple):
    """An op whose values are already flat, and the shapes that they had."""

    b: Builder
    op: Any
    shapes: dict[Value, Shape]
    mask: Flat | None = None
    """From a `vector.mask` around it."""

    def flat(self, value: Value) -> Flat:
        return Flat(Term(self.b, value), self.shapes.get(value, value.shape))

    @property
    def shape(self) -> Shape:
        return self.flat(self.op.result).shape


def splat(x: Term, lanes: int) -> Term:
    return x.apply(vector.Broadcast, to=types.vector([lanes], x.type))


def lane(x: Term, position: Index) -> Term:
    return x.like(x.builder.add(vector.Extract.of(x.value, [position])).result)


def join(rows: Sequence[Term]) -> Term:
    """One after another, by halves, so that each lane moves few times."""
    if len(rows) == 1:
        return rows[0]
    left, right = join(rows[: len(rows) // 2]), join(rows[len(rows) // 2 :])
    return left.apply(vector.Shuffle, right, mask=range(left.value.shape[0] + right.value.shape[0]))


def _overwrite(whole: Flat, where: Any, part: Flat) -> Term:
    lanes = whole.lanes
    lanes[where] = lanes.size + part.lanes
    return whole.term.apply(vector.Shuffle, part.term, mask=lanes.ravel().tolist())


def _first_lane(b: Builder, position: Sequence[Index], shape: Shape) -> Index:
    """A static -1 stands for any position."""
    valid = [max(at, 0) if isinstance(at, int) else at for at in position]
    return b.offset(zip(valid, types.row_major_strides(shape)))


def broadcast(s: FlattenedOp) -> Term:
    source = s.flat(s.op.source)
    return source.pick(np.broadcast_to(source.lanes, s.shape))


def shape_cast(s: FlattenedOp) -> Term:
    return s.flat(s.op.source).term


def transpose(s: FlattenedOp) -> Term:
    source = s.flat(s.op.vector)
    return source.pick(source.lanes.transpose(s.op.permutation))


def shuffle(s: FlattenedOp) -> Term:
    one, other = map(s.flat, s.op.args)
    rows = np.concatenate([np.atleast_1d(one.lanes), one.lanes.size + np.atleast_1d(other.lanes)])
    return one.term.apply(vector.Shuffle, other.term, mask=rows[list(s.op.mask)].ravel().tolist())


def interleave(s: FlattenedOp) -> Term:
    one, other = map(s.flat, s.op.args)
    pairs = np.stack([one.lanes, one.lanes.size + other.lanes], -1)
    return one.term.apply(vector.Shuffle, other.term, mask=pairs.ravel().tolist())


def deinterleave(s: FlattenedOp) -> list[Term]:
    source = s.flat(s.op.source)
    return [source.pick(source.lanes[..., first::2]) for first in (0, 1)]


def extract(s: FlattenedOp) -> Term:
    source, count = s.flat(s.op.source), prod(s.shape)
    first = _first_lane(s.b, s.op.mixed_position, source.shape)
    if not types.is_vector(s.op.result.type):
        return lane(source.term, first)
    if isinstance(first, int):
        return source.pick(range(first, first + count))
    lanes = [lane(source.term, s.b.offset([(first, 1)], i)).value for i in range(count)]
    return Term(s.b, s.b(vector.FromElements, lanes, to=s.op.result.type))


def insert(s: FlattenedOp) -> Term:
    part, whole = s.flat(s.op.value_to_store), s.flat(s.op.dest)
    first, count = _first_lane(s.b, s.op.mixed_position, whole.shape), prod(part.shape)
    is_vector, result = types.is_vector(part.term.type), whole.term.value
    if is_vector and isinstance(first, int):
        where = slice(first, first + count)
        return _overwrite(Flat(whole.term, result.shape), where, Flat(part.term, (count,)))
    for i in range(count):
        element = lane(part.term, i) if is_vector else part.term
        at = s.b.offset([(first, 1)], i)
        result = s.b.add(vector.Insert.of(element.value, result, [at])).result
    return whole.term.like(result)


def _window(offsets: Sequence[int], sizes: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(at, at + size) for at, size in zip(offsets, sizes))


def extract_slice(s: FlattenedOp) -> Term:
    source = s.flat(s.op.source)
    return source.pick(source.lanes[_window(s.op.offsets, s.op.sizes)])


def insert_slice(s: FlattenedOp) -> Term:
    part, whole = s.flat(s.op.value_to_store), s.flat(s.op.dest)
    sizes = (1,) * (len(whole.shape) - len(part.shape)) + part.shape
    return _overwrite(whole, _window(s.op.offsets, sizes), part)


def to_elements(s: FlattenedOp) -> list[Term]:
    return [lane(s.flat(s.op.source).term, i) for i in range(len(s.op.results))]


def mask(s: FlattenedOp) -> Term:
    op: Op = s.op
    bounds = op.args or [*map(s.b.constant, s.op.mask_dim_sizes)]
    inside = Term(s.b, s.b.constant(1, op.result.type))
    for bound, positions in zip(bounds, np.indices(s.shape or (1,))):
        steps = Term(s.b, s.b.table(positions.ravel().tolist(), types.index))
        inside &= steps < splat(Term(s.b, bound), positions.size)
    return inside


def constant(s: FlattenedOp) -> Term:
    value = attributes.dense_from_bytes(s.op.value.raw, s.op.result.type)
    return Term(s.b, s.b(arith.Constant, value=value))


def print_vector(s: FlattenedOp) -> list[Term]:
    """`vector.print`, one scalar at a time. The innermost row is a loop."""
    b, source = s.b, s.flat(s.op.source)

    def mark(punctuation: str, *scalar: Value) -> list[Value]:
        b.add(vector.Print.build(scalar, punctuation=punctuation))
        return []

    def scalar(x: Term, punctuation: str) -> None:
        narrow = types.is_float(x.type) and types.bit_width(x.type) < 32
        mark(punctuation, (x.apply(arith.ExtF, to=types.f32) if narrow else x).value)

    def rows(lanes: Lanes) -> None:
        mark("open")
        if lanes.ndim == 1:
            with b.loop(int(lanes[0]), int(lanes[-1])) as loop:
                scalar(lane(source.term, loop.index), "comma")
            scalar(lane(source.term, int(lanes[-1])), "no_punctuation")
        for position, row in enumerate(lanes if lanes.ndim > 1 else ()):
            if position:
                mark("comma")
            rows(row)
        mark("close")

    if types.is_vector(source.term.type):
        rows(np.atleast_1d(source.lanes))
        mark(s.op.punctuation)
    else:
        scalar(source.term, s.op.punctuation)
    return []
