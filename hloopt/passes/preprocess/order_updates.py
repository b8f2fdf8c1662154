# /// pass
# summary = "Put the reads of a large array before its update, and keep them there during fusion."
# stage = "preprocess"
# acts-on = ["stablehlo.dynamic_update_slice", "stablehlo.scatter"]
# ///

from hloopt.analysis.effects import Effects
from hloopt.analysis.signature import updates_of
from hloopt.dialects import func
from hloopt.dialects.builtin import Module
from hloopt.schedule.updates.order import Orderer


def run(module: Module) -> bool:
    effects, changed = Effects(module), False
    for function in module.find(func.Func):
        if not function.is_declaration and function.block.next_block is None:
            updated = updates_of(function)
            orderer = Orderer(effects, [v for v in function.block.args if v.index not in updated])
            orderer.order(function.block)
            changed |= orderer.changed
    return changed
