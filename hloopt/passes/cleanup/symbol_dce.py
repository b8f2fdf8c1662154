# /// pass
# summary = "Erase the private functions and globals that nothing refers to."
# ///
"""Private symbols that refer only to each other go too."""

from hloopt.analysis.references import modules_in, unreachable_symbols
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    changed = False
    for scope in reversed(modules_in(module)):
        for op in unreachable_symbols(scope):
            op.remove()
            changed = True
    return changed
