"""The tiler: it replaces linalg ops by loops over their tiles.

    tile_ops(b, [matmul], [Cut({matmul: 2}, [256]), Cut({matmul: 0}, [32], parallel=True)])

gives an scf.for over blocks of k, around an scf.forall over blocks of rows.
"""

from collections.abc import Container, Mapping, Sequence
from itertools import product, takewhile
from typing import NamedTuple

from hloopt.analysis.loops import covers
from hloopt.core import affine
from hloopt.core.affine import Expr
from hloopt.core.nodes import Value
from hloopt.dialects import linalg, scf, tensor
from hloopt.emit import Builder, Index
from hloopt.emit.shapes import blank, checked_loop_sizes
from hloopt.emit.structured import filled, sliced
from hloopt.emit.temporaries import temporary_like
from hloopt.schedule.tiling.tiles import LoopRange, OperandSlice, Symbols, Tile


class Cut(NamedTuple):
    """How to cut one axis into tiles."""

    loops: Mapping[linalg.Structured, int]
    """Which loop of each op runs along it."""
    sizes: Sequence[int]
    """Each covers what it can of what those before it leave. The rest is one last tile."""
    parallel: bool = False
    """Use scf.forall. The tiles must then write different elements."""
    serial_sizes: Container[int] = ()
    """The sizes that use scf.for all the same."""
    drop: bool = False
    """See `LoopRange.drop`. Only for a single op."""


class Run(NamedTuple):
    """Equal tiles along one axis."""

    start: Expr
    size: Index
    tiles: Index


