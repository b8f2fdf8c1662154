"""Which producers are computed inside their consumers.

One sweep from the last op to the first.

By the time a producer is reached its users have their groups, so it is known how often each
group would evaluate it: once for every distinct path of slices, pads and broadcasts that leads
to it. That count is what keeps a chain of stencils from growing exponentially.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from hloopt.analysis import remarks
from hloopt.analysis.cost import elements
from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.schedule.fusion.outline import Fusion
from hloopt.schedule.fusion.summaries import (
    FusionKind,
    OpSummaries,
    OpSummary,
    Reads,
    follow,
    is_free,
)

# Costs are in vector instructions for one element.
_TRAFFIC = 3
"""Streaming an element through the caches."""
_LAUNCH = 2000
"""One more loop nest."""
_CODE = 200
"""One more op to compile."""
_MOST_OPS, _MOST_PATHS = 200, 16
"""These keep the time to decide, and to lower a fusion, linear."""


@dataclass(eq=False)
class _Group:
    kind: FusionKind
    ops: list[Op]
    """The root first."""
    size: int


@dataclass
class _Demand:
    """Who wants a value."""

    stored: bool = False
    """Whether any user needs it in memory."""
    reads: dict[_Group, Reads] = field(default_factory=dict)


def producer_fusions(block: Block, summaries: OpSummaries, duplicate: bool) -> list[Fusion]:
    """Last first: a root is in no other fusion, unless it is free."""
    demands: dict[Value, _Demand] = defaultdict(_Demand)
    groups: list[_Group] = []
    for op in [*reversed(block), *_free_ops_around(block, summaries)]:
        if (summary := summaries(op)) is None:
            for value in (*op.args, *(op.captures() if op.regions else ())):
                demands[value].stored = True
            continue
        demand = demands[op.result]
        if _transposes_a_contraction(op, summaries):
            summary = summary._replace(kind=FusionKind.CONTRACTION)
        joins = demand.reads if _fuses(op, summary, demand, duplicate) else {}
        for group in joins:
            group.ops.append(op)
            group.size += summary.ops
        if (demand.stored or not joins) and op.parent is block:
            kind = FusionKind.LOOP if summary.kind is FusionKind.FREE else summary.kind
            groups.append(_Group(kind, [op], summary.ops))
            joins = {**joins, groups[-1]: {(): elements(op.result)}}
        for value, step in zip(op.args, summary.reads):
            wanted = demands[value]
            wanted.stored |= step is None
            for group, reads in joins.items() if step else ():
                wanted.reads.setdefault(group, {}).update(follow(reads, step or {}))
    return [(g.kind, g.ops[::-1], g.ops[0].results) for g in groups if len(g.ops) > 1]


def _free_ops_around(block: Block, summaries: OpSummaries) -> list[Op]:
    """The free ops outside a loop or branch that it uses, users first."""
    found: dict[Op, None] = {}

    def visit(value: Value) -> None:
        op = value.op
        if op and op.parent is not block and op not in found and is_free(op) and summaries(op):
            for operand in op.args:
                visit(operand)
            found[op] = None

    if block.enclosing and not block.enclosing.isolated:
        for op in block:
            for value in op.args:
                visit(value)
    return list(reversed(found))


def _transposes_a_contraction(op: Op, summaries: OpSummaries) -> bool:
    """A microkernel can write its result in any order, so such a pair stays together."""
    if not isinstance(op, hlo.Transpose) or not op.operand.only_user:
        return False
    producer = op.operand.op
    if producer is None or producer.parent is not op.parent:
        return False
    return (summary := summaries(producer)) is not None and summary.kind is FusionKind.CONTRACTION


def _fuses(op: Op, summary: OpSummary, demand: _Demand, duplicate: bool) -> bool:
    """Whether the groups that read an op's result compute it themselves."""
    paths = sum(map(len, demand.reads.values()))
    if not paths or any(group.size + summary.ops > _MOST_OPS for group in demand.reads):
        return False
    if summary.kind is FusionKind.FREE:
        return all(len(reads) <= _MOST_PATHS for reads in demand.reads.values())
    if summary.kind is FusionKind.CONTRACTION:
        return isinstance(op.result.only_user, hlo.Transpose)
    if summary.kind is not FusionKind.LOOP or demand.stored or paths > _MOST_PATHS:
        return False
    if any(group.kind is FusionKind.CONTRACTION for group in demand.reads):
        return False
    size, users = elements(op.result), len(demand.reads)
    evaluations = sum(count for reads in demand.reads.values() for count in reads.values())
    if paths == 1 and evaluations <= size * 1.001:
        return True
    if not duplicate:
        return False
    loads = [sum(reads.values()) for reads in summary.reads if reads]
    work, streams = summary.work + sum(loads), sum(min(1.0, count) for count in loads)
    fused = (
        evaluations * work + users * size * streams * _TRAFFIC + (paths - 1) * summary.ops * _CODE
    )
    stored = size * (work + (streams + 2 + users) * _TRAFFIC) + evaluations + _LAUNCH
    if remarks.listening():
        detail = f"evaluated {evaluations / size:.3g} times an element by {users} users"
        verdict = "recomputed" if fused <= stored else "stored"
        remarks.remark(
            op, "fuse-producers", f"{verdict}: {detail}; cost {fused:.3g} to {stored:.3g}"
        )
    return fused <= stored
