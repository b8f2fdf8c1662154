"""The loops around the vector steps."""

from collections.abc import Callable, Iterable, Sequence
from math import ceil, prod

from hloopt.analysis.combiners import combiners_of
from hloopt.core.nodes import Value
from hloopt.dialects import arith, vector
from hloopt.emit import Builder, Index
from hloopt.emit.builder import Loop
from hloopt.emit.sums import TERMS, block_sizes, has_sum, neutral, summing_loop
from hloopt.schedule.vectorizer.body import LoopBody
from hloopt.schedule.vectorizer.lanes import Lanes
from hloopt.schedule.vectorizer.plan import (
    VectorPlan,
    is_transposed,
    lanes_for,
    may_run_through_rows,
    plan_for,
)
from hloopt.targets.target import Target

Step = Callable[[list[Value]], list[Value]]


def emit_nest(b: Builder, body: LoopBody, initial: Sequence[Value | None], target: Target) -> None:
    """`initial` has, for each output that was just filled, the value that it was filled with."""
    varying = body.dependences()
    plan = plan_for(body, varying, target)
    if may_run_through_rows(body, varying, plan, lanes_for(body, varying, target)):
        from hloopt.schedule.vectorizer.row_plan import RowPlanner
        from hloopt.schedule.vectorizer.rows import emit_rows

        planner = RowPlanner(body, varying, target)
        if through_rows := planner.instead_of(plan):
            emit_rows(b, planner, through_rows)
            return
    _Loops(Lanes(b, body, varying, plan), plan, initial).emit()


class _Loops:
    def __init__(self, lanes: Lanes, plan: VectorPlan, initial: Sequence[Value | None]) -> None:
        self.b, self.body, self.initial = lanes.b, (body := lanes.body), initial
        self.lanes, self.plan = lanes, plan
        self.combiners = combiners_of(body.op) or []
        block = body.op.block
        self.totals, self.results = (
            block.args[len(block.args) - len(body.stores) :],
            block.last.args,
        )

    def emit(self) -> None:
        parallel = [loop for loop in self.plan.order if not self.body.reductions[loop]]
        row = self.plan.unrolled if self.plan.interleaves(self.body) else None
        outer = [loop for loop in parallel if loop != row]
        self._nest(outer, frozenset(), [], lambda _: self._write(frozenset(outer), row))

    def _write(self, bound: frozenset[int], row: int | None) -> list[Value]:
        lanes = self.lanes
        if row is None:
            for place, value in zip(self.body.stores, self._point(bound)):
                lanes.store(place, value)
            return []
        lanes.compute(bound)
        columns = []
        for column in range(self.body.sizes[row]):
            lanes.counters[row] = column
            with lanes.scope():
                values = self._point(bound | {row})
                columns.append(values if self.plan.loop is None else [*map(lanes.wide, values)])
        lanes.counters[row] = 0
        for place, own in zip(self.body.stores, zip(*columns)):
            lanes.store_rows(place, own)
        return []

    def _nest(
        self, loops: list[int], bound: frozenset[int], carried: list[Value], step: Step
    ) -> list[Value]:
        if not loops:
            return step(carried)
        self.lanes.compute(bound)
        loop, size = loops[0], self.body.sizes[loops[0]]

        def unrolled(counters: Iterable[Index], totals: list[Value]) -> list[Value]:
            for counter in counters:
                self.lanes.counters[loop] = counter
                with self.lanes.scope():
                    totals = self._nest(loops[1:], bound | {loop}, totals, step)
            return totals

        if loop == self.plan.unrolled:
            if is_transposed(self.body, loop):
                self.lanes.transpose_rows(loop)
            return unrolled(range(size), carried)
        if loop == self.plan.order[-1] and (copies := self.plan.copies) > 1:
            with self.b.loop(0, whole := size - size % copies, copies) as counted:
                unrolled((self.b.offset([(counted.index, 1)], i) for i in range(copies)), [])
            return unrolled(range(whole, size), [])
        stride = self.plan.width if loop == self.plan.loop else 1
        whole = size - size % stride

        def iterate(counted: Loop, mask: Value | None = None) -> None:
            with self.lanes.scope(mask):
                self.lanes.counters[loop] = counted.index
                news = self._nest(loops[1:], bound | {loop}, counted.carried, step)
                if mask is not None:
                    news = [
                        self.b(arith.Select, mask, *pair) for pair in zip(news, counted.carried)
                    ]
                counted.carried = news

        if whole:
            blocks = self._blocks(loops, stride) if carried else []
            with summing_loop(self.b, whole, blocks, self.combiners, carried, stride) as counted:
                iterate(counted)
            carried = counted.carried
        if whole < size:
            iterate(last := Loop(whole, carried), self.lanes.first_lanes(size - whole))
            carried = last.carried
        return carried

    def _blocks(self, loops: list[int], stride: int) -> list[int]:
        """The nested parts of the first loop to sum apart, largest first, if its sum is long."""
        steps = [
            ceil(self.body.sizes[i] / (self.plan.width if i == self.plan.loop else 1))
            for i in loops
        ]
        if not has_sum(self.combiners) or prod(steps) <= 2 * TERMS or steps[0] < 3:
            return []
        # Each level adds its own error, so more levels must be shorter.
        terms = TERMS if prod(steps) <= TERMS**2 else TERMS // 2
        first = max(1, terms // prod(steps[1:]))
        return [stride * first * size for size in (*block_sizes(steps[0] // first, terms), 1)]

    def _point(self, bound: frozenset[int]) -> list[Value]:
        """One element, or one vector, of each output."""
        lanes, summed = self.lanes, self.plan.order[len(bound) :]
        if not summed:
            return self._step([])
        stores = zip(self.initial, self.body.stores)
        starts = [lanes.load(place) if start is None else start for start, place in stores]
        reduce = self._across_lanes if self.plan.loop in summed else self._within_lanes
        return reduce(summed, bound, starts)

    def _step(self, totals: list[Value]) -> list[Value]:
        lanes = self.lanes
        lanes.values.update(zip(self.totals, totals))
        lanes.compute(frozenset(self.plan.order))
        results = [lanes[value] for value in self.results]
        return [*map(lanes.wide, results)] if totals and totals[0].shape else results

    def _within_lanes(
        self, loops: list[int], bound: frozenset[int], starts: list[Value]
    ) -> list[Value]:
        """Each lane has its own element of the output, so the order of the reduction is kept."""
        totals = starts if self.plan.loop is None else [*map(self.lanes.wide, starts)]
        return self._nest(loops, bound, totals, self._step)

    def _across_lanes(
        self, loops: list[int], bound: frozenset[int], starts: list[Value]
    ) -> list[Value]:
        idle = neutral(self.b, self.combiners, starts)
        parts = self._nest(loops, bound, [*map(self.lanes.wide, idle)], self._step)
        return list(map(self._across, self.combiners, parts, starts))

    def _across(self, combiner: arith.Combiner, lanes: Value, start: Value) -> Value:
        kind, flags = combiner.reduction_kind, ("reassoc",) * combiner.rounds
        return self.b(vector.Reduction, lanes, start, kind=kind, fastmath=flags)
