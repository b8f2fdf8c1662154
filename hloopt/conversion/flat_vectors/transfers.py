"""Reading and writing blocks of a memref, a contiguous row at a time."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np

from hloopt.conversion.flat_vectors.lanes import Flat, FlattenedOp, Lanes, join, splat
from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import memref, vector
from hloopt.emit import Term


class _Row(NamedTuple):
    indices: list[Value]
    lanes: Lanes
    """Its place in the block, which is in the memref's order."""
    mask: Term | None


class _Block:
    """The part of a memref that a vector of this shape covers."""

    def __init__(self, s: FlattenedOp, shape: Sequence[int]) -> None:
        op, rank = s.op, s.op.base.rank
        if not types.is_memref(op.base.type):
            raise op.error("can be lowered only on a memref", "run --bufferize first")
        self.s = s
        self.dims: Sequence[int | None] = range(rank - len(shape), rank)
        """The memref's dimension for each of the vector's; None for a broadcast."""
        self.unchecked: set[int | None] = set(self.dims)
        if isinstance(op, vector.Transfer):
            self.dims = [expr.dim for expr in op.permutation_map.results]
            self.unchecked = {dim for dim, inside in zip(self.dims, op.in_bounds) if inside}
        self.sizes = dict(sorted((d, n) for d, n in zip(self.dims, shape) if d is not None))
        self.lanes = np.arange(np.prod([*self.sizes.values(), 1])).reshape([*self.sizes.values()])
        self.mask = s.flat(op.mask) if getattr(op, "mask", None) else s.mask

    def lanes_of(self, shape: Sequence[int]) -> Lanes:
        """Where each lane of the vector lies in the block."""
        positions = dict(zip(self.dims, np.indices(shape)))
        return np.broadcast_to(self.lanes[tuple(positions[dim] for dim in self.sizes)], shape)

    def rows(self) -> Iterator[_Row]:
        base, b = self.s.op.base, self.s.b
        strides, _ = types.strides_and_offset(base.type)
        contiguous = base.rank - 1 in self.sizes and strides[-1] == 1
        grid = self.lanes if contiguous else self.lanes[..., None]
        length = grid.shape[-1]
        for position in np.ndindex(grid.shape[:-1]):
            moved = dict(zip(self.sizes, position))
            at = [
                b.index(b.offset([(i, 1)], moved.get(d, 0)))
                for d, i in enumerate(self.s.op.indices)
            ]
            masks = [] if self.mask is None else [self.mask.pick(grid[position])]
            for dim in [dim for dim in self.sizes if dim not in self.unchecked]:
                room = Term(b, b(memref.Dim, base, b.constant(dim))) - at[dim]
                prefix = types.vector([length], types.i1)
                masks.append(
                    splat(room > 0, length)
                    if dim in moved
                    else room.apply(vector.CreateMask, to=prefix)
                )
            yield _Row(at, grid[position], reduce(and_, masks) if masks else None)


def transfer_read(s: FlattenedOp) -> Term:
    op, block, rows = s.op, _Block(s, s.shape), []
    for indices, lanes, mask in block.rows():
        if mask is None:
            type_ = types.vector([len(lanes)], op.result.element)
            rows.append(s.b(vector.Load, op.base, indices, to=type_))
        else:
            fill = s.flat(op.padding if isinstance(op, vector.TransferRead) else op.pass_thru)
            rows.append(
                s.b(vector.MaskedLoad, op.base, indices, mask.value, fill.pick(lanes).value)
            )
    whole = Flat(join([Term(s.b, row) for row in rows]), block.lanes.shape)
    return whole.pick(block.lanes_of(s.shape))


def transfer_write(s: FlattenedOp) -> list[Term]:
    op, source = s.op, s.flat(s.op.value_to_store)
    block = _Block(s, source.shape)
    sources = np.argsort(block.lanes_of(source.shape), axis=None)
    for indices, lanes, mask in block.rows():
        row = source.pick(sources[lanes]).value
        if mask is None:
            s.b.add(vector.Store.build(row, op.base, indices))
        else:
            s.b.add(vector.MaskedStore.build(op.base, indices, mask.value, row))
    return []


def expand_load(s: FlattenedOp) -> Term:
    op = s.op
    return Term(s.b, s.b(vector.Gather, op.base, op.indices, _ranks(s), op.mask, op.pass_thru))


def compress_store(s: FlattenedOp) -> list[Term]:
    op = s.op
    s.b.add(vector.Scatter.build(op.base, op.indices, _ranks(s), op.mask, op.value_to_store))
    return []


def _ranks(s: FlattenedOp) -> Value:
    """For each lane, how many before it are on."""
    total = ones = Term(s.b, s.op.mask).to(types.i32)
    count = ones.value.shape[0]
    for shift in (1 << step for step in range((count - 1).bit_length())):
        total += total.apply(vector.Shuffle, 0, mask=[count] * shift + [*range(count - shift)])
    return (total - ones).value
