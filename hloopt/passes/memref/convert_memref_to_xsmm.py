# /// pass
# summary = "Turn each memref.copy whose elements form rows into an xsmm.unary."
# stage = "memref"
# accepts = "buffer"
# acts-on = ["memref.copy"]
# ///

from hloopt.core import types
from hloopt.core.affine import Map
from hloopt.dialects import memref
from hloopt.dialects.builtin import Module
from hloopt.passes.memref.matrices import replace_by_pointwise


def run(module: Module) -> bool:
    changed = False
    for op in module.find(memref.Copy):
        if all(types.is_ranked(value.type) for value in op.args) and types.is_float(op.source.type):
            index = Map.identity(op.source.rank).results
            accesses = [(value, index) for value in op.args]
            changed |= replace_by_pointwise(op, "identity", op.source.shape, accesses)
    return changed
