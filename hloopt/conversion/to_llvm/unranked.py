"""Memrefs of unknown rank, laid out as MLIR's C functions expect them.

One is a pair: its rank, and the address of these words on the stack: its pointer twice, its
offset, its sizes and its strides.
"""

from hloopt.conversion.to_llvm.conversion import Conversion
from hloopt.conversion.to_llvm.values import Buffer, IndexSum, register_type
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import i64
from hloopt.dialects import llvm

_POINTER, _OFFSET, _SIZES = 1, 2, 3


def forget_rank(c: Conversion, cast: Op) -> Value:
    if any(user.terminator for user in cast.result.users):
        raise cast.error("can be compiled only if its unranked result is not returned or yielded")
    code, (pointer, offset, sizes, strides) = c.code, c.buffer(cast.args[0])
    words = [pointer, pointer, *map(code.number, (offset, *sizes, *strides))]
    descriptor = code.slot(i64, len(words))
    for position, word in enumerate(words):
        code.do(llvm.Store, word, code.step(descriptor, position, i64))
    pair = code.poison(register_type(cast.result.type))
    for position, member in enumerate([code.integer(len(sizes)), descriptor]):
        pair = code(llvm.InsertValue, pair, member, position=(position,))
    return pair


def rank_of(c: Conversion, memref: Value) -> Value:
    return c.code(llvm.ExtractValue, c.value(memref), position=(0,))


def load_size(c: Conversion, memref: Value, dim: IndexSum) -> Value:
    return _word(c, memref, c.code.number(c.code.plus(dim, IndexSum(None, _SIZES))))


def pointer_of(c: Conversion, memref: Value) -> Value:
    """Of any memref, ranked or not."""
    if types.is_ranked(memref.type):
        return c.buffer(memref).pointer
    return _word(c, memref, _POINTER, llvm.ptr)


def with_rank(c: Conversion, memref: Value, rank: int) -> Buffer:
    agrees = c.code(llvm.ICmp, rank_of(c, memref), c.code.integer(rank), predicate="eq")
    c.code.require(agrees, f"an unranked memref is cast to rank {rank}, which it does not have")
    offset, *rest = (IndexSum(_word(c, memref, _OFFSET + i)) for i in range(1 + 2 * rank))
    return Buffer(pointer_of(c, memref), offset, rest[:rank], rest[rank:])


def _word(c: Conversion, memref: Value, position: Value | int, type_: types.Type = i64) -> Value:
    descriptor = c.code(llvm.ExtractValue, c.value(memref), position=(1,))
    return c.code(llvm.Load, c.code.step(descriptor, position, i64), to=type_)
