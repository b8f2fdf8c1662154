# /// pass
# summary = "Note each public function's FLOPs, so that hloopt-run can report a rate once it is lowered."
# stage = "preprocess"
# ///

from hloopt.analysis.flops import flops_of
from hloopt.analysis.symbols import symbol_table
from hloopt.core import attributes
from hloopt.core.attribute_names import FLOPS
from hloopt.dialects.builtin import Module
from hloopt.dialects.func import Func


def run(module: Module) -> bool:
    symbols, changed = symbol_table(module), False
    for function in symbols.values():
        is_new = (
            isinstance(function, Func) and function.is_public and FLOPS not in function.attributes
        )
        if is_new and (flops := flops_of(function, symbols)):
            function.set_attribute(FLOPS, attributes.integer(flops))
            changed = True
    return changed
