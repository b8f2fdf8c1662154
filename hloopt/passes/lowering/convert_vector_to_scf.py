# /// pass
# summary = "Reduce transfers, contractions, prints and n-D vectors to ops on 1-D vectors."
# stage = "lowering"
# accepts = "buffer"
# ///

from collections.abc import Sequence

from xdsl.dialects.builtin import VectorType

from hloopt.conversion.flat_vectors.buffers import is_grouped, ungroup
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import vector
from hloopt.dialects.builtin import Module

_HIGH_LEVEL = {
    *(vector.TransferRead, vector.TransferWrite, vector.Mask),
    *(vector.Contract, vector.OuterProduct, vector.MultiReduction),
    *(vector.ExtractStridedSlice, vector.InsertStridedSlice, vector.ToElements),
    *(vector.Interleave, vector.Deinterleave, vector.Scan, vector.ExpandLoad, vector.CompressStore),
}


def run(module: Module) -> bool:
    ops = module.descendants()
    if changed := any(map(is_grouped, ops)):
        ungroup(module, _values_of(ops))
        ops = module.descendants()
    vectors = [value for value in _values_of(ops) if type(value.type) is VectorType]
    for value in vectors:
        if types.DYNAMIC in value.shape and (owner := value.op or value.home.enclosing):
            raise owner.error("cannot be compiled: scalable vectors are not supported")
    shaped = [value for value in vectors if len(value.shape) != 1]
    if not shaped and not any(map(_is_high_level, ops)):
        return changed
    from hloopt.conversion.flat_vectors.flatten import flatten  # It needs NumPy.

    flatten(module, ops, shaped, _is_high_level)
    return True


def _values_of(ops: Sequence[Op]) -> list[Value]:
    values: list[Value] = [value for op in ops for value in op.results]
    return values + [v for op in ops for region in op.regions for b in region for v in b.args]


def _is_high_level(op: Op) -> bool:
    if type(op) is not vector.Print:
        return type(op) in _HIGH_LEVEL
    shown = op.args[0].type if op.args else types.none
    return types.is_vector(shown) or (types.is_float(shown) and types.bit_width(shown) < 32)
