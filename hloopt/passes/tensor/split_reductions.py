# /// pass
# summary = "Reduce in parts and then combine them, where there are too few results to share among threads."
# stage = "tensor"
# accepts = "tensor"
# ///
"""A very deep contraction is split as well, so that each part of its operands stays in cache."""

from math import ceil, prod

from hloopt.core import affine, types
from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import arith, linalg
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.emit.structured import empty, filled, generic, reindexed
from hloopt.ir.combiners import COMBINERS, combiners_of
from hloopt.ir.contraction import contraction_of, lanes_of, panel_width
from hloopt.ir.loops import covers, is_regular
from hloopt.ir.target import Target, target_of
from hloopt.passes.tensor.untiled import untouched_generics

_SMALLEST_PART = 1 << 15
"""Points. Fewer are not worth another thread."""
_DEEPEST, _DEPTH, _SHALLOWEST = 4096, 1024, 256
"""Of a contraction: what must be split, what it is split to, and the least that pays."""
_FEW_ROWS, _LARGE = 24, 1 << 20
_MOST_PARTIAL_BYTES = 16 << 20


def run(module: Module) -> bool:
    changed = False
    for op in filter(_is_splittable, untouched_generics(module)):
        sizes, wanted = op.loop_sizes(), range(1, max(1, _parts(op, target_of(module))) + 1)
        summed = [loop for loop, kind in enumerate(op.iterator_types) if kind == "reduction"]
        counts = [max(n for n in wanted if sizes[loop] % n == 0) for loop in summed]
        if (parts := max(counts)) > 1 and (combiners := combiners_of(op)):
            _split(op, summed[counts.index(parts)], parts, combiners)
            changed = True
    return changed


def _is_splittable(op: linalg.Generic) -> bool:
    if "reduction" not in op.iterator_types or not all(map(is_regular, op.args)):
        return False
    for output, written in zip(op.outputs, op.indexing_maps[len(op.inputs) :]):
        fill = output.made_by(linalg.Fill)
        if fill is None or fill.inputs[0].type is not output.element or not covers(output, written):
            return False
    return 1 not in op.loop_sizes() and prod(op.loop_sizes()) >= 2 * _SMALLEST_PART


def _parts(op: linalg.Generic, target: Target) -> int:
    points, results, element = prod(op.loop_sizes()), prod(op.result.shape), op.result.element
    depth, room = points // results, _MOST_PARTIAL_BYTES // (results * types.byte_width(element))
    if c := contraction_of(op):
        rows, width = c.count(c.m), panel_width(target, element)
        if c.is_ready and rows < _FEW_ROWS and c.b_bytes > _LARGE and c.sizes[c.n] > width:
            # B is read once, from memory, and that is fast only along a few whole rows at a time.
            return min(room, depth // max(32, 8 * rows))
        if depth > _DEEPEST:
            return min(room, depth // _DEPTH)
        tiles = c.count(c.batch) * ceil(rows / 16) * ceil(c.sizes[c.n] / width)
        most = depth // _SHALLOWEST
    else:
        lanes = lanes_of(target, element)
        tiles = results if op.iterator_types[-1] == "reduction" else ceil(results / lanes)
        most = depth // (4 * lanes)
    if tiles >= 2 * target.cores:
        return 1
    return min(most, room, 4 * target.cores, points // _SMALLEST_PART)


def _split(op: linalg.Generic, loop: int, parts: int, combiners: list[Op]) -> None:
    """The parts are a new, first loop, and a new, first dimension of each result."""
    b, sizes, count = Builder.before(op), [parts, *op.loop_sizes()], len(op.inputs)
    sizes[loop + 1] //= parts
    kept = [i for i, size in enumerate(sizes) if size > 1]
    part, *loops = affine.renumbering(kept, len(sizes))
    loops[loop] += part * sizes[loop + 1]
    indices = [[expr.substitute(loops) for expr in one.results] for one in op.indexing_maps]
    partials = [
        (_blank_parts(b, parts, output, combiner), [part, *index])
        for output, combiner, index in zip(op.outputs, combiners, indices[count:])
    ]
    summed = [i for i, old in enumerate(kept) if old and op.iterator_types[old - 1] == "reduction"]
    body = reindexed(b, op, op.block.args, loops)
    split = generic(b, [sizes[i] for i in kept], summed, [*zip(op.inputs, indices)], partials, body)
    op.replace([_combined(b, *triple) for triple in zip(split.results, op.outputs, combiners)])


def _blank_parts(b: Builder, parts: int, output: Value, combiner: Op) -> Value:
    assert output.op is not None
    start, neutral = output.op.args[0], COMBINERS[type(combiner)][1]
    if neutral is not None and arith.constant_of(start) != neutral:
        start = b.constant(neutral, output.element)
    return filled(b, empty(b, (parts, *output.shape), output.element), start)


def _combined(b: Builder, partial: Value, initial: Value, combiner: Op) -> Value:
    kept = [dim for dim, size in enumerate(partial.shape) if size > 1]
    sizes, index = [partial.shape[dim] for dim in kept], affine.renumbering(kept, partial.rank)
    body = Block([initial.element] * 2)
    body.append(linalg.Yield.build(body.append(combiner.copy_with(body.args[::-1])).results))
    return generic(b, sizes, [0], [(partial, index)], [(initial, index[1:])], body).result
