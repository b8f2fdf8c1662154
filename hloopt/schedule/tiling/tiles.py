"""Rewriting a group as an scf.forall over its tiles."""

from collections.abc import Container, Sequence
from itertools import product
from typing import NamedTuple

from hloopt.analysis.loops import covers
from hloopt.core import affine
from hloopt.core.affine import Expr
from hloopt.core.nodes import Value
from hloopt.dialects import linalg, scf, tensor
from hloopt.emit import Builder, Index
from hloopt.emit.structured import empty, filled, generic, reindexed, sliced
from hloopt.schedule.tiling.groups import Axis, Member, TileGroup


class Run(NamedTuple):
    """Equal tiles along one axis."""

    start: int
    size: int
    tiles: int


class OperandSlice(NamedTuple):
    offsets: list[Index]
    sizes: list[int]
    point: list[Expr]
    """Into the window, in the tile's loops."""


def tile(
    b: Builder, group: TileGroup, axes: Sequence[Axis], sizes: Sequence[int]
) -> list[dict[Member, linalg.Generic]]:
    """Replace the group's ops by a loop over whole tiles, and one for each kind of remainder.

    Returns the ops in each loop.
    """
    cut = [(axis, size) for axis, size in zip(axes, sizes) if size < axis.size]
    runs = [_runs(axis.size, size) for axis, size in cut]
    b.move_before(group.members[-1].op)
    outputs = [r for member in group.members for r in member.op.results if not group.is_internal(r)]
    made = {result for member in group.members for result in member.op.results}
    wholes = [_whole(b, result, made) for result in outputs]
    bodies = []
    for choice in product(*runs):
        loop = scf.Forall.of([run.tiles for run in choice if run.tiles > 1] or [1], wholes)
        with b.inside(b.add(loop).block, loop.block.last):
            one = _Tile(b, loop, [axis for axis, _ in cut], choice, outputs)
            bodies.append({member: one.add(member) for member in (*group.packs, *group.members)})
        wholes = list(loop.results)
    for old, new in zip(outputs, wholes):
        old.replace_uses(new)
    for member in (*reversed(group.members), *group.packs):
        member.op.remove()
    return bodies


def _runs(whole: int, size: int) -> list[Run]:
    count, rest = divmod(whole, size)
    return [Run(0, size, count), Run(count * size, rest, 1)][: 1 + bool(rest)]


def _initial(result: Value) -> Value:
    assert isinstance(result.op, linalg.Generic)
    return result.op.outputs[result.index]


def _fill_of(result: Value) -> linalg.Fill | None:
    """The fill that a result starts from, if its tiles can each do their part of that."""
    op = result.op
    assert isinstance(op, linalg.Generic)
    whole = covers(result, op.indexing_maps[len(op.inputs) + result.index])
    return _initial(result).made_by(linalg.Fill) if whole else None


def _whole(b: Builder, result: Value, made: Container[Value]) -> Value:
    """The tensor that a result's tiles go into."""
    initial = fill.outputs[0] if (fill := _fill_of(result)) else _initial(result)
    return empty(b, result.shape, result.element) if initial in made else initial


class _Tile:
    """The body of one scf.forall."""

    def __init__(
        self,
        b: Builder,
        loop: scf.Forall,
        axes: list[Axis],
        runs: Sequence[Run],
        outputs: Sequence[Value],
    ) -> None:
        self.b, self.loop, self.axes, self.runs = b, loop, axes, runs
        self.shared = dict(zip(outputs, loop.shared_outputs))
        counters = iter(range(len(loop.counters)))
        self.starts = [
            affine.symbol(next(counters)) * run.size + run.start
            if run.tiles > 1
            else affine.constant(run.start)
            for run in runs
        ]
        self.tiles: dict[Value, Value] = {}
        self._offsets: dict[Expr, Index] = {}

    def add(self, member: Member) -> linalg.Generic:
        op, b = member.op, self.b
        b.like = op
        sizes, starts = list(member.sizes), [affine.constant(0)] * len(member.sizes)
        for axis, run, start in zip(self.axes, self.runs, self.starts):
            if member in axis.loops:
                sizes[axis.loops[member]], starts[axis.loops[member]] = run.size, start
        kept = [loop for loop, size in enumerate(sizes) if size > 1]
        loops = [start + own for start, own in zip(starts, affine.renumbering(kept, len(sizes)))]
        cut = {loop for loop, size in enumerate(sizes) if size < member.sizes[loop]}
        sizes, count, scalars = [sizes[loop] for loop in kept], len(op.inputs), op.block.args
        windows = [self._window(*pair, loops, sizes, cut) for pair in zip(op.args, member.maps)]
        read = [i for i in range(count) if scalars[i].used]
        inputs = [(self._part(op.args[i], windows[i]), windows[i].point) for i in read]
        written = list(zip(op.results, windows[count:]))
        outputs = [(self._destination(result, window), window.point) for result, window in written]
        arguments = [*(scalars[i] for i in read), *scalars[count:]]
        body = reindexed(b, op, arguments, loops, self.loop.counters)
        reductions = [i for i, loop in enumerate(kept) if op.iterator_types[loop] == "reduction"]
        new = generic(b, sizes, reductions, inputs, outputs, body)
        for (result, window), part in zip(written, new.results):
            self.tiles[result] = part
            if whole := self.shared.get(result):
                insert = tensor.ParallelInsertSlice.of(part, whole, window.offsets, window.sizes)
                self.loop.block.last.block.append(insert.placed_like(op))
        return new

    def _window(
        self,
        value: Value,
        index: Sequence[Expr],
        loops: list[Expr],
        sizes: list[int],
        cut: set[int],
    ) -> OperandSlice:
        window = OperandSlice([], [], [])
        for expr, extent in zip(index, value.shape):
            moved = expr.substitute(loops).within(sizes)
            start = affine.constant(0)
            if expr.dims() & cut or moved.dim is not None:
                outer = Expr(tuple(term for term in moved.terms if term[0][0] == "s"))
                low, high = (moved - outer).bounds(sizes)
                start, extent = outer + low, high - low + 1
            if start not in self._offsets:
                self._offsets[start] = self.b.evaluate(start, (), self.loop.counters)
            window.offsets.append(self._offsets[start])
            window.sizes.append(extent)
            window.point.append(moved - start)
        return window

    def _part(self, value: Value, window: OperandSlice) -> Value:
        if value in self.tiles:
            return sliced(self.b, self.tiles[value], [0] * value.rank, window.sizes)
        return sliced(self.b, value, window.offsets, window.sizes)

    def _destination(self, result: Value, window: OperandSlice) -> Value:
        b, initial, fill = self.b, _initial(result), _fill_of(result)
        if initial in self.tiles:
            return self.tiles[initial]
        if result in self.shared:
            part = tensor.ExtractSlice.of(self.shared[result], window.offsets, window.sizes)
            destination: Value = b.add(part).result
        elif fill or initial.made_by(tensor.Empty):
            destination = empty(b, window.sizes, result.element)
        else:
            destination = self._part(initial, window)
        return filled(b, destination, fill.inputs[0]) if fill else destination
