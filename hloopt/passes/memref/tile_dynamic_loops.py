# /// pass
# summary = "Cut each linalg op with dynamic sizes into tiles whose sizes and strides are static."
# stage = "memref"
# accepts = "buffer"
# acts-on = ["linalg."]
# ///
"""Microkernels and vectors need static sizes and strides.

A loop with a dynamic stride is peeled: it becomes an scf loop around a slice. So is every dynamic
loop but one. Along that one, large tiles cover what they can, and smaller ones the rest.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from math import prod

from hloopt.analysis.loops import is_inside
from hloopt.analysis.strides import strides_of
from hloopt.core import affine, types
from hloopt.core.affine import Map
from hloopt.core.nodes import Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import linalg, memref, scf
from hloopt.dialects.builtin import Module
from hloopt.dialects.common import layouts
from hloopt.dialects.common.structured import CountedLoop
from hloopt.emit import Builder, Index
from hloopt.emit.shapes import checked_loop_sizes
from hloopt.emit.structured import reindexed

_TASK = 1 << 15
"""The points of an op that pay for handing a tile to another thread."""
_ROWS = (32, 4, 1)
"""The least size of each kind of tile. A product reads its other factor once for each tile."""
_POINTS = (64, 8, 1)
"""The least points in each, so that short rows still fill vectors."""


def run(module: Module) -> bool:
    changed = False
    for op in module.find(linalg.Structured):
        if _is_dynamic(op) and len(peeled := _loops_to_peel(op)) < len(op.iterator_types):
            _tile(op, peeled)
            changed = True
    return changed


def _is_dynamic(op: linalg.Structured) -> bool:
    """Whether it has a dynamic size, and buffers that can be sliced."""
    buffers = [value for value in op.args if types.is_memref(value.type)]
    if not any(DYNAMIC in value.shape for value in buffers):
        return False
    return 0 not in op.loop_sizes() and all(layouts.is_strided(v.type) for v in buffers)


def _loops_to_peel(op: linalg.Structured) -> list[int]:
    dynamic = {loop for loop, size in enumerate(op.loop_sizes()) if size == DYNAMIC}
    dims = [
        (expr, size, stride)
        for value, function in zip(op.args, op.indexing_maps)
        if function.results
        for expr, size, stride in zip(function.results, value.shape, strides_of(value))
    ]
    peeled = {loop for expr, _, stride in dims if stride == DYNAMIC for loop in expr.dims()}
    while True:
        known = len(peeled)
        for expr, size, _ in dims:
            if expr.dim is None and (size == DYNAMIC or expr.dims() & (dynamic | peeled)):
                peeled |= expr.dims()
        peeled.update(sorted(dynamic - peeled, key=lambda loop: _preference(op, loop))[:-1])
        # The loops that share an element must keep their order.
        ordered = [loop for loop in range(len(op.iterator_types)) if not _is_parallel(op, loop)]
        last = max((peeled | dynamic).intersection(ordered), default=0)
        peeled.update(loop for loop in ordered if loop < last)
        if len(peeled) == known:
            return sorted(peeled, key=lambda loop: (loop in ordered, loop))


def _preference(op: linalg.Structured, loop: int) -> tuple[bool, int]:
    """The best loop to keep runs along the output's rows."""
    return op.indexing_maps[-1].results[-1:] == (affine.dim(loop),), loop


def _is_parallel(op: linalg.Structured, loop: int) -> bool:
    written = op.indexing_maps[len(op.inputs) :]
    apart = all(affine.dim(loop) in function.results for function in written)
    return apart and op.iterator_types[loop] == "parallel"


def _may_use_threads(op: linalg.Structured) -> bool:
    """An op in a loop is usually a small tile already, unless it sums into a whole temporary."""
    is_block = "reduction" in op.iterator_types and op.outputs[0].made_by(memref.Alloc)
    in_loop = is_inside(op, CountedLoop) and not is_block
    alone = not in_loop and not is_inside(op, scf.Forall, scf.Parallel)
    return alone and not any(inner.effects for inner in op.descendants())


