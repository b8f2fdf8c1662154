"""Which values of a function are stored, and which of them share a loop nest."""

from collections.abc import Hashable

from hloopt.core.attribute_names import FUSION
from hloopt.core.nodes import Op, Value
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.schedule.fusion.summaries import is_free

NestGroups = dict[Op, list[Op]]
"""For each op whose results are stored, all the ops of its loop nest."""


def group_into_nests(function: func.Func) -> NestGroups:
    if FUSION not in function.attributes:
        found = function.find(hlo.HloOp)
        return {op: [op] for op in found if not is_free(op) and not _in_scalar_body(op)}
    *ops, last = function.block
    keys = _keys(ops)
    readers: dict[Value, set[Hashable]] = {}
    by_key: dict[Hashable, list[Op]] = {}
    returned = set(last.args)
    for op in reversed(ops):
        nests = {key for result in op.results for key in readers.get(result, ())}
        shared = len(nests) > 1 and not (is_free(op) or isinstance(op, (hlo.Pad, hlo.Concatenate)))
        if isinstance(op, hlo.Reshape) and op.result in returned:
            returned.add(op.operand)
        elif shared or _ends_a_nest(op) or op.result in returned:
            by_key.setdefault(keys[op], []).insert(0, op)
            nests = {keys[op]}
        for value in op.args:
            readers.setdefault(value, set()).update(nests)
    return {op: nest for nest in by_key.values() for op in nest}


def _ends_a_nest(op: Op) -> bool:
    return bool(op.regions) or isinstance(op, (hlo.Contraction, hlo.DynamicUpdateSlice))


def _keys(ops: list[Op]) -> dict[Op, Hashable]:
    """Ops may share a nest if they loop alike, and wait for as many nests before them."""
    depth: dict[Value, int] = {}
    keys: dict[Op, Hashable] = {}
    for op in ops:
        level = max((depth.get(value, 0) for value in op.args), default=0)
        depth.update(dict.fromkeys(op.results, level + _ends_a_nest(op)))
        if isinstance(op, hlo.Reduce):
            keys[op] = level, op.args[0].shape, op.dimensions
        else:
            keys[op] = (level, op.result.shape) if isinstance(op, hlo.Elementwise) else op
    return keys


def _in_scalar_body(op: Op) -> bool:
    owner = op.enclosing
    return isinstance(owner, hlo.HloOp) and not isinstance(owner, (hlo.While, hlo.Branching))
