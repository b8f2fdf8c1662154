# /// pass
# summary = "Take each deep product, and each sum of dynamic length, a block at a time."
# accepts = "buffer"
# acts-on = ["linalg."]
# ///
"""A microkernel, like a run of dynamic tiles, adds all its terms in a row. So each block is summed
from zero into a temporary, and the blocks are added up in f64.

Vector loops and scalar loops over static sizes make their own blocks, in registers.
"""

from math import lcm, prod

from hloopt.analysis.combiners import COMBINERS, combiners_of, summed_loops
from hloopt.analysis.contraction import BLOCK_DEPTH, DEEPEST, contraction_of
from hloopt.analysis.loops import blocks_of, divided_dims
from hloopt.core import affine, types
from hloopt.core.affine import Expr, Map
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import arith, linalg, memref
from hloopt.dialects.builtin import Module
from hloopt.dialects.common import layouts
from hloopt.emit import Builder, Index, Term
from hloopt.emit.shapes import checked_loop_sizes, computed, dim_sizes
from hloopt.emit.structured import reindexed
from hloopt.emit.sums import has_sum
from hloopt.emit.temporaries import converted_into, release, temporary_like


def run(module: Module) -> bool:
    changed = False
    for op in module.find(linalg.Structured):
        changed |= _block(op, summed_loops(op))
    return changed


def _block(op: linalg.Structured, summed: list[int]) -> bool:
    """Cut one of the loops `summed`. If that leaves the blocks too deep, cut the others too."""
    sizes, combiners = op.loop_sizes(), combiners_of(op) or []
    summed = [loop for loop in summed if _can_cut(op, loop)]
    if not summed or 0 in sizes or not has_sum(combiners) or not _is_too_deep(op):
        return False
    loop = min(summed, key=lambda loop: (sizes[loop] != DYNAMIC, -sizes[loop]))
    others = [other for other in summed if other != loop]
    depths = [sizes[other] for other in others]
    size = 1 if DYNAMIC in depths else max(1, BLOCK_DEPTH // prod(depths))
    granule = lcm(*(n for e in _indices(op) for dim, n in blocks_of(e) if dim == loop))
    size = -(-size // granule) * granule
    b = Builder.before(op)
    count = checked_loop_sizes(b, op)[loop]
    blocks, rest = (b.evaluate(e, [count]) for e in (affine.dim(0) // size, affine.dim(0) % size))
    if rest != 0:
        _add_part(b, op, loop, blocks, size, rest, list(op.outputs))

    def add_blocks() -> tuple[()]:
        parts = [temporary_like(b, output, output.element) for output in op.outputs]
        totals = [_total(b, *pair) for pair in zip(op.outputs, combiners)]
        with b.loop(0, blocks) as block:
            for part, output, combiner in zip(parts, op.outputs, combiners):
                _restart(b, part, output, combiner)
            _block(_add_part(b, op, loop, block.index, size, size, parts), others)
            for part, total, combiner in zip(parts, totals, combiners):
                _combine(b, part, total, combiner)
        for total, output in zip(totals, op.outputs):
            converted_into(b, total, output)
        for buffer in (*parts, *totals):
            release(b, buffer)
        return ()

    if isinstance(blocks, int):
        add_blocks()
    else:
        b.choose((Term(b, blocks) > 0).value, add_blocks)
    op.remove()
    return True


def _indices(op: linalg.Structured) -> list[Expr]:
    return [expr for function in op.indexing_maps for expr in function.results]


def _is_too_deep(op: linalg.Structured) -> bool:
    depths = [op.loop_sizes()[loop] for loop in summed_loops(op)]
    if DYNAMIC in depths:
        return True
    # Tiles of dynamic sizes may each become a microkernel.
    in_a_row = contraction_of(op) is not None or DYNAMIC in op.loop_sizes()
    return in_a_row and prod(depths) > DEEPEST


def _can_cut(op: linalg.Structured, loop: int) -> bool:
    """Whether every operand can be sliced along a loop."""
    if op.results or any(output in op.inputs for output in op.outputs):
        return False
    if not all(layouts.is_strided(v.type) for v in op.args if types.is_memref(v.type)):
        return False
    return all(
        loop not in divided_dims(expr) - dict(blocks_of(expr)).keys()
        and (expr.coefficient(loop) > 0 or all(op.loop_sizes()[i] != DYNAMIC for i in expr.dims()))
        for expr in _indices(op)
        if loop in expr.dims()
    )


def _total(b: Builder, output: Value, combiner: Op) -> Value:
    element = types.f64 if isinstance(combiner, arith.AddF) else output.element
    return converted_into(b, output, temporary_like(b, output, element))


def _restart(b: Builder, part: Value, output: Value, combiner: Op) -> None:
    if (neutral := COMBINERS[type(combiner)][1]) is None:
        converted_into(b, output, part)
    else:
        b.add(linalg.Fill.of(b.constant(neutral, part.element), part))


def _combine(b: Builder, part: Value, total: Value, combiner: Op) -> None:
    def body(new: Term, old: Term) -> Term:
        return old.apply(type(combiner), new.to(old.type))

    computed(b, part.rank, [(part, range(part.rank))], (total, range(part.rank)), body)


def _add_part(
    b: Builder,
    op: linalg.Structured,
    loop: int,
    block: Index,
    size: int,
    length: Index,
    outputs: list[Value],
) -> linalg.Generic:
    """The op on the first `length` steps of one block of a loop."""
    counters = [affine.dim(i) for i in range(len(op.iterator_types))]
    counters[loop] += affine.symbol(0) * size
    sizes: list[Index] = list(op.loop_sizes())
    sizes[loop] = length

    def window(expr: Expr, extent: Index) -> tuple[Index, Index, Expr]:
        """The offset and size of a slice along one dimension, and the index into it."""
        if loop not in expr.dims():
            return 0, extent, expr
        moved = expr.substitute(counters)
        start = Expr(tuple(term for term in moved.terms if term[0][0] == "s"))
        own = moved - start
        known = [n if isinstance(n, int) else DYNAMIC for n in sizes]
        if own.dim is not None:
            return b.evaluate(start, (), [block]), length, own
        if any(known[dim] == DYNAMIC for dim in own.dims()):
            offset = b.evaluate(start, (), [block])
            return offset, b.offset([(extent, 1), (offset, -1)]), own
        low, high = own.bounds(known)
        return b.evaluate(start + low, (), [block]), high - low + 1, own - low

    inputs, maps = list(op.inputs), list(op.indexing_maps)
    for at, (value, function) in enumerate(zip(op.inputs, maps)):
        if any(loop in expr.dims() for expr in function.results):
            offsets, shape, index = zip(*map(window, function.results, dim_sizes(b, value)))
            inputs[at] = b.add(memref.Subview.of(value, offsets, shape)).result
            maps[at] = Map(function.dims, index)
    body = reindexed(b, op, op.block.args, counters, [b.index(block)])
    return b.add(linalg.Generic.of(inputs, outputs, maps, op.iterator_types, body))
