# /// pass
# summary = "Rewrite linalg ops on buffers as plain scalar loops."
# stage = "lowering"
# accepts = "buffer"
# acts-on = ["linalg."]
# ///
"""The loops are the op's own, in order, except that a long sum of floats goes innermost."""

from math import prod

from hloopt.analysis.combiners import combiners_of, summed_loops
from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import linalg, memref
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder, Index
from hloopt.emit.shapes import checked_loop_sizes
from hloopt.emit.sums import TERMS, block_sizes, has_sum, partial_sums, summing_loop


def run(module: Module) -> bool:
    ops = module.find(linalg.Structured)
    for op in ops:
        _expand(op)
        op.remove()
    return bool(ops)


def _expand(op: linalg.Structured) -> None:
    b = Builder.before(op)
    sizes, summed = checked_loop_sizes(b, op), _long_sum(op)
    outer = [loop for loop in range(len(sizes)) if loop not in summed]
    combiners, count = combiners_of(op) or [], len(op.inputs)
    point: list[Index] = [0] * len(sizes)

    def place(operand: int) -> list[Value]:
        return [b.index(b.evaluate(expr, point)) for expr in op.indexing_maps[operand].results]

    def step(places: list[list[Value]], totals: list[Value]) -> list[Value]:
        scalars: dict[Value, Value] = {
            scalar: b(memref.Load, value, index) if types.is_memref(value.type) else value
            for scalar, value, index in zip(op.block.args, op.args, places)
            if scalar.used
        }
        scalars.update(zip(op.block.args[count:], totals))
        *body, last = op.block
        for inner in body:
            if isinstance(inner, linalg.Index):
                scalars[inner.result] = b.index(point[inner.dim])
            else:
                b.add(inner.copy(scalars))
        return [scalars.get(value, value) for value in last.args]

    def add_up(loops: list[int], totals: list[Value]) -> list[Value]:
        depth = sizes[loops[0]]
        with summing_loop(b, depth, block_sizes(depth), combiners, totals) as loop:
            point[loops[0]] = loop.index
            if loops[1:]:
                with partial_sums(b, combiners, loop):
                    loop.carried = add_up(loops[1:], loop.carried)
            else:
                loop.carried = step([*map(place, range(count))], loop.carried)
        return loop.carried

    with b.loops([sizes[loop] for loop in outer]) as nest:
        for loop, index in zip(outer, nest.indices):
            point[loop] = index
        if summed:
            written = [*map(place, range(count, len(op.args)))]
            results = add_up(summed, [b(memref.Load, *pair) for pair in zip(op.outputs, written)])
        else:
            places = [*map(place, range(len(op.args)))]
            results, written = step(places, []), places[count:]
        for value, buffer, where in zip(results, op.outputs, written):
            b.add(memref.Store.build(value, buffer, where))


def _long_sum(op: linalg.Structured) -> list[int]:
    """The loops of a sum that should be taken in blocks, if there is one."""
    loops = summed_loops(op)
    depths = [op.loop_sizes()[loop] for loop in loops]
    is_long = types.DYNAMIC in depths or prod(depths) > 2 * TERMS
    reads_totals = any(output in op.inputs for output in op.outputs)
    return loops if is_long and not reads_totals and has_sum(combiners_of(op) or []) else []
