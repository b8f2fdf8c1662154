"""Loading and storing vectors."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.codecs import BOOL, INT
from hloopt.core.fields import Operand, Operands, Prop, optional
from hloopt.core.interning import spell
from hloopt.core.nodes import PURE, READS, WRITES, Op, Value
from hloopt.core.types import Type
from hloopt.dialects.common import layouts
from hloopt.dialects.common.upstream import (
    check_alignment,
    check_container,
    check_indices,
    check_inferred,
    check_same_element,
    check_types,
)
from hloopt.dialects.vector.lanes import mask_for


class _Access(Op):
    base = Operand()
    indices = Operands()
    alignment = optional(INT)
    may_trap = True

    def check_access(self, vector: Value) -> None:
        check_container(self, self.base, "memref")
        check_container(self, vector, "vector")
        check_alignment(self, self.alignment)
        check_indices(self, self.indices, self.base.rank)
        if self.base.element is not vector.type:
            check_same_element(self, self.base, vector)


class _Contiguous(_Access):
    nontemporal = Prop(BOOL, False, elide=True)

    def check_access(self, vector: Value) -> None:
        super().check_access(vector)
        base = self.base
        if vector.shape in ((), (1,)) or not layouts.is_strided(base.type):
            return
        if types.strides_and_offset(base.type)[0][-1:] not in ((), (1,)):
            raise self.error(f"needs a last stride of 1, not that of {spell(base.type)}")


class Load(_Contiguous):
    name = "vector.load"
    syntax = "$base[$indices] $attrs : $type(base), $type(result)"
    effects = READS

    def check(self) -> None:
        self.check_access(self.result)


class _Storing(Op):
    value_to_store = Operand()


class Store(_Contiguous, _Storing):
    name = "vector.store"
    syntax = "$value_to_store, $base[$indices] $attrs : $type(base), $type(value_to_store)"
    result_count = 0
    effects = WRITES

    def check(self) -> None:
        self.check_access(self.value_to_store)


class _MaskedRead(_Access):
    syntax = (
        "$base[$indices], $mask, $pass_thru $attrs"
        " : $type(base), $type(mask), $type(pass_thru) into $type(result)"
    )
    mask = Operand()
    pass_thru = Operand()
    effects = READS

    def infer(self) -> Sequence[Type]:
        return [self.pass_thru.type]

    def check(self) -> None:
        self.check_access(self.result)
        check_types(self, [self.mask], [mask_for(self.result)], "a mask")
        check_inferred(self)


class _MaskedWrite(_Access):
    syntax = (
        "$base[$indices], $mask, $value_to_store $attrs"
        " : $type(base), $type(mask), $type(value_to_store)"
    )
    mask = Operand()
    value_to_store = Operand()
    result_count = 0
    effects = WRITES

    def check(self) -> None:
        self.check_access(self.value_to_store)
        check_types(self, [self.mask], [mask_for(self.value_to_store)], "a mask")


class MaskedLoad(_MaskedRead):
    name = "vector.maskedload"


class MaskedStore(_MaskedWrite):
    name = "vector.maskedstore"


class ExpandLoad(_MaskedRead):
    """The lanes that are on take consecutive elements."""

    name = "vector.expandload"


class CompressStore(_MaskedWrite):
    """The lanes that are on go to consecutive elements."""

    name = "vector.compressstore"


class _Indexed(Op):
    """Each lane lies at `offsets`, plus its own index along the last dimension."""

    base = Operand()
    offsets = Operands()
    indices = Operand()
    mask = Operand()
    alignment = optional(INT)
    may_trap = True

    def check_access(self, vector: Value, *containers: str) -> None:
        check_container(self, self.base, *containers)
        check_container(self, vector, "vector")
        check_alignment(self, self.alignment)
        check_same_element(self, self.base, vector)
        check_indices(self, self.offsets, self.base.rank, "offsets")
        lanes = self.indices.element if types.kind_of(self.indices.type) == "i" else types.index
        wanted = [types.vector(vector.shape, lanes), mask_for(vector)]
        check_types(self, [self.indices, self.mask], wanted, "indices and a mask")


class Gather(_Indexed):
    name = "vector.gather"
    syntax = (
        "$base[$offsets] [$indices], $mask, $pass_thru $attrs"
        " : $type(base), $type(indices), $type(mask), $type(pass_thru) into $type(result)"
    )
    pass_thru = Operand()

    @property
    def effects(self) -> int:
        return READS if types.is_memref(self.base.type) else PURE

    def infer(self) -> Sequence[Type]:
        return [self.pass_thru.type]

    def check(self) -> None:
        self.check_access(self.result, "memref", "tensor")
        check_inferred(self)


class Scatter(_Indexed):
    name = "vector.scatter"
    syntax = (
        "$base[$offsets] [$indices], $mask, $value_to_store $attrs"
        " : $type(base), $type(indices), $type(mask), $type(value_to_store)"
        "(? -> $types(results)?)"
    )
    value_to_store = Operand()
    result_count = None

    @property
    def effects(self) -> int:
        return WRITES if types.is_memref(self.base.type) else PURE

    def destination(self, result: Value) -> Value:
        return self.base

    def infer(self) -> Sequence[Type]:
        return [] if self.effects else [self.base.type]

    def check(self) -> None:
        self.check_access(self.value_to_store, "memref", "tensor")
        check_inferred(self)


class TypeCast(Op):
    """The same buffer, with its last dimensions grouped into vectors in another way."""

    name = "vector.type_cast"
    syntax = "$source $attrs : $type(source) to $type(result)"
    source = Operand()

    def check(self) -> None:
        for value in (self.source, self.result):
            check_container(self, value, "memref")
            if not (layouts.is_plain(value.type) and types.is_static(value.type)):
                raise self.error("needs memrefs with static shapes and no layout")
        if _ungrouped(self.source) != _ungrouped(self.result):
            raise self.error("needs the same numbers in the same shape on both sides")


def _ungrouped(buffer: Value) -> tuple[tuple[int, ...], str]:
    lanes = types.shape_of(buffer.element) if types.is_vector(buffer.element) else ()
    return (*buffer.shape, *lanes), spell(types.element_of(buffer.element))
