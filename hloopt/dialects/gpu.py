"""Kernels, their launches, and device memory.

The ops that Pallas kernels also hold print in generic form, which every MLIR version reads.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Attribute

from hloopt.core import attributes, types
from hloopt.core.codecs import (
    ANY,
    FLAG,
    INTS32,
    SYMBOL_NAME,
    attribute_of,
    enumeration,
    integer_of,
    list_of,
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
from hloopt.core.nodes import ALLOCATES, ANY_EFFECT, READS, WRITES, Op, Value
from hloopt.core.types import Type
from hloopt.dialects import builtin
from hloopt.dialects.common.functions import BuiltinTyped, FunctionLike, read_definition
from hloopt.dialects.common.upstream import check_container, check_parent, check_types
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

token = types.dialect_type("!gpu.async.token")
WORKGROUP = attributes.dialect_attribute("#gpu.address_space<workgroup>")
"""The space of a buffer that the threads of one block share."""
KERNEL = "gpu.kernel"
_FIRST_OBJECT = attributes.dialect_attribute("#gpu.select_object")
_NONE = attributes.integer(0)
LAUNCH_ARGUMENTS = 12
"""A launch's body takes the block's and the thread's position, then how many there are of each."""


# Device code


class Module(builtin.Module):
    name = "gpu.module"
    syntax = "$sym_name $attributes $body"
    sym_name = Prop(SYMBOL_NAME)


class Return(Op):
    name = "gpu.return"
    syntax = "$attrs(? $values : $types(values)?)"
    values = Operands()
    result_count = 0
    terminator = True

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        check_parent(self, "gpu.func")
        assert isinstance(self.enclosing, Func)
        check_types(self, self.args, self.enclosing.outputs, "values")


class Func(BuiltinTyped):
    name = "gpu.func"
    syntax = "$sym_name$definition"
    sym_name = Prop(SYMBOL_NAME, generic="attribute")
    known_block_size = optional(INTS32)

    @staticmethod
    def read_definition(reader: Reader, draft: Draft) -> None:
        draft.set(function_type=types.function(*read_definition(reader, draft, ["kernel"])))

    @classmethod
    def settle(cls, properties: dict[str, Attribute], attributes: dict[str, Attribute]) -> None:
        if "kernel" in attributes:
            attributes[KERNEL] = attributes.pop("kernel")
        if attributes.get("workgroup_attributions") is _NONE:  # The custom form implies it.
            del attributes["workgroup_attributions"]

    def check(self) -> None:
        super().check()
        if self.is_declaration or (self.outputs and KERNEL in self.attributes):
            raise self.error("needs a body, and if it is a kernel no results")
        if len(self.known_block_size or "xyz") != 3:
            raise self.error("needs three numbers as its block's size")


class _PrintedGenerically(Op):
    def fits_syntax(self) -> bool:
        return False


class Position(_PrintedGenerically):
    syntax = "$dimension(? upper_bound $upper_bound?) $attrs"
    upper_bound = optional(integer_of(types.index))
    dimension = Prop(enumeration("#gpu<dim {}>", ("x", "y", "z")))

    def infer(self) -> Sequence[Type]:
        return [types.index]

    def check(self) -> None:
        check_types(self, self.results, [types.index], "a result")


class ThreadId(Position):
    name = "gpu.thread_id"


class BlockId(Position):
    name = "gpu.block_id"


class Barrier(_PrintedGenerically):
    name = "gpu.barrier"
    syntax = "$attrs"
    result_count = 0
    effects = ANY_EFFECT
    may_trap = True


class Binary(Op):
    """What a `gpu.module` compiles to."""

    name = "gpu.binary"
    syntax = "$sym_name(? <$handler>?) $attrs $objects"
    handler = Prop(ANY, _FIRST_OBJECT, key="offloadingHandler", elide=True, generic="always")
    sym_name = Prop(SYMBOL_NAME)
    objects = Prop(list_of(ANY))
    result_count = 0
    effects = WRITES


# Work for the device


class Queued(Op):
    """It starts after its `dependencies`. With a token as its last result the host goes on at
    once; without one, the host waits for it."""

    dependencies = Operands()
    result_count = None
    may_trap = True

    @property
    def is_async(self) -> bool:
        return bool(self.results) and self.results[-1].type is token

    @staticmethod
    def read_tokens(reader: Reader, draft: Draft) -> None:
        draft.types = [token] * reader.accept("async")
        if reader.peek("["):
            given = draft.operands["dependencies"] = reader.listed("[]", reader.operand)
            reader.require_types(given, [token] * len(given))

    def write_tokens(self, printer: Printer) -> str:
        after = f" [{printer.values(self.dependencies)}]" * bool(self.dependencies)
        return ("async" * self.is_async + after).strip()

    def check(self) -> None:
        check_types(self, self.dependencies, [token] * len(self.dependencies), "dependencies")
        if len(self.results) != self.is_async + isinstance(self, Alloc):
            raise self.error("has results that it cannot give")


