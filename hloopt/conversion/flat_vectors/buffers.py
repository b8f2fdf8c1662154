"""Buffers of vectors, as buffers of plain numbers, in a module where one needs that.

MLIR stages an n-D vector in a buffer of one such vector, which it sees as a buffer of rows too.
With the lanes as further dimensions, all those are the same buffer.
"""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type
from hloopt.dialects import func, memref, vector
from hloopt.emit import Builder

_ACCESSES = (memref.Load, memref.Store)
_INDIFFERENT = (memref.Allocation, memref.Dealloc, memref.Copy, vector.TypeCast, func.Call)


def is_grouped(op: Op) -> bool:
    """Whether it regroups a buffer's lanes, or moves an n-D vector as one element."""
    kind = type(op)
    if kind in _ACCESSES:
        moved = op.result if kind is memref.Load else op.args[0]
        return types.is_vector(moved.type) and moved.rank != 1
    return kind is vector.TypeCast


def ungroup(module: Op, values: Sequence[Value]) -> None:
    grouped = [value for value in values if _ungrouped(value.type) is not value.type]
    ops = {op for value in grouped for op in (value.op, *value.users)}
    ordered = [op for op in module.descendants() if op in ops]
    for op in ordered:
        if not isinstance(op, (*_ACCESSES, *_INDIFFERENT)):
            raise op.error(
                "cannot be compiled on a buffer of vectors, in a module with buffers of n-D vectors"
            )
    for value in grouped:
        value.retype(_ungrouped(value.type))
    for function in module.find(func.Func):
        sides = (map(_ungrouped, side) for side in (function.inputs, function.outputs))
        function.update(function_type=types.function(*sides))
    for op in ordered:
        if isinstance(op, _ACCESSES):
            _access_lanes(op)
    for cast in module.find(vector.TypeCast):
        cast.replace([cast.source])


def _ungrouped(type_: Type) -> Type:
    if not (types.is_memref(type_) and types.is_vector(element := types.element_of(type_))):
        return type_
    shape = (*types.shape_of(type_), *types.shape_of(element))
    return types.memref(shape, types.element_of(element))


def _access_lanes(op: memref.Load | memref.Store) -> None:
    b = Builder.before(op)
    indices = [*op.indices, *[b.index(0)] * (op.memref.rank - len(op.indices))]
    if isinstance(op, memref.Load):
        op.replace([b(vector.Load, op.memref, indices, to=op.result.type)])
    else:
        b.add(vector.Store.build(op.value, op.memref, indices))
        op.remove()