def runs_of(symbols: Symbols, extent: Index, sizes: Sequence[int]) -> list[Run]:
    runs, start, rest = [], affine.constant(0), symbols.of(extent)
    for size in sizes:
        runs.append(Run(start, size, symbols.evaluate(rest // size)))
        start, rest = start + symbols.of(runs[-1].tiles) * size, rest % size
    runs.append(Run(start, symbols.evaluate(rest), 1))
    return [run for run in runs if run.size != 0 and run.tiles != 0]


def tile_ops(
    b: Builder, ops: Sequence[linalg.Structured], cuts: Sequence[Cut], *, compact: bool = False
) -> list[list[linalg.Structured]]:
    """Replace `ops` by a nest of loops, with the first cut outermost, where the last op stands.

    Each size of tile gets its own copy of the ops. Returns those copies.

    - A tile of one op must need only the same tile of those before it.
    - An op whose reduction is cut may neither start from another's result, nor feed one.
    - Parallel cuts in a row share one scf.forall. On tensors they come last: for loops inside an
      scf.forall, tile the returned ops again.
    """
    nest = _LoopNest(b.move_before(ops[-1]), ops, cuts, compact)
    results = nest.add_loops([], [*map(nest.destination, nest.carried)])
    for old, new in zip(nest.carried, results):
        old.replace_uses(new)
    for op in reversed(ops):
        op.remove()
    return nest.copies


def _initial(result: Value) -> Value:
    assert isinstance(result.op, linalg.Structured)
    return result.op.outputs[result.index]


class _LoopNest:
    def __init__(
        self, b: Builder, ops: Sequence[linalg.Structured], cuts: Sequence[Cut], compact: bool
    ) -> None:
        self.b, self.ops, self.cuts, self.compact = b, ops, cuts, compact
        self.symbols = Symbols(b)
        self.shapes = {op: [*map(self._same_shape, op.args)] for op in ops}
        self.extents = {op: checked_loop_sizes(b, op, self.shapes[op]) for op in ops}
        self.runs = [runs_of(self.symbols, self._extent(cut), cut.sizes) for cut in cuts]
        self.carried = [
            result
            for op in ops
            for result in op.results
            if self._is_revisited(result) or any(user not in ops for user in result.users)
        ]
        """The results that go through the loops whole."""
        self.copies: list[list[linalg.Structured]] = []

    def _same_shape(self, value: Value) -> Value:
        """A value of this shape that outlives the ops."""
        while value.op in self.ops:
            value = _initial(value)
        return value

    def _extent(self, cut: Cut) -> Index:
        return next(self.extents[op][loop] for op, loop in cut.loops.items())

    def _is_revisited(self, result: Value) -> bool:
        """Whether several tiles update each of its elements, as along a reduction."""
        op = result.op
        assert isinstance(op, linalg.Structured)
        index = op.indexing_maps[len(op.inputs) + result.index].results
        loops = {cut.loops[op] for cut in self.cuts if op in cut.loops and not cut.parallel}
        return not loops <= {expr.dim for expr in index}

    def _fill_of(self, result: Value) -> linalg.Fill | None:
        """The fill that a result starts from, if its tiles can each do their part of that."""
        op = result.op
        assert isinstance(op, linalg.Structured)
        whole = covers(result, op.indexing_maps[len(op.inputs) + result.index])
        once = whole and not self._is_revisited(result)
        return _initial(result).made_by(linalg.Fill) if once else None

    def destination(self, result: Value) -> Value:
        """The tensor that a result's tiles go into."""
        initial = fill.outputs[0] if (fill := self._fill_of(result)) else _initial(result)
        if initial.op in self.ops:
            return temporary_like(self.b, self._same_shape(initial), result.element)
        return initial

    def add_loops(
        self, spans: list[LoopRange], wholes: Sequence[Value], forall: scf.Forall | None = None
    ) -> Sequence[Value]:
        """The loops for the cuts that have no span yet. Returns the updated `wholes`."""
        done, b = len(spans), self.b
        if done == len(self.cuts):
            return self._add_tiles(spans, dict(zip(self.carried, wholes)), forall)
        assert not (forall and wholes), "an scf.forall on tensors must be innermost"
        cuts = [*takewhile(lambda cut: cut.parallel, self.cuts[done:])] or [self.cuts[done]]
        for runs in product(*self.runs[done : done + len(cuts)]):
            counts = [run.tiles for run in runs if run.tiles != 1]
            if all(c.parallel and run.size not in c.serial_sizes for c, run in zip(cuts, runs)):
                loop = b.add(scf.Forall.of(counts or [1], wholes))
                with b.inside(loop.block, loop.block.last):
                    inner = self._spans(cuts, runs, loop.counters)
                    self.add_loops(spans + inner, loop.shared_outputs, loop)
                wholes = loop.results
            else:
                with b.loops(counts, wholes) as nest:
                    inner = self._spans(cuts, runs, nest.indices)
                    nest.carried = [*self.add_loops(spans + inner, nest.carried)]
                wholes = nest.carried
        return wholes

    def _spans(
        self, cuts: list[Cut], runs: Sequence[Run], counters: Sequence[Index]
    ) -> list[LoopRange]:
        """A run of one tile has no counter."""
        spans, unused = [], iter(counters)
        for cut, (start, size, tiles) in zip(cuts, runs):
            if tiles != 1 and isinstance(size, int):
                start += self.symbols.of(next(unused)) * size
            spans.append(LoopRange(start, size, cut.drop))
        return spans

    def _add_tiles(
        self, spans: list[LoopRange], wholes: dict[Value, Value], forall: scf.Forall | None
    ) -> list[Value]:
        b, parts, copies = self.b, dict[Value, Value](), []
        for op in self.ops:
            b.like = op
            own = {cut.loops[op]: span for cut, span in zip(self.cuts, spans) if op in cut.loops}
            extents, shapes = self.extents[op], self.shapes[op]
            one = Tile(self.symbols, op, extents, own, compact=self.compact, shapes=shapes)
            inputs = [self._input(one, position, parts) for position in one.read]
            written = one.slices[len(op.inputs) :]
            if op.results:
                outputs = [self._start(*pair, parts, wholes) for pair in zip(op.results, written)]
            else:
                outputs = [*map(one.operand, range(len(op.inputs), len(op.args)))]
            copies.append(one.build(inputs, outputs))
            for result, part, place in zip(op.results, copies[-1].results, written):
                parts[result] = part
                if result in wholes:
                    wholes[result] = self._insert(part, wholes[result], place, forall)
        self.copies.append(copies)
        return list(wholes.values())

    def _input(self, one: Tile, position: int, parts: Mapping[Value, Value]) -> Value:
        part, sizes = parts.get(one.op.args[position]), one.slices[position].sizes
        return sliced(self.b, part, [0] * part.rank, sizes) if part else one.operand(position)

    def _start(
        self,
        result: Value,
        place: OperandSlice,
        parts: Mapping[Value, Value],
        wholes: Mapping[Value, Value],
    ) -> Value:
        """The tensor that one tile of a result starts from."""
        b, initial, fill = self.b, _initial(result), self._fill_of(result)
        if initial in parts:
            return parts[initial]
        if result in wholes:
            start = place.of(b, wholes[result])
        elif fill or initial.made_by(tensor.Empty):
            sizes = [size for dim, size in enumerate(place.sizes) if dim not in place.dropped]
            start = blank(b, sizes, result.element)
        else:
            start = place.of(b, initial)
        return filled(b, start, fill.inputs[0]) if fill else start

    def _insert(
        self, part: Value, whole: Value, place: OperandSlice, forall: scf.Forall | None
    ) -> Value:
        if forall:
            with self.b.inside(forall.block.last.block):
                self.b.add(tensor.ParallelInsertSlice.of(part, whole, place.offsets, place.sizes))
            return whole
        if place.is_whole:
            return part
        return self.b.add(tensor.InsertSlice.of(part, whole, place.offsets, place.sizes)).result
