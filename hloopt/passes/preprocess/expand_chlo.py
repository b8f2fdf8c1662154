# /// pass
# summary = "Write CHLO's ops, except erf, with StableHLO's."
# stage = "preprocess"
# ///
"""The formulas are in `expansions`, which is imported only when there is something to expand."""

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
    kinds = {
        k for k in {type(op) for op in ops} if k.name.startswith("chlo.") and k.name != "chlo.erf"
    }
    return [op for op in ops if type(op) in kinds] if kinds else []
