"""Which StableHLO ops are unrolled to scalars, so that their elements live in registers.

Unrolling makes more code than a loop nest does. So a tensor of several elements is unrolled only
in a loop, where that pays, and only as far as the loop's code stays small.
"""

from collections.abc import Iterator
from math import prod

from hloopt.analysis.cost import elements
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.schedule.fusion.summaries import is_free, is_recomputable

_OUTSIDE_LOOPS = 2
"""The most elements where the code runs once. A random key has two."""
_MOST_SCALARS, _MOST_GROWTH = 3000, 3
"""A loop may unroll to this many scalars, or to this many times its own ops."""
_MOST_CARRIED = 512
"""The time that LLVM takes to give them registers grows faster than their number."""
_MOST_TERMS = 4
"""A product or a reduction may take this many times as many steps as a tensor has elements."""
_VECTOR, _MOVE = 8, 8
"""A tensor that fills a vector is slow to pass between scalars and a loop nest. There must be
this many unrolled ops for each element that is."""


def scalar_ops(function: Op, most_in_loops: int) -> dict[Op, int]:
    """The ops to unroll, each with the most elements that a value in its registers may have."""
    chosen: dict[Op, int] = {}

    def choose(owner: Op) -> None:
        for op in _children(owner):
            if isinstance(op, hlo.While):
                chosen.update(_in_loop(op, most_in_loops))
                continue
            if _steps(op, most := min(_OUTSIDE_LOOPS, most_in_loops)):
                chosen[op] = most
            if isinstance(op, hlo.Branching):
                choose(op)

    choose(function)
    # A view that only loop nests read is better left to them, which get it for nothing.
    for op in reversed(list(chosen)):
        if is_free(op) and not any(user in chosen or user.terminator for user in op.result.users):
            del chosen[op]
    return chosen


def is_tiny(value: Value, most: int) -> bool:
    return types.is_tensor(value.type) and 0 < elements(value) <= most


def _children(owner: Op) -> Iterator[Op]:
    return (op for region in owner.regions for block in region for op in block)


def _with_nested(op: Op) -> Iterator[Op]:
    pending = [op]
    while pending:
        yield (op := pending.pop())
        if isinstance(op, hlo.While | hlo.Branching):
            pending += reversed([*_children(op)])


def _in_loop(loop: Op, most: int) -> dict[Op, int]:
    ops = list(_with_nested(loop))
    while most > 0:
        steps = {op: count for op in ops if (count := _steps(op, most))}
        total = sum(count for op, count in steps.items() if not is_free(op))
        is_small = total <= max(_MOST_SCALARS, _MOST_GROWTH * len(ops))
        is_small &= all(steps.get(op, 0) <= _MOST_CARRIED for op in ops if op.is_loop)
        nests = [op for op in ops if op not in steps and op.results and not is_free(op)]
        shared = {
            value for op in nests for value in (*op.args, *op.results) if is_tiny(value, most)
        }
        moved = sum(size for size in map(elements, shared) if size >= _VECTOR)
        if is_small and moved * _MOVE <= total:
            return dict.fromkeys(steps, most)
        most = most * 2 // 3
    return {}


def _steps(op: Op, most: int) -> int:
    """About how many scalar ops it unrolls to; 0 if it should not be unrolled."""
    if isinstance(op, hlo.While | hlo.Branching):
        return sum(elements(result) for result in op.results if is_tiny(result, most))
    if not isinstance(op, hlo.HloOp) or not op.results or not op.args:
        return 0
    if not all(types.is_tensor(v.type) and elements(v) for v in (*op.args, *op.results)):
        return 0
    size = elements(op.results[0])
    if isinstance(op, hlo.DynamicUpdateSlice):
        return _update_steps(size, elements(op.new_values), most)
    if isinstance(op, hlo.Scatter):
        same_types = all(x.type is y.type for x, y in zip(op.inputs, op.results))
        return _update_steps(size, elements(op.updates[0]), most) * same_types
    if size > most or not all(elements(v) <= most or _is_stored(v, op) for v in op.args):
        return 0
    if isinstance(op, hlo.DotGeneral):
        size *= prod(op.lhs.shape[dim] for dim in op.numbers.lhs_contracting_dimensions)
        return size * (size <= _MOST_TERMS * most)
    if isinstance(op, hlo.Reduce):
        return elements(op.args[0]) * is_tiny(op.args[0], most)
    return size * (is_free(op) or is_recomputable(op))


def _update_steps(size: int, updated: int, most: int) -> int:
    """In registers, each update is a select for every element that it may change."""
    if size <= most:
        return size + updated if updated <= most else 0
    return updated if updated <= min(most, _MOST_TERMS) else 0


def _is_stored(value: Value, user: Op) -> bool:
    """Whether it is in memory anyway. If not, fusion computes only the elements that are read."""
    if (op := value.op) is None:
        return True
    if isinstance(op, hlo.Rearranging):
        source = op.operand.op
        return not (source and is_free(source)) and _is_stored(op.operand, user)
    return op.parent is not user.parent or not is_recomputable(op)
