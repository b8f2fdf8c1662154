# /// pass
# summary = "Convert memref alone to pointers and address arithmetic."
# stage = "lowering"
# accepts = "buffer"
# ///

from hloopt.dialects.builtin import Module
from hloopt.passes.lowering.to_llvm import convert


def run(module: Module) -> bool:
    return convert(module, "memref")
