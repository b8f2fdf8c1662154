"""The border between tensors and buffers."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.codecs import ANY, FLAG
from hloopt.core.fields import Operand, Operands, OptionalOperand, Prop, optional, segment_sizes
from hloopt.core.nodes import ALLOCATES, PURE, READS, WRITES, Op, Value, spell_types
from hloopt.core.types import Type, shapes_agree
from hloopt.dialects.common.shaped import Size, merge_sizes
from hloopt.dialects.common.upstream import (
    check_container,
    check_dynamic_sizes,
    check_inferred,
    check_same_element,
    check_types,
)
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader


def _check_alike(op: Op, one: Value, other: Value) -> None:
    check_same_element(op, one, other)
    ranked = types.is_ranked(one.type)
    if ranked != types.is_ranked(other.type) or (
        ranked and not shapes_agree(one.shape, other.shape)
    ):
        raise op.error(f"needs equal shapes, not {spell_types([one, other])}")


class AllocTensor(Op):
    name = "bufferization.alloc_tensor"
    syntax = "($dynamic_sizes)(? copy($original)?)(? size_hint=$size_hint?) $attrs : $type(result)"
    dynamic_sizes = Operands()
    original = OptionalOperand()
    size_hint = OptionalOperand()
    memory_space = optional(ANY)
    segments = segment_sizes()
    effects = ALLOCATES

    @property
    def mixed_sizes(self) -> tuple[Size, ...]:
        """A copy lists none."""
        return () if self.original else merge_sizes(self.result.shape, self.dynamic_sizes)

    def check(self) -> None:
        check_container(self, self.result, "tensor")
        if self.original:
            check_types(self, [*self.dynamic_sizes, self.original], [self.result.type], "a copy")
        else:
            check_dynamic_sizes(self, self.dynamic_sizes)


class DeallocTensor(Op):
    name = "bufferization.dealloc_tensor"
    syntax = "$tensor $attrs : $type(tensor)"
    tensor = Operand()
    result_count = 0
    effects = WRITES

    def check(self) -> None:
        check_container(self, self.tensor, "tensor")


class ToTensor(Op):
    name = "bufferization.to_tensor"
    borrows_memory = True
    syntax = (
        "$buffer(? restrict$restrict?)(? writable$writable?)"
        " $attrs : $type(buffer) to $type(result)"
    )
    buffer = Operand()
    restrict = Prop(FLAG, False, elide=True)
    writable = Prop(FLAG, False, elide=True)
    effects = READS

    def infer(self) -> Sequence[Type]:
        return [types.tensor(self.buffer.shape, self.buffer.element)]

    def check(self) -> None:
        check_container(self, self.buffer, "memref", ranked=False)
        check_container(self, self.result, "tensor", ranked=False)
        _check_alike(self, self.buffer, self.result)


class ToBuffer(Op):
    name = "bufferization.to_buffer"
    syntax = "$tensor(? read_only$read_only?) $attrs : $type(tensor) to $type(result)"
    tensor = Operand()
    read_only = Prop(FLAG, False, elide=True)

    @property
    def effects(self) -> int:
        return PURE if self.read_only else ALLOCATES

    def check(self) -> None:
        check_container(self, self.tensor, "tensor", ranked=False)
        check_container(self, self.result, "memref", ranked=False)
        _check_alike(self, self.tensor, self.result)


class MaterializeInDestination(Op):
    name = "bufferization.materialize_in_destination"
    syntax = "$source in(? restrict$restrict?)(? writable$writable?) $dest $attrs : $signature"
    source = Operand()
    dest = Operand()
    restrict = Prop(FLAG, False, elide=True)
    writable = Prop(FLAG, False, elide=True)
    result_count = None

    @property
    def effects(self) -> int:
        return WRITES if types.is_memref(self.dest.type) else PURE

    def destination(self, result: Value) -> Value:
        return self.dest

    def infer(self) -> Sequence[Type]:
        return [] if self.effects else [self.dest.type]

    def check(self) -> None:
        check_container(self, self.source, "tensor")
        check_container(self, self.dest, "tensor", "memref")
        _check_alike(self, self.source, self.dest)
        check_inferred(self)
        if self.writable != bool(self.effects):
            raise self.error("must be 'writable' if and only if its destination is a memref")


class Clone(Op):
    name = "bufferization.clone"
    syntax = "$input $attrs : $type(input) to $type(result)"
    input = Operand()
    effects = READS | ALLOCATES

    def check(self) -> None:
        check_container(self, self.input, "memref")
        check_container(self, self.result, "memref")
        _check_alike(self, self.input, self.result)


class Dealloc(Op):
    """Frees, once, each allocation whose condition holds and that no retained memref is in.
    For each of those, it gives whether the duty to free has passed to it."""

    name = "bufferization.dealloc"
    syntax = "$lists $attrs"
    memrefs = Operands()
    conditions = Operands()
    retained = Operands()
    segments = segment_sizes()
    result_count = None
    effects = WRITES

    def infer(self) -> Sequence[Type]:
        return [types.i1] * len(self.retained)

    @staticmethod
    def read_lists(reader: Reader, draft: Draft) -> None:
        def typed() -> list[Value]:
            values = reader.operands()
            reader.expect(":")
            reader.require_types(values, reader.separated(reader.type))
            reader.expect(")")
            return values

        draft.operands = {"memrefs": [], "conditions": [], "retained": []}
        if reader.accept("("):
            draft.operands["memrefs"] = typed()
            reader.expect("if")
            conditions = draft.operands["conditions"] = reader.listed("()", reader.operand)
            reader.require_types(conditions, [types.i1] * len(conditions))
        if reader.accept("retain"):
            reader.expect("(")
            draft.operands["retained"] = typed()

    def write_lists(self, printer: Printer) -> str:
        freed, kept = (
            f"({printer.values(group)} : {spell_types(group)})"
            for group in (self.memrefs, self.retained)
        )
        parts = [f"{freed} if ({printer.values(self.conditions)})"] * bool(self.memrefs)
        return " ".join(parts + [f"retain {kept}"] * bool(self.retained))

    def check(self) -> None:
        for value in (*self.memrefs, *self.retained):
            check_container(self, value, "memref", ranked=False)
        check_types(self, self.conditions, [types.i1] * len(self.memrefs), "conditions")
        check_inferred(self)
