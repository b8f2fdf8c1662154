# /// pass
# summary = "Rewrite memref.reshape, realloc, rank and atomic_rmw, and bufferization.clone and dealloc, with simpler memref ops."
# stage = "lowering"
# accepts = "buffer"
# aliases = ["convert-bufferization-to-memref", "bufferization-lower-deallocations"]
# acts-on = [
#   "memref.reshape", "memref.realloc", "memref.rank", "memref.atomic_rmw",
#   "bufferization.clone", "bufferization.dealloc",
# ]
# ///

from collections.abc import Callable
from functools import partial, reduce
from operator import or_
from typing import Any

from hloopt.core import types
from hloopt.core.nodes import Block, Op, Region, Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import memref
from hloopt.dialects.builtin import Module
from hloopt.dialects.common import layouts
from hloopt.emit import Builder, Index, Term
from hloopt.emit.buffers import allocate, allocate_like
from hloopt.emit.shapes import cast, dim_size
from hloopt.library.reductions import combine, from_atomic_kind


def run(module: Module) -> bool:
    ops = [op for op in module.descendants() if op.name in _EXPANSIONS]
    ops = [op for op in ops if op.name == "bufferization.dealloc" or _is_ranked(op)]
    for op in ops:
        made = _EXPANSIONS[op.name](Builder.before(op), op)
        op.replace(made if isinstance(made, list) else [made])
    return bool(ops)


def _is_ranked(op: Op) -> bool:
    return all(types.is_ranked(v.type) for v in (*op.args, *op.results))


def _reshape(b: Builder, op: Op) -> Value:
    source, shape = op.args
    sizes: list[Index] = [
        Term(b, b(memref.Load, shape, [b.index(dim)])).to(types.index).value
        if size == DYNAMIC
        else size
        for dim, size in enumerate(op.result.shape)
    ]
    strides: list[Index] = [*types.row_major_strides(op.result.shape)]
    for dim in reversed([dim for dim, stride in enumerate(strides) if stride == DYNAMIC]):
        strides[dim] = (Term(b, b.index(sizes[dim + 1])) * strides[dim + 1]).value
    return cast(
        b, b.add(memref.ReinterpretCast.of(source, 0, sizes, strides)).result, op.result.type
    )


def _clone(b: Builder, op: Op) -> Value:
    copy = allocate_like(b, op.args[0])
    if not layouts.is_strided(op.result.type) or not layouts.can_coincide(
        copy.type, op.result.type
    ):
        raise op.error("can be compiled only to a layout that a dense buffer fits")
    b.add(memref.Copy.build(op.args[0], copy))
    return cast(b, copy, op.result.type)


def _realloc(b: Builder, op: Op) -> Value:
    old, new = op.args[0], allocate(b, op.result.type, op.args[1:])
    kept = Term(b, b.index(dim_size(b, old, 0))).min(dim_size(b, new, 0)).value
    b.add(
        memref.Copy.build(
            *(b.add(memref.Subview.of(row, [0], [kept])).result for row in (old, new))
        )
    )
    b.add(memref.Dealloc.build(old))
    return new


def _atomic(b: Builder, op: memref.AtomicRMW) -> Value:
    kind = from_atomic_kind(op.kind)
    with b.inside(Block([op.result.type])) as body:
        old, given = Term(b, body.args[0]), Term(b, op.value)
        new = given if kind == "assign" else combine(kind, old, given)
        b.add(memref.AtomicYield.build([new.value]))
    return b(memref.GenericAtomicRMW, op.memref, op.indices, regions=[Region(body)])


def _dealloc(b: Builder, op: Any) -> list[Value]:
    """Two memrefs are in one allocation if their pointers are equal."""
    addresses, retained = (
        [Term(b, b(memref.ExtractAlignedPointerAsIndex, value)) for value in group]
        for group in (op.memrefs, op.retained)
    )
    conditions = [Term(b, value) for value in op.conditions]

    def is_owned(address: Term, count: int) -> Term:
        """By one of the first memrefs."""
        tests = (owns & address.eq(other) for owns, other in zip(conditions[:count], addresses))
        return reduce(or_, tests, Term(b, b.constant(0, types.i1)))

    def free(buffer: Value) -> list[Value]:
        b.add(memref.Dealloc.build(buffer))
        return []

    for position, (buffer, address) in enumerate(zip(op.memrefs, addresses)):
        stays = reduce(or_, map(address.eq, retained), is_owned(address, position))
        b.choose((conditions[position] & ~stays).value, partial(free, buffer))
    return [is_owned(address, len(addresses)).value for address in retained]


_EXPANSIONS: dict[str, Callable[[Builder, Any], Value | list[Value]]] = {
    "memref.atomic_rmw": _atomic,
    "bufferization.dealloc": _dealloc,
    "memref.reshape": _reshape,
    "memref.realloc": _realloc,
    "memref.rank": lambda b, op: b.index(op.args[0].rank),
    "bufferization.clone": _clone,
}
