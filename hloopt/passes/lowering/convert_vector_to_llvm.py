# /// pass
# summary = "Convert vector alone to the LLVM dialect."
# stage = "lowering"
# accepts = "buffer"
# ///

from hloopt.dialects.builtin import Module
from hloopt.passes.lowering.to_llvm import convert


def run(module: Module) -> bool:
    return convert(module, "vector")
