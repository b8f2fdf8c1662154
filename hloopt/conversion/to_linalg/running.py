"""Running reductions: each element from the one before it, where windows would take quadratic
time. A long running sum goes in nested blocks, each of which starts afresh."""

from collections.abc import Callable, Sequence
from math import prod

from hloopt.analysis.cost import INSTRUCTIONS, body_instructions
from hloopt.analysis.running_reductions import RunningAxis, running_axes
from hloopt.conversion.to_linalg.encodings import encoding_of
from hloopt.conversion.to_linalg.generics import Output, loop_nest
from hloopt.conversion.to_linalg.nest_builder import NestBuilder, Point, Tensors, Terms
from hloopt.conversion.to_linalg.reductions import Reducer
from hloopt.conversion.to_linalg.scalars import convert
from hloopt.core import affine, types
from hloopt.core.nodes import Block, Value
from hloopt.core.types import Type
from hloopt.dialects import linalg, tensor
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import Index, Term
from hloopt.emit.structured import empty, generic
from hloopt.emit.sums import block_end, block_sizes

_SHORTEST_LAYER = 8
"""Fewer elements would not fill a vector."""
_TERMS = 32
"""The steps of a block. Every partial sum is a result here, so they are fewer than elsewhere."""

State = Sequence[Value]
"""A stored total for each of the op's results."""
Read = Callable[[State], list[Term]]
Work = Callable[[NestBuilder, Point, Read], list[Term]]


def lower_running(tensors: Tensors, op: hlo.ReduceWindow) -> list[Value]:
    """Several axes are taken in turn, and only the last rounds."""
    reducer, axes = Reducer(op), running_axes(op)
    values = [tensors.tensor(value) for value in op.args][: len(op.results)]
    held = [value.element for value in op.inputs]
    for axis in axes:
        wanted = [result.element for result in op.results] if axis is axes[-1] else reducer.elements
        shape, dim = op.result.shape, axis.dim
        if prod(shape[dim + 1 :]) >= _SHORTEST_LAYER:
            values = _LayerScan(tensors, reducer, axis, values, held, wanted).emit()
        elif _has_slow_steps(op) and prod(shape) >= _SHORTEST_LAYER * shape[dim]:
            values = [_exchanged(tensors, x, dim) for x in values]
            values = _LayerScan(tensors, reducer, axis._replace(dim=0), values, held, wanted).emit()
            values = [_exchanged(tensors, x, dim) for x in values]
        else:
            values = _Scan(tensors, reducer, axis, values, held, wanted).emit()
        held = wanted
    return values


def _has_slow_steps(op: hlo.ReduceWindow) -> bool:
    """Whether waiting for each scalar step costs more than two transpositions. A maximum of floats
    takes several instructions, for NaNs and zeros."""
    compares = op.combiner in (hlo.Maximum, hlo.Minimum) and types.is_float(op.results[0].type)
    return compares or body_instructions(op) >= INSTRUCTIONS["transcendental"]


def _exchanged(tensors: Tensors, x: Value, dim: int) -> Value:
    """With that axis and the first in each other's places."""
    order = [dim if i == 0 else 0 if i == dim else i for i in range(x.rank)]
    b, shape = tensors.b, [x.shape[i] for i in order]
    with b.inside(Block([x.element] * 2)) as body:
        b.add(linalg.Yield.build(body.args[:1]))
    source = x, [affine.dim(i) for i in order]
    target = empty(b, shape, x.element), [affine.dim(i) for i in range(x.rank)]
    return generic(b, shape, (), [source], [target], body).result


