# /// pass
# summary = "Write CHLO's ops, except erf, with StableHLO's."
# stage = "preprocess"
# acts-on = ["chlo."]
# ///
"""The formulas are in `conversion.to_core`, imported only when there is something to expand."""

from hloopt.core.nodes import Op
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    changed = False
    while found := _chlo_ops(module):  # A broadcasting op or a scan may leave others.
        from hloopt.conversion.to_core.expansions import expand

        for op in reversed(found):
            expand(op)
        changed = True
    return changed


def _chlo_ops(module: Module) -> list[Op]:
    ops = module.descendants()
    kinds = {kind for kind in {type(op) for op in ops} if kind.name.startswith("chlo.")}
    if not kinds:
        return []
    from hloopt.conversion.to_core import is_core

    return [op for op in ops if type(op) in kinds and not is_core(type(op))]
