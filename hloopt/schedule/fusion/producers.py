"""Which producers are computed inside their consumers.

One sweep from the last op to the first.

By the time a producer is reached its users have their groups, so it is known how often each
group would evaluate it: once for every distinct path of slices, pads and broadcasts that leads
to it. That count is what keeps a chain of stencils from growing exponentially.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from math import prod

from hloopt.analysis import remarks
from hloopt.analysis.cost import elements
from hloopt.analysis.trip_counts import trip_count
from hloopt.core import types
from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.schedule.columns import pays_to_transpose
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
_MOST_OPS_WITH_FREE = 4 * _MOST_OPS
"""A full group still takes in its views, or each would be stored by a kernel of its own."""
_MOST_SHUFFLES = 2
"""Reshapes of a transpose on one path. Each may divide every index, which a copy need not."""
_MOST_BRANCHES, _MOST_BRANCHES_IN_ALL = 16, 64
"""Each piece of a concatenation is lowered by itself, so nested ones multiply the code of an
operand that their pieces share. These are for one path, and for all of a group's."""


@dataclass(eq=False)
class _Group:
    """An op, and the producers that are fused into it so far."""

    kind: FusionKind
    ops: list[Op]
    """The root first."""
    size: int
    inputs: set[Value]
    """What it reads from memory, unless more ops join."""

    def has_room_for(self, op: Op, summary: OpSummary, most_buffers: int) -> bool:
        if _needs_no_buffer(op):
            return True
        most_ops = _MOST_OPS_WITH_FREE if summary.kind is FusionKind.FREE else _MOST_OPS
        more = len(buffers_read_by(op) - self.inputs) - 1
        buffers = len(self.inputs) + len(self.ops[0].results)
        return self.size + summary.ops <= most_ops and (more <= 0 or buffers + more <= most_buffers)


def _needs_no_buffer(op: Op | None) -> bool:
    return op is not None and not op.args and is_free(op)


def buffers_read_by(op: Op) -> set[Value]:
    return {value for value in op.args if not _needs_no_buffer(value.op)}


@dataclass
class _Demand:
    """Who wants a value."""

    stored: bool = False
    """Whether any user needs it in memory."""
    reads: dict[_Group, Reads] = field(default_factory=dict)


def producer_fusions(
    block: Block, summaries: OpSummaries, duplicate: bool, most_buffers: int
) -> list[Fusion]:
    """Last first: a root is in no other fusion, unless it is free."""
    demands: dict[Value, _Demand] = defaultdict(_Demand)
    groups: list[_Group] = []
    for op in [*reversed(block), *_free_ops_around(block, summaries)]:
        if (summary := summaries(op)) is None:
            for value in op.args:
                demands[value].stored = True
            continue
        demand = demands[op.result]
        if op.parent is block and not demand.stored:
            demand.stored = any(user.parent is not block for user in op.result.users)
        if _transposes_a_contraction(op, summaries):
            summary = summary._replace(kind=FusionKind.CONTRACTION)
        fits = all(group.has_room_for(op, summary, most_buffers) for group in demand.reads)
        may_repeat = duplicate and not _is_epilogue(op, summaries)
        fits = fits and not _is_scanned_by_columns(op, block, demand)
        joins = demand.reads if fits and _fuses(op, summary, demand, may_repeat) else {}
        for group in joins:
            group.ops.append(op)
            group.size += summary.ops
            group.inputs.discard(op.result)
            group.inputs |= buffers_read_by(op)
        if (demand.stored or not joins) and op.parent is block:
            kind = FusionKind.LOOP if summary.kind is FusionKind.FREE else summary.kind
            groups.append(_Group(kind, [op], summary.ops, buffers_read_by(op)))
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


def _is_epilogue(op: Op, summaries: OpSummaries) -> bool:
    """Whether it alone reads a product of its own shape. Its result is then stored in place of
    the product's, so computing it again in each user would save nothing."""
    return any(
        value.shape == op.results[0].shape
        and value.only_user is op
        and value.op is not None
        and value.op.parent is op.parent
        and (summary := summaries(value.op)) is not None
        and summary.kind is FusionKind.CONTRACTION
        for value in op.args
    )


def _paths_to_operands(summary: OpSummary, demand: _Demand) -> Iterator[Reads]:
    """How each group would read each operand whose elements the op moves."""
    for step in summary.reads:
        if step and any(step):
            yield from (follow(reads, step) for reads in demand.reads.values())


def _shuffles_too_often(summary: OpSummary, demand: _Demand) -> bool:
    return any(
        sum(a.kind is hlo.Reshape and b.kind is hlo.Transpose for a, b in pairwise(path))
        > _MOST_SHUFFLES
        for paths in _paths_to_operands(summary, demand)
        for path in paths
    )


def _branches_too_often(summary: OpSummary, demand: _Demand) -> bool:
    for paths in _paths_to_operands(summary, demand):
        pieces = ([len(f.operand_types) for f in p if f.kind is hlo.Concatenate] for p in paths)
        branches = [*map(prod, filter(None, pieces))]
        if max(branches, default=0) > _MOST_BRANCHES or sum(branches) > _MOST_BRANCHES_IN_ALL:
            return True
    return False


def _is_scanned_by_columns(op: Op, block: Block, demand: _Demand) -> bool:
    """Whether each step of a loop would read one column of what `op` transposes before the loop,
    as a scan under `vmap` does. Transposing it once is faster."""
    loop = block.enclosing
    if op.parent is block or not isinstance(op, hlo.Transpose) or not isinstance(loop, hlo.While):
        return False
    trips = trip_count(loop) or op.result.shape[0]
    if not pays_to_transpose(op.operand.shape, op.permutation[0], trips):
        return False
    return any(
        form.kind is hlo.DynamicSlice and types.shape_of(form.result_types[0])[0] == 1
        for reads in demand.reads.values()
        for path in reads
        for form in path
    )


def _fuses(op: Op, summary: OpSummary, demand: _Demand, duplicate: bool) -> bool:
    """Whether the groups that read an op's result compute it themselves."""
    paths = sum(map(len, demand.reads.values()))
    if not paths or _shuffles_too_often(summary, demand):
        return False
    if summary.kind is FusionKind.FREE:
        few = all(len(reads) <= _MOST_PATHS for reads in demand.reads.values())
        return few or _needs_no_buffer(op)
    if summary.kind is FusionKind.CONTRACTION:
        return isinstance(op.result.only_user, hlo.Transpose)
    if summary.kind is not FusionKind.LOOP or demand.stored or paths > _MOST_PATHS:
        return False
    if any(group.kind is FusionKind.CONTRACTION for group in demand.reads):
        return False
    if _branches_too_often(summary, demand):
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
