# /// pass
# summary = "Erase unreachable blocks, and ops that have no effect and no used result."
# ///
"""Unused reads and allocations count as having no effect."""

from hloopt.analysis.dominance import reverse_postorder
from hloopt.analysis.effects import Effects
from hloopt.core.nodes import Region
from hloopt.dialects import Unknown
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    changed = False
    while _sweep(module):
        changed = True
    return changed


def _sweep(module: Module) -> bool:
    """Backwards, as users mostly come after definitions."""
    effects, changed = Effects(module), False
    pending = module.descendants()
    while pending:
        op = pending.pop()
        results = op.results
        for region in op.regions:
            changed |= not isinstance(op, Unknown) and _drop_unreachable(region)
        if not (results and results[0].first_use) and op.parent and effects.is_dead(op):
            # The sweep may have passed them: a block can use the values of a later one.
            pending += [value.op for value in op.args if value.op]
            op.remove()
            changed = True
    return changed


def _drop_unreachable(region: Region) -> bool:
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
