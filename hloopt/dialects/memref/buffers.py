"""Allocating, reading and writing buffers."""

from collections.abc import Mapping, Sequence

from hloopt.core import attributes, types
from hloopt.core.codecs import (
    ANY,
    BOOL,
    FLAG,
    INT,
    STRING,
    SYMBOL,
    SYMBOL_NAME,
    TYPE,
)
from hloopt.core.fields import (
    Body,
    Operand,
    Operands,
    OptionalOperand,
    Prop,
    optional,
    segment_sizes,
)
from hloopt.core.interning import spell
from hloopt.core.nodes import ALLOCATES, READS, WRITES, Op, Value, spell_types, types_of
from hloopt.core.types import Type, shapes_agree
from hloopt.dialects.common.elementwise import category_of
from hloopt.dialects.common.prefetching import Prefetching
from hloopt.dialects.common.shaped import (
    Size,
    merge_sizes,
)
from hloopt.dialects.common.structured import Yielding
from hloopt.dialects.common.upstream import (
    REDUCTION_KIND,
    check_alignment,
    check_container,
    check_dynamic_sizes,
    check_indices,
    check_inferred,
    check_same_element,
    check_types,
    only_block,
    read_implicit,
    write_implicit,
)
from hloopt.errors import did_you_mean
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader


class Allocation(Op):
    syntax = "($dynamic_sizes)(?[$symbol_operands]?) $attrs : $type(result)"
    dynamic_sizes = Operands()
    symbol_operands = Operands()
    segments = segment_sizes()
    alignment = optional(INT)
    effects = ALLOCATES

    @property
    def mixed_sizes(self) -> tuple[Size, ...]:
        return merge_sizes(self.result.shape, self.dynamic_sizes)

    def check(self) -> None:
        check_container(self, self.result, "memref")
        check_dynamic_sizes(self, self.dynamic_sizes)
        check_alignment(self, self.alignment)


class Alloc(Allocation):
    name = "memref.alloc"


class Alloca(Allocation):
    name = "memref.alloca"


class AllocaScopeReturn(Yielding):
    name = "memref.alloca_scope.return"
    parents = ("memref.alloca_scope",)


class AllocaScope(Op):
    name = "memref.alloca_scope"
    syntax = "$body $attrs"
    body = Body()
    result_count = None
    ends_with = (AllocaScopeReturn,)

    def infer(self) -> Sequence[Type]:
        return types_of(self.block.last.args)

    @staticmethod
    def read_body(reader: Reader, draft: Draft) -> None:
        draft.types = reader.result_types() if reader.accept("->") else ()
        draft.regions.append(read_implicit(reader, AllocaScopeReturn.build))

    def write_body(self, printer: Printer) -> str:
        arrow = f"-> ({spell_types(self.results)}) " if self.results else ""
        return arrow + write_implicit(printer, self.body)

    def check(self) -> None:
        only_block(self, self.body, ())
        check_inferred(self)


class Dealloc(Op):
    name = "memref.dealloc"
    syntax = "$memref $attrs : $type(memref)"
    memref = Operand()
    result_count = 0
    effects = WRITES

    def check(self) -> None:
        check_container(self, self.memref, "memref", ranked=False)


class Realloc(Op):
    """A row of another length that starts with the source's elements. The source is freed."""

    name = "memref.realloc"
    syntax = "$source(?($size)?) $attrs : $type(source) to $type(result)"
    source = Operand()
    size = OptionalOperand()
    alignment = optional(INT)
    effects = READS | WRITES | ALLOCATES

    def check(self) -> None:
        for value in (self.source, self.result):
            check_container(self, value, "memref")
            if (
                value.type is not types.memref(value.shape[:1], self.source.element)
                or not value.rank
            ):
                raise self.error("needs memrefs of rank 1 with one element type and no layout")
        check_dynamic_sizes(self, self.args[1:])


class _Access(Op):
    memref = Operand()
    indices = Operands()
    may_trap = True

    def check(self) -> None:
        check_container(self, self.memref, "memref")
        check_indices(self, self.indices, self.memref.rank)


class _Storing(Op):
    value = Operand()


class Load(_Access):
    name = "memref.load"
    work = "load"
    syntax = "$memref[$indices] $attrs : $type(memref)"
    nontemporal = Prop(BOOL, False, elide=True)
    alignment = optional(INT)
    effects = READS

    def infer(self) -> Sequence[Type]:
        return [self.memref.element]

    def check(self) -> None:
        super().check()
        check_inferred(self)


class Store(_Access, _Storing):
    name = "memref.store"
    syntax = "$value, $memref[$indices] $attrs : $type(memref)"
    nontemporal = Prop(BOOL, False, elide=True)
    alignment = optional(INT)
    result_count = 0
    effects = WRITES

    def check(self) -> None:
        super().check()
        check_types(self, [self.value], [self.memref.element], "a value")


