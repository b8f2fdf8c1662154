# /// pass
# summary = "Convert arith, math, vector, memref, cf, omp and func to the LLVM dialect in one walk."
# stage = "lowering"
# accepts = "buffer"
# ///

from hloopt.conversion.to_llvm import convert
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    return convert(module)
