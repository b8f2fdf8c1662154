# /// pass
# summary = "Convert math alone to LLVM's intrinsics and calls of libm."
# stage = "lowering"
# after = "convert-scf-to-cf"
# accepts = "buffer"
# ///

from hloopt.conversion.to_llvm import convert
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    return convert(module, "math")
