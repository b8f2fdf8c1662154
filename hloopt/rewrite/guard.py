"""The cost that a guarded rewrite must lower, which is why rewriting comes to an end.

A program's cost is the sum of its ops', and a natural number. From most to least significant:

1. arithmetic, weighed by `analysis.cost`;
2. elements written by anything but a pad;
3. elements written by pads, which therefore sink towards the program's results;
4. dimensions of the results of arithmetic, so that they shed those of size one;
5. ops, other than constants;
6. a preference among equals, for fewer operands and plainer ops;
7. elements of reshapes that only add or drop axes of size one, so that a slice passes them.

Any op but StableHLO's has only the fifth.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from hloopt.analysis.cost import elements, flops, instructions
from hloopt.core.nodes import Form, Op, Value, loose_value
from hloopt.rewrite.builder import Builder

_DIGIT = 192
"""Bits in each part of the cost: more than any sum of them can fill."""
_ONE_OP = 1 << 2 * _DIGIT

_INTRICACY = {"broadcast_in_dim": 1, "transpose": 2}


def cost(op: Op) -> int:
    if op.is_constant:
        return 0
    own = _tensor_cost(op.form) if op.name.startswith(("stablehlo.", "chlo.")) else _ONE_OP
    return own + _ONE_OP * len(op.descendants()) if op.regions else own


@lru_cache(maxsize=4096)
def _tensor_cost(form: Form) -> int:
    op: Any = form.make([loose_value(type_) for type_ in form.operand_types])
    name = op.name.partition(".")[2]
    written = sum(map(elements, op.results))
    arithmetic = flops(op) * instructions(op)
    moved, padded = 2 * written, 0
    if name == "reduce":  # A sum of n numbers takes n - 1 additions, however it is split.
        arithmetic = max(written, arithmetic - written)
    elif name == "dot_general":  # Reading an operand once for two dots is a gain.
        arithmetic += sum(map(elements, op.args))
    elif name == "reshape" and _long_sizes(op.operand) == _long_sizes(op.result):
        moved = 0
    elif name in ("reshape", "iota"):  # Just less than a copy, so that two halves beat one whole.
        moved = max(0, moved - 1)
    elif name == "pad":  # A negative edge hides a slice.
        moved, padded = (moved + 1) * op.crops, written
    rank = op.result.rank if arithmetic and name != "dot_general" else 0
    intricacy = _INTRICACY.get(name, 0) + len(op.args)
    relabelled, total = written * (name == "reshape" and not moved), 0
    for part in (arithmetic, moved, padded, rank, 1, intricacy, relabelled):
        total = (total << _DIGIT) + part
    return total


def _long_sizes(value: Value) -> list[int]:
    return [size for size in value.shape if size != 1]


def is_profitable(draft: Builder) -> bool:
    """Whether a pruned draft costs less than the ops that would really die."""
    balance = sum(map(cost, draft.drafted))
    for op in _dying(draft):
        balance -= cost(op)
        if balance < 0:
            return True
    return balance == 0 and _bypasses(draft)


def _dying(draft: Builder) -> Iterator[Op]:
    """The replaced ops, and then those that only they keep alive."""
    order = list(draft.replaced)
    dying = set(order)
    kept = {value.op for values in draft.replaced.values() for value in values}
    for op in order:
        yield op
        for value in op.args:
            source = value.op
            if source is None or source.is_constant or source in dying or source in kept:
                continue
            unused = all(use.operation in dying for r in source.results for use in r.uses)
            if unused and draft.context.effects.is_removable(source):
                dying.add(source)
                order.append(source)


def _bypasses(draft: Builder) -> bool:
    """Whether one op takes the root's place and reads from further up the graph.

    That is free, cannot go on for ever, and lets a shared op die once every user has done it.
    """
    new = [op for op in draft.drafted if not op.is_constant]
    if len(new) != 1 or len(draft.replaced) != 1:
        return False
    before, after = draft.root.args, new[0].args
    lost = [value.op for value in before if value not in after and value.op is not None]
    above = {value for op in lost for value in op.args}
    gained = [value for value in after if value not in before]
    return bool(above) and all(v in above or (v.op and v.op.is_constant) for v in gained)
