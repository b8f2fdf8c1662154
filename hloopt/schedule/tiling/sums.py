"""Tiling a reduction so that its sums stay accurate."""

from collections.abc import Sequence
from math import prod

from hloopt.analysis.combiners import combiners_of, summed_loops
from hloopt.analysis.contraction import BLOCK_DEPTH, DEEPEST
from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import arith, linalg
from hloopt.emit import Builder, Term
from hloopt.emit.shapes import checked_loop_sizes, computed
from hloopt.emit.sums import has_sum
from hloopt.emit.temporaries import converted_into, release, temporary_like
from hloopt.schedule.short_sums import widen_sums
from hloopt.schedule.tiling.loops import Cut, tile_ops
from hloopt.schedule.tiling.tiles import LoopRange, Symbols, Tile


def tile_reduction(op: linalg.Structured, loop: int, size: int) -> None:
    """Put an scf.for around tiles of a reduction loop, which must be free to go outermost."""
    for piece in accurate_pieces(op, loop, size):
        tile_ops(Builder.before(piece), [piece], [Cut({piece: loop}, [size])])


def accurate_pieces(op: linalg.Structured, loop: int, size: int) -> list[linalg.Structured]:
    """The ops that take this one's place, and whose reduction loop may be cut by that size.

    Later passes see only shallow tiles, so a short or long sum is made accurate here.
    """
    op = widen_sums(op) or op
    pieces, sizes, combiners = [op], op.loop_sizes(), combiners_of(op) or []
    depths = [sizes[summed] for summed in summed_loops(op)]
    if has_sum(combiners) and (DYNAMIC in depths or prod(depths) > DEEPEST):
        others = [sizes[other] for other in summed_loops(op) if other != loop]
        tiles = 1 if DYNAMIC in others else max(1, BLOCK_DEPTH // (size * prod(others) or 1))
        pieces = sum_in_blocks(op, combiners, loop, tiles * size)
    return pieces


def sum_in_blocks(
    op: linalg.Structured, combiners: Sequence[arith.Combiner], loop: int, size: int
) -> list[linalg.Structured]:
    """Cut a reduction loop. Each block is summed from zero, and the blocks are added up in f64.

    Returns the op on the remainder, if there may be one, and then the op on a block.
    """
    b, copies = Builder.before(op), []
    symbols, extents = Symbols(b), checked_loop_sizes(b, op)
    count = symbols.of(extents[loop])
    blocks, rest = symbols.evaluate(count // size), symbols.evaluate(count % size)

    def add_tile(span: LoopRange, outputs: Sequence[Value]) -> Sequence[Value]:
        one = Tile(symbols, op, extents, {loop: span})
        copies.append(one.build([*map(one.operand, one.read)], outputs))
        return copies[-1].results or outputs

    def add_blocks() -> Sequence[Value]:
        parts = [temporary_like(b, output, output.element) for output in outputs]
        totals = [_total(b, *pair) for pair in zip(outputs, combiners)]
        with b.loop(0, blocks, carried=_tensors(totals)) as block:
            starts = [_restart(b, *triple) for triple in zip(parts, outputs, combiners)]
            sums = add_tile(LoopRange(symbols.of(block.index) * size, size), starts)
            updates = zip(sums, block.carried or totals, combiners)
            block.carried = _tensors([_combine(b, *triple) for triple in updates])
        results = [converted_into(b, *pair) for pair in zip(block.carried or totals, outputs)]
        if not op.results:
            for buffer in (*parts, *totals):
                release(b, buffer)
        return _tensors(results)

    outputs: Sequence[Value] = op.outputs
    if rest != 0:
        outputs = add_tile(LoopRange(symbols.of(blocks) * size, rest), outputs)
    if isinstance(blocks, int):
        op.replace(add_blocks())
    else:
        op.replace(b.choose((Term(b, blocks) > 0).value, add_blocks, lambda: _tensors(outputs)))
    return copies


def _tensors(values: Sequence[Value]) -> list[Value]:
    """Loops and branches yield tensors; a memref is updated in place."""
    return [value for value in values if types.is_tensor(value.type)]


def _total(b: Builder, output: Value, combiner: arith.Combiner) -> Value:
    element = types.f64 if isinstance(combiner, arith.AddF) else output.element
    return converted_into(b, output, temporary_like(b, output, element))


def _restart(b: Builder, part: Value, output: Value, combiner: arith.Combiner) -> Value:
    if (neutral := combiner.neutral) is None:
        return converted_into(b, output, part)
    fill = b.add(linalg.Fill.of(b.constant(neutral, part.element), part))
    return fill.result if fill.results else part


def _combine(b: Builder, part: Value, total: Value, combiner: arith.Combiner) -> Value:
    def body(new: Term, old: Term) -> Term:
        return old.apply(type(combiner), new.to(old.type))

    return computed(b, part.rank, [(part, range(part.rank))], (total, range(part.rank)), body)
