# /// pass
# summary = "Convert arith, math, vector, memref, cf, omp and func to the LLVM dialect in one walk."
# stage = "lowering"
# accepts = "buffer"
# ///

from hloopt.dialects.builtin import Module
from hloopt.passes.lowering.to_llvm import convert


def run(module: Module) -> bool:
    return convert(module)