class _Scan:
    """Along one axis, a row at a time, with scalar totals."""

    def __init__(
        self,
        tensors: Tensors,
        reducer: Reducer,
        axis: RunningAxis,
        sources: list[Value],
        held: list[Type],
        wanted: list[Type],
    ) -> None:
        self.tensors, self.b, self.reducer, self.axis = tensors, tensors.b, reducer, axis
        self.sources, self.held, self.wanted = sources, held, wanted
        self.shape = sources[0].shape
        self.length = self.shape[axis.dim]
        self.layer = (*self.shape[: axis.dim], 1, *self.shape[axis.dim + 1 :])
        self.row: list[Index] = [0] * len(self.shape)

    def emit(self) -> list[Value]:
        blanks = [
            empty(self.b, self.shape, encoding_of(element).storage) for element in self.wanted
        ]
        sizes = block_sizes(self.length, _TERMS) if self.reducer.adds else []
        with self.b.loops(self._rows(), blanks) as rows:
            self.row = rows.indices
            rows.carried, _ = self._block(0, self.length, sizes, rows.carried, None)
        return rows.carried

    def _block(
        self, start: Index, stop: Index, sizes: list[int], results: State, before: State | None
    ) -> tuple[list[Value], list[Value]]:
        """The results with those of one block written, and the block's own totals. `before` is
        the total of all that precedes it."""
        b, reducer, count = self.b, self.reducer, len(results)
        initial = self._each(lambda k, *_: reducer.initial(k), reducer.elements)
        with b.loop(start, stop, sizes[0] if sizes else 1, [*results, *initial]) as loop:
            results, totals = loop.carried[:count], loop.carried[count:]
            if sizes:
                so_far = totals if before is None else self._merged(before, totals)
                end = block_end(b, loop.index, sizes[0], self.length)
                results, part = self._block(loop.index, end, sizes[1:], results, so_far)
                loop.carried = [*results, *self._merged(totals, part)]
            else:
                loop.carried = self._step(loop.index, results, totals, before)
        return loop.carried[:count], loop.carried[count:]

    def _merged(self, first: State, second: State) -> list[Value]:
        return self._each(
            lambda k, _, read: self.reducer.merge(k, read(first), read(second)),
            self.reducer.elements,
        )

    def _step(
        self, step: Index, results: State, totals: State, before: State | None
    ) -> list[Value]:
        reducer, (dim, backwards) = self.reducer, self.axis
        at = self.b.offset([(step, -1)], self.length - 1) if backwards else step

        def advance(k: NestBuilder, point: Point, read: Read) -> list[Term]:
            own = [*point[:dim], k.symbol(at), *point[dim + 1 :]]
            news = _terms(k, [k.read(source, own) for source in self.sources], self.held)
            return reducer.merge(
                k, read(totals), [*map(convert, news, self.held, reducer.elements)]
            )

        def finish(k: NestBuilder, _: Point, read: Read) -> list[Term]:
            whole = read(after) if before is None else reducer.merge(k, read(before), read(after))
            return [*map(convert, whole, reducer.elements, self.wanted)]

        after = self._each(advance, reducer.elements, totals)
        is_final = before is None and self.wanted == reducer.elements
        finals = after if is_final else self._each(finish, self.wanted)
        place = [*self.row[:dim], at, *self.row[dim + 1 :]]
        return [*(self._insert(*pair, place) for pair in zip(finals, results)), *after]

    # What layers do otherwise

    def _rows(self) -> Sequence[int]:
        return self.layer

    def _each(self, work: Work, elements: list[Type], updated: State = ()) -> list[Value]:
        """The state that `work` computes, which may take the place of `updated`."""
        k = NestBuilder(self.tensors)
        point = [*map(k.symbol, self.row)]
        terms = work(k, point, lambda state: _terms(k, state, self.reducer.elements))
        return [
            encoding_of(element).to_storage(term).value for element, term in zip(elements, terms)
        ]

    def _insert(self, new: Value, whole: Value, place: list[Index]) -> Value:
        return self.b(tensor.Insert, new, whole, [*map(self.b.index, place)])


class _LayerScan(_Scan):
    """The same for a layer of elements at a time, which lie side by side in memory."""

    def _rows(self) -> Sequence[int]:
        return [1] * len(self.shape)

    def _each(self, work: Work, elements: list[Type], updated: State = ()) -> list[Value]:
        def at_point(k: NestBuilder, point: Point, current: Terms) -> list[Term]:
            def read(state: State) -> list[Term]:
                if state is updated:
                    return current()
                return _terms(k, [k.read(total, point) for total in state], self.reducer.elements)

            return work(k, point, read)

        starts: Sequence[Value | None] = updated or [None] * len(elements)
        outputs = [Output(e, range(len(self.layer)), start) for e, start in zip(elements, starts)]
        return loop_nest(self.tensors, self.layer, outputs, at_point)

    def _insert(self, new: Value, whole: Value, place: list[Index]) -> Value:
        return self.b.add(tensor.InsertSlice.of(new, whole, place, self.layer)).result


def _terms(k: NestBuilder, stored: Sequence[Value], elements: list[Type]) -> list[Term]:
    return [encoding_of(e).from_storage(Term(k.b, value)) for value, e in zip(stored, elements)]