def _tile(op: linalg.Structured, peeled: Sequence[int]) -> None:
    b, threads = Builder.before(op), _may_use_threads(op)
    sizes = checked_loop_sizes(b, op)
    kept = {loop: size for loop, size in enumerate(op.loop_sizes()) if loop not in peeled}
    cut = next((loop for loop, size in kept.items() if size == DYNAMIC), None)
    row = prod(size for size in kept.values() if size != DYNAMIC)
    shares_cut = threads and cut is not None and _is_parallel(op, cut)
    shares_cut &= not peeled or row * _ROWS[0] >= _TASK
    starts: dict[int, Index] = {}
    with ExitStack() as nest:
        for loop in peeled:
            shared = threads and not (shares_cut or starts) and _is_parallel(op, loop)
            starts[loop] = nest.enter_context(_loop(b, 0, sizes[loop], 1, shared))
        if cut is None:
            _add_tile(b, op, starts, kept)
        else:
            start: Index = 0
            for size in _tile_sizes(row, shares_cut):
                stop = b.evaluate(affine.dim(0) // size * size, [sizes[cut]])
                with _loop(b, start, stop, size, shares_cut and size * row >= _TASK) as counter:
                    _add_tile(b, op, starts | {cut: counter}, kept | {cut: size})
                start = stop
    op.remove()


def _tile_sizes(row: int, shared: bool) -> list[int]:
    """Powers of two, from the largest down to 1."""

    def holding(points: int) -> int:
        return 1 << (-(-points // row) - 1).bit_length()

    sizes = {max(rows, holding(points)) for rows, points in zip(_ROWS, _POINTS)}
    return sorted(sizes | {max(_ROWS[0], holding(_TASK))} if shared else sizes, reverse=True)


@contextmanager
def _loop(b: Builder, start: Index, stop: Index, step: int, shared: bool) -> Iterator[Index]:
    if shared:
        loop = b.add(scf.Forall.of([stop], lower=[start], step=[step]))
        with b.inside(loop.block, loop.block.last):
            yield loop.counters[0]
    else:
        with b.loop(start, stop, step) as turn:
            yield turn.index


def _add_tile(
    b: Builder, op: linalg.Structured, starts: Mapping[int, Index], sizes: Mapping[int, int]
) -> None:
    """The op with only the loops in `sizes`. Those in `starts` count from there."""
    count, kept = len(op.iterator_types), list(sizes)
    origin = [starts.get(loop, 0) for loop in range(count)]
    zero = affine.constant(0)
    inner = [affine.dim(kept.index(loop)) if loop in sizes else zero for loop in range(count)]

    def part(value: Value, function: Map) -> tuple[Value, Map]:
        offsets: list[Index] = []
        shape, drop, index = [], [], []
        for dim, (expr, whole) in enumerate(zip(function.results, value.shape)):
            stays = not expr.dims().isdisjoint(sizes)
            offsets.append(b.evaluate(expr, origin) if expr.dim is not None or not stays else 0)
            shape.append(1 if not stays else whole if expr.dim is None else sizes[expr.dim])
            if stays:
                index.append(expr.substitute(inner))
            else:
                drop.append(dim)
        if drop or tuple(shape) != value.shape:
            value = b.add(memref.Subview.of(value, offsets, shape, drop=drop)).result
        return value, Map(len(kept), tuple(index))

    operands = list(zip(op.args, op.indexing_maps))
    parts = {
        pair: part(*pair) if types.is_memref(pair[0].type) else (pair[0], Map(len(kept), ()))
        for pair in dict.fromkeys(operands)
    }
    values, maps = zip(*(parts[pair] for pair in operands))
    counters = [inner[loop] + affine.symbol(loop) for loop in range(count)]
    body = reindexed(b, op, op.block.args, counters, [*map(b.index, origin)])
    kinds, split = [op.iterator_types[loop] for loop in kept], len(op.inputs)
    b.add(linalg.Generic.of(values[:split], values[split:], maps, kinds, body))
