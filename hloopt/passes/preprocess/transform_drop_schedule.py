# /// pass
# summary = "Erase the schedules of MLIR's transform dialect, and the modules that only hold them."
# stage = "preprocess"
# ///

from hloopt.core.nodes import Op
from hloopt.dialects.builtin import Module

_MARK = "transform.with_named_sequence"


def run(module: Op) -> bool:
    changed = _MARK in module.attributes
    module.set_attribute(_MARK, None)
    for op in module.block:
        if op.name.startswith("transform.") and not any(result.used for result in op.results):
            op.remove()
            changed = True
        elif isinstance(op, Module) and run(op):
            if op.block.first is None:
                op.remove()
            changed = True
    return changed
