"""Simplifying the graph of a region's blocks, which no rule on one op can see."""

from collections import Counter
from collections.abc import Sequence

from hloopt.analysis.dominance import reverse_postorder
from hloopt.core.nodes import Block, Op, Region, Value
from hloopt.dialects import cf
from hloopt.rewrite.patterns import has_foreign_attributes

Edge = tuple[Block, Sequence[Value]]


def edges_of(op: cf.Branch) -> list[Edge]:
    return [(target, tuple(values)) for target, values in zip(op.targets, op.passed())]


def with_edges(op: cf.Branch, edges: Sequence[Edge]) -> Op:
    """The same choice among other edges, in no block."""
    targets, (first, *others) = [target for target, _ in edges], [values for _, values in edges]
    if isinstance(op, cf.CondBr):
        made: Op = cf.CondBr.build(
            op.condition, first, *others, targets=targets, branch_weights=op.branch_weights
        )
    elif isinstance(op, cf.Switch):
        made = cf.Switch.build(
            op.flag,
            first,
            [value for values in others for value in values],
            targets=targets,
            case_values=op.case_values,
            case_operand_segments=[*map(len, others)],
        )
    else:
        made = cf.Br.build(first, targets=targets)
    made.attributes = op.attributes
    return made.placed_like(op)


def simplify_blocks(region: Region) -> bool:
    return any([drop_unreachable(region), _join_lines(region), _drop_arguments(region)])


def drop_unreachable(region: Region) -> bool:
    if region.is_empty or region.entry.next_block is None:
        return False
    reachable, blocks = set(reverse_postorder(region)), region.take_blocks()
    for block in blocks:
        if block in reachable:
            region.append(block)
        else:
            for op in block:
                op.remove()
    return len(reachable) < len(blocks)


def _join_lines(region: Region) -> bool:
    """Append to a block the one that it jumps to, if nothing else leads there."""
    entries = Counter(target for block in region for target in block.last.targets)
    joined = set()
    for block in reverse_postorder(region):
        while block not in joined and type(jump := block.last) is cf.Br:
            if entries[target := jump.targets[0]] > 1:
                break
            for argument, value in zip(target.args, jump.args):
                argument.replace_uses(value)
            jump.remove()
            for op in target:
                block.insert(op, None)
            joined.add(target)
    for block in region.take_blocks():
        if block not in joined:
            region.append(block)
    return bool(joined)


def _drop_arguments(region: Region) -> bool:
    """Those that nothing uses, or that get the same value along every edge."""
    incoming: dict[Block, list[Sequence[Value]]] = {block: [] for block in region}
    branches, fixed = [], {region.entry}
    for block in region:
        if isinstance(op := block.last, cf.Branch) and not has_foreign_attributes(op):
            branches.append(op)
        else:
            fixed.update(op.targets)
    for op in branches:
        for target, values in edges_of(op):
            incoming[target].append(values)
    for block in [block for block in region if block not in fixed]:
        for argument, *given in zip(block.args, *incoming[block]):
            # A value may have been replaced since; then the next round sees to it.
            if len(distinct := set(given) - {argument}) == 1 and (value := distinct.pop()).used:
                argument.replace_uses(value)
    kept = {
        block: [argument.index for argument in block.args if argument.used]
        for block in region
        if block not in fixed and not all(argument.used for argument in block.args)
    }
    for op in branches:
        if any(target in kept for target in op.targets):
            edges = [
                (target, [values[at] for at in kept[target]] if target in kept else values)
                for target, values in edges_of(op)
            ]
            assert op.parent is not None
            op.parent.append(with_edges(op, edges))
            op.remove()
    for block, positions in kept.items():
        block.set_args([block.args[at] for at in positions])
    return bool(kept)
