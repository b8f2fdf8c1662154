# /// pass
# summary = "Convert math alone to LLVM's intrinsics and calls of libm."
# stage = "lowering"
# accepts = "buffer"
# ///

from hloopt.dialects.builtin import Module
from hloopt.passes.lowering.to_llvm import convert


def run(module: Module) -> bool:
    return convert(module, "math")
