# /// pass
# summary = "Convert func alone to the LLVM dialect, and record each public signature."
# stage = "lowering"
# accepts = "buffer"
# ///

from hloopt.dialects.builtin import Module
from hloopt.passes.lowering.to_llvm import convert


def run(module: Module) -> bool:
    return convert(module, "func")
