# /// pass
# summary = "Erase unreachable blocks, and ops that have no effect and no used result."
# ///
"""Unused reads and allocations count as having no effect."""

from hloopt.analysis.effects import Effects
from hloopt.dialects import Unknown
from hloopt.dialects.builtin import Module
from hloopt.rewrite.blocks import drop_unreachable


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
            changed |= not isinstance(op, Unknown) and drop_unreachable(region)
        if not (results and results[0].first_use) and op.parent and effects.is_dead(op):
            # The sweep may have passed them: a block can use the values of a later one.
            pending += [value.op for value in op.args if value.op]
            op.remove()
            changed = True
    return changed
