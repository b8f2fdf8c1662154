"""Retyping a module's vectors, then rewriting the ops whose meaning depends on their shapes."""

from collections.abc import Callable, Sequence
from math import prod

from hloopt.conversion.flat_vectors import lanes, reductions, transfers
from hloopt.conversion.flat_vectors.lanes import FlattenedOp
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Shape, Type
from hloopt.dialects import arith, func, vector
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder, Term

_REWRITES: dict[type[Op], Callable[[FlattenedOp], Term | Sequence[Term]]] = {
    arith.Constant: lanes.constant,
    vector.Broadcast: lanes.broadcast,
    vector.ShapeCast: lanes.shape_cast,
    vector.Transpose: lanes.transpose,
    vector.Shuffle: lanes.shuffle,
    vector.Interleave: lanes.interleave,
    vector.Deinterleave: lanes.deinterleave,
    vector.Extract: lanes.extract,
    vector.Insert: lanes.insert,
    vector.ExtractStridedSlice: lanes.extract_slice,
    vector.InsertStridedSlice: lanes.insert_slice,
    vector.ToElements: lanes.to_elements,
    vector.Print: lanes.print_vector,
    vector.Contract: reductions.contract,
    vector.Scan: reductions.scan,
    vector.ExpandLoad: transfers.expand_load,
    vector.CompressStore: transfers.compress_store,
    vector.OuterProduct: reductions.outer_product,
    **dict.fromkeys([vector.CreateMask, vector.ConstantMask], lanes.mask),
    **dict.fromkeys([vector.Reduction, vector.MultiReduction], reductions.reduce),
    **dict.fromkeys([vector.TransferRead, vector.Load, vector.MaskedLoad], transfers.transfer_read),
    **dict.fromkeys(
        [vector.TransferWrite, vector.Store, vector.MaskedStore], transfers.transfer_write
    ),
}
_MASKABLE = (
    reductions.contract,
    reductions.outer_product,
    reductions.reduce,
    transfers.transfer_read,
    transfers.transfer_write,
)


def flatten(
    module: Module, ops: Sequence[Op], shaped: Sequence[Value], is_high_level: Callable[[Op], bool]
) -> None:
    shapes: dict[Value, Shape] = {value: value.shape for value in shaped}
    touched = {op for value in shaped for op in (value.op, *value.users)}
    for value in shaped:
        value.retype(_flat(value.type))
    for function in module.find(func.Func):
        flat = (map(_flat, side) for side in (function.inputs, function.outputs))
        function.update(function_type=types.function(*flat))
    for op in ops:
        wanted = is_high_level(op) or (op in touched and type(op) in _REWRITES)
        if wanted and op.parent is not None:
            site = FlattenedOp(Builder.before(op), op, shapes)
            results = _masked(site) if type(op) is vector.Mask else _REWRITES[type(op)](site)
            terms = [results] if isinstance(results, Term) else results
            op.replace([_stand_in(old, new, shapes) for old, new in zip(op.results, terms)])


def _flat(type_: Type) -> Type:
    if not types.is_vector(type_):
        return type_
    return types.vector([prod(types.shape_of(type_))], types.element_of(type_))


def _stand_in(old: Value, new: Term, shapes: dict[Value, Shape]) -> Value:
    """A value that already has another shape goes through a cast that keeps the two apart."""
    value, shape = new.value, shapes.get(old, old.shape)
    if shapes.get(value, value.shape) != shape:
        value = new.apply(vector.ShapeCast, to=new.type).value
        shapes[value] = shape
    return value


def _masked(s: FlattenedOp) -> Sequence[Term]:
    *inner, last = s.op.block.contents()
    mask, results = s.flat(s.op.mask), [Term(s.b, value) for value in last.args]
    for op in inner:
        if (rewrite := _REWRITES.get(type(op))) not in _MASKABLE:
            raise op.error("cannot be lowered under a 'vector.mask'")
        made = rewrite(FlattenedOp(s.b, op, s.shapes, mask))
        results = [made] if isinstance(made, Term) else list(made)
    if s.op.passthru is not None:
        return [mask.term.select(results[0], s.op.passthru)]
    return results
