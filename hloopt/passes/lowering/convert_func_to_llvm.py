# /// pass
# summary = "Convert func alone to the LLVM dialect, and record each public signature."
# stage = "lowering"
# after = "convert-scf-to-cf"
# accepts = "buffer"
# ///

from hloopt.conversion.to_llvm import convert
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    return convert(module, "func")