class Wait(Queued):
    name = "gpu.wait"
    syntax = "$tokens $attrs"
    effects = READS | WRITES


class Alloc(Queued):
    name = "gpu.alloc"
    syntax = "$tokens(? host_shared$host_shared?) ($dynamic_sizes) $attrs : $buffer"
    host_shared = Prop(FLAG, False, key="hostShared", elide=True)
    dynamic_sizes = Operands()
    symbol_operands = Operands()
    segments = segment_sizes()
    effects = ALLOCATES

    @staticmethod
    def read_buffer(reader: Reader, draft: Draft) -> None:
        draft.types = [reader.type(), *(draft.types or ())]

    def write_buffer(self, printer: Printer) -> str:
        return spell(self.result.type)

    def check(self) -> None:
        super().check()
        check_container(self, self.result, "memref")


class Dealloc(Queued):
    name = "gpu.dealloc"
    syntax = "$tokens $memref $attrs : $type(memref)"
    memref = Operand()
    effects = WRITES


class Memcpy(Queued):
    name = "gpu.memcpy"
    syntax = "$tokens $dst, $src $attrs : $type(dst), $type(src)"
    dst = Operand()
    src = Operand()
    effects = READS | WRITES

    def check(self) -> None:
        super().check()
        for value in (self.dst, self.src):
            check_container(self, value, "memref")
        if self.dst.shape != self.src.shape or self.dst.element is not self.src.element:
            raise self.error("needs buffers of one shape and element type")


class Dispatch(Queued):
    """Runs a kernel on a grid of blocks of threads."""

    grid_size_x = Operand()
    grid_size_y = Operand()
    grid_size_z = Operand()
    block_size_x = Operand()
    block_size_y = Operand()
    block_size_z = Operand()
    cluster_size_x = OptionalOperand()
    cluster_size_y = OptionalOperand()
    cluster_size_z = OptionalOperand()
    dynamic_shared_memory_size = OptionalOperand()
    segments = segment_sizes()
    effects = ANY_EFFECT

    @property
    def sizes(self) -> tuple[Value, ...]:
        """The grid's three, then a block's."""
        return self.args[len(self.dependencies) :][:6]

    @property
    def is_plain(self) -> bool:
        """Whether it has no clusters and no dynamic shared memory."""
        return not any(self.segments[7:11])

    def check(self) -> None:
        super().check()
        check_types(self, self.sizes, [types.index] * 6, "sizes")


class Terminator(Op):
    name = "gpu.terminator"
    result_count = 0
    terminator = True


class Launch(Dispatch):
    name = "gpu.launch"
    body = Body()

    def check(self) -> None:
        super().check()
        if self.body.is_empty or len(self.block.args) < LAUNCH_ARGUMENTS:
            raise self.error(f"needs a body with {LAUNCH_ARGUMENTS} arguments")


_KERNEL_NAME = replace(
    attribute_of(SymbolRefAttr, "a kernel such as @module::@f"),
    accepts=lambda name: type(name) is SymbolRefAttr and len(name.nested_references) == 1,
)


class LaunchFunc(Dispatch):
    name = "gpu.launch_func"
    syntax = (
        "$tokens $kernel(? clusters in ($cluster_size_x, $cluster_size_y, $cluster_size_z)?)"
        " blocks in ($grid_size_x, $grid_size_y, $grid_size_z)"
        " threads in ($block_size_x, $block_size_y, $block_size_z)"
        "(? dynamic_shared_memory_size $dynamic_shared_memory_size?) $arguments $attrs"
    )
    kernel_operands = Operands()
    async_object = OptionalOperand()
    kernel = Prop(_KERNEL_NAME)

    @property
    def names(self) -> tuple[str, str]:
        """Of the module, and of the kernel in it."""
        return self.kernel.root_reference.data, self.kernel.nested_references.data[0].data

    def fits_syntax(self) -> bool:
        return self.is_plain and self.async_object is None

    @staticmethod
    def read_arguments(reader: Reader, draft: Draft) -> None:
        def typed() -> Value:
            value = reader.operand()
            reader.expect(":")
            reader.require_types([value], [reader.type()])
            return value

        if reader.accept("args"):
            draft.operands["kernel_operands"] = reader.listed("()", typed)

    def write_arguments(self, printer: Printer) -> str:
        typed = [f"{printer.value(v)} : {spell(v.type)}" for v in self.kernel_operands]
        return f"args({', '.join(typed)})" if typed else ""

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        holder, name = symbols.get(self.names[0]), attributes.string(self.names[1])
        if isinstance(holder, Binary):
            return
        members = holder.block if isinstance(holder, Module) else ()
        kernel = next((op for op in members if op.properties.get("sym_name") is name), None)
        if not isinstance(kernel, FunctionLike):
            raise self.error(f"names no kernel: {spell(self.kernel)}")
        if isinstance(kernel, Func):
            check_types(self, self.kernel_operands, kernel.inputs, "arguments")
