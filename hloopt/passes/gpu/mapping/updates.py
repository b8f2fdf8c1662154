"""Loops that update a window at a place that the data picks, as a scatter does.

Each thread owns one element of the window and runs the loops itself. Two threads never meet, so
the updates keep their order and need no atomics.
"""

from collections.abc import Container
from math import prod
from typing import Any

from hloopt.analysis.trip_counts import trip_count
from hloopt.core.nodes import READS, Op, Value
from hloopt.dialects import arith, linalg, memref, scf
from hloopt.emit import Builder, Index
from hloopt.passes.gpu.buffers import accesses, is_view, root_of
from hloopt.passes.gpu.mapping.grid import Point, ThreadMapping
from hloopt.passes.gpu.mapping.nest import ThreadWork
from hloopt.passes.gpu.mapping.points import for_each_point


def update_in(loop: Op, on_host: Container[Value], most_steps: int) -> linalg.Structured | None:
    """The one linalg op of a loop nest that threads can share in this way."""
    if not isinstance(loop, scf.For) or len(found := loop.find(linalg.Structured)) != 1:
        return None
    (update,), loops = found, [loop, *loop.find(scf.For)]
    counts = [trip_count(one) or 0 for one in loops]
    if not all(counts) or _inner_steps(loop) > most_steps or loop.results:
        return None
    if "reduction" in update.iterator_types or not all(update.loop_sizes()):
        return None
    others = [op for op in loop.descendants() if op is not update and op not in loops]
    if any(op.effects & ~READS or not _suits_a_thread(op) for op in others):
        return None
    reached = [root for root, _ in accesses(loop)]
    owned = all(reached.count(root_of(v)) == 1 and _stays_put(v, loop) for v in update.outputs)
    return update if owned and not any(root in on_host for root in reached) else None


def _suits_a_thread(op: Op) -> bool:
    dialects = ("arith.", "math.", "affine.apply", "linalg.", "scf.if", "scf.yield")
    return op.name.startswith(dialects) or is_view(op) or isinstance(op, memref.Load)


def _inner_steps(loop: Op) -> int:
    return prod(trip_count(inner) or 0 for inner in loop.find(scf.For))


def _stays_put(window: Value, loop: Op) -> bool:
    """Whether the window moves only along dimensions in which it is one element long."""
    while (op := window.op) is not None and loop.regions[0].holds(op):
        if not isinstance(op, memref.Subview) or not all(
            isinstance(offset, int) or size == 1
            for offset, size in zip(op.mixed_offsets, op.mixed_sizes)
        ):
            return False
        window = op.source
    return True


def update_schedule(
    b: Builder, loop: scf.For, update: linalg.Structured, most_steps: int
) -> ThreadMapping:
    """Its steps are the trips of the outermost loop."""
    start, stride = map(arith.constant_of, (loop.lower_bound, loop.step))

    def launch(first: Index, steps: int) -> None:
        def work(point: Point) -> None:
            with b.loop(0, steps) as trips:
                number = b.index(b.offset([(trips.index, stride), (first, stride)], start))
                if loop.counter.type is not number.type:
                    number = b(arith.IndexCast, number, to=loop.counter.type)
                mapping: dict[Any, Any] = {loop.counter: number}
                copies = [b.add(op.copy(mapping)) for op in loop.block.contents()[:-1]]
                inner = [op for copy in copies for op in (copy, *copy.descendants())]
                (twin,) = (op for op in inner if isinstance(op, linalg.Structured))
                assert twin.parent is not None
                with b.inside(twin.parent, twin):
                    nest = ThreadWork(b, twin, ())
                    nest.finish(point, nest.step(point, {}))
                twin.remove()

        for_each_point(ThreadWork(b, update, ()), work)

    return ThreadMapping(most_steps // _inner_steps(loop), launch)