class AtomicRMW(_Access, _Storing):
    name = "memref.atomic_rmw"
    syntax = (
        "$kind $value, $memref[$indices] $attrs : ($type(value), $type(memref)) -> $type(result)"
    )
    kind = Prop(REDUCTION_KIND)
    effects = READS | WRITES

    def infer(self) -> Sequence[Type]:
        return [self.memref.element]

    def check(self) -> None:
        super().check()
        check_types(self, [self.value, self.result], [self.memref.element] * 2, "values")
        wanted = ("float",) if self.kind.endswith("f") else ("integer", "index")
        if self.kind != "assign" and category_of(self.value.type) not in wanted:
            raise self.error(f"cannot do '{self.kind}' on {spell(self.value.type)}")


class AtomicYield(Yielding):
    name = "memref.atomic_yield"
    parents = ("memref.generic_atomic_rmw",)


class GenericAtomicRMW(_Access):
    """Its body makes an element's new value from the old one, which is the result."""

    name = "memref.generic_atomic_rmw"
    syntax = "$memref[$indices] : $type(memref) $body $attrs"
    body = Body()
    ends_with = (AtomicYield,)
    effects = READS | WRITES

    def infer(self) -> Sequence[Type]:
        return [self.memref.element]

    def check(self) -> None:
        super().check()
        check_inferred(self)
        last = only_block(self, self.body, self.infer()).last
        check_types(last, last.args, self.infer(), "a value")


class Prefetch(Prefetching, _Access):
    name = "memref.prefetch"
    syntax = f"$memref[$indices], {Prefetching.HINTS} $attrs : $type(memref)"


def check_alike(op: Op, source: Value, target: Value) -> bool:
    """Check that two buffers can have one shape. Returns whether both are ranked."""
    check_container(op, source, "memref", ranked=False)
    check_container(op, target, "memref", ranked=False)
    check_same_element(op, source, target)
    ranked = types.is_ranked(source.type) and types.is_ranked(target.type)
    if ranked and not shapes_agree(source.shape, target.shape):
        raise op.error(f"needs equal shapes, not {spell_types([source, target])}")
    return ranked


class Copy(Op):
    name = "memref.copy"
    syntax = "$source, $target $attrs : $type(source) to $type(target)"
    source = Operand()
    target = Operand()
    result_count = 0
    effects = READS | WRITES

    def check(self) -> None:
        check_alike(self, self.source, self.target)


class Global(Op):
    """`initial_value` is a dense tensor, `unit` if uninitialised, or None if defined elsewhere."""

    name = "memref.global"
    syntax = "(?$sym_visibility?)(? constant$constant?) $sym_name : $memref_type $contents $attrs"
    sym_name = Prop(SYMBOL_NAME)
    sym_visibility = optional(STRING)
    memref_type = Prop(TYPE, key="type")
    initial_value = optional(ANY)
    constant = Prop(FLAG, False, elide=True)
    alignment = optional(INT)
    shown = ("initial_value",)
    result_count = 0
    effects = WRITES

    @staticmethod
    def read_contents(reader: Reader, draft: Draft) -> None:
        if not reader.accept("="):
            return
        if reader.accept("uninitialized"):
            draft.set(initial_value=attributes.unit)
        else:
            draft.set(initial_value=reader.constant_of_type(_as_tensor(draft.get("memref_type"))))

    def write_contents(self, printer: Printer) -> str:
        if (value := self.initial_value) is None:
            return ""
        bare = spell(value).removesuffix(f" : {spell(_as_tensor(self.memref_type))}")
        return "= uninitialized" if value is attributes.unit else f"= {bare}"

    def check(self) -> None:
        type_, value = self.memref_type, self.initial_value
        if not (types.is_memref(type_) and types.is_static(type_)):
            raise self.error(f"needs a memref of static shape, not {spell(type_)}")
        if (
            value
            and value is not attributes.unit
            and attributes.type_of(value) is not _as_tensor(type_)
        ):
            raise self.error(f"needs an initial value of type {spell(_as_tensor(type_))}")
        check_alignment(self, self.alignment)


def _as_tensor(type_: Type) -> Type:
    shape = types.shape_of(type_) if types.is_ranked(type_) else ()
    return types.tensor(shape, types.element_of(type_))


class GetGlobal(Op):
    name = "memref.get_global"
    syntax = "$symbol : $type(result) $attrs"
    symbol = Prop(SYMBOL, key="name")

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        found = symbols.get(self.symbol)
        if not isinstance(found, Global):
            hint = did_you_mean(self.symbol, symbols)
            raise self.error(f"names no memref.global: @{self.symbol}{hint}")
        check_types(self, self.results, [found.memref_type], "a result")
