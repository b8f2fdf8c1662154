"""Writing LLVM functions, with as few ops as will do."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from math import prod
from typing import Any

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute

from hloopt.analysis.symbols import Namer, symbol_table
from hloopt.conversion.to_llvm.values import (
    Buffer,
    IndexSum,
    Lowered,
    known,
    memory_type,
    static_parts,
    stored_bytes,
)
from hloopt.core import attributes, types
from hloopt.core.attribute_names import LINK_NAME
from hloopt.core.machine import MOST_BYTES
from hloopt.core.nodes import Block, Form, Op, OpT, Region, Value
from hloopt.core.types import DYNAMIC, Type, f64, i64
from hloopt.dialects import llvm
from hloopt.dialects.builtin import Module

_INDEX_LIMIT = 1 << 31
"""An address's constant indices are 32 bits wide."""


def _wrapped(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


class Unit:
    """The module being converted, and the symbols that conversion adds to it."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.symbols = symbol_table(module)
        self.namer = Namer(self.symbols)
        self.made: dict[object, str] = {}
        """The names of the symbols added on demand, by what they were made for."""
        self.forms: dict[tuple[Any, ...], Form] = {}

    @staticmethod
    def over(module: Module) -> "Unit":
        """One that sees a module's symbols, but leaves the module as it is."""
        unit = Unit(Module.empty())
        unit.symbols.update(symbol_table(module))
        return unit

    def add(self, name: str, op: OpT) -> OpT:
        self.symbols[name] = op
        return self.module.block.append(op)

    def define(self, stem: str, inputs: Sequence[Type], outputs: Sequence[Type] = ()) -> "Code":
        """A new internal function."""
        name = self.namer.fresh(stem)
        function = llvm.Func.build(
            regions=[Region(Block(inputs))],
            sym_name=name,
            function_type=llvm.function(inputs, outputs),
            linkage="internal",
        )
        return Code(self, self.add(name, function).block, name)

    def define_wrapper(self, function: llvm.Func, suffix: str) -> "Code":
        """A function that takes this one's place in `symbols`, where this one gets the new name."""
        code = self.define(f"{function.sym_name}.{suffix}", function.inputs, function.outputs)
        self.symbols[function.sym_name], self.symbols[code.name] = self.symbols[code.name], function
        return code

    def external(self, symbol: str, inputs: Sequence[Type], outputs: Sequence[Type]) -> str:
        """The name by which to call a function of libc, libm or the OpenMP runtime."""
        if symbol not in self.made:
            type_, found = llvm.function(inputs, outputs), self.symbols.get(symbol)
            self.made[symbol] = name = symbol
            if not (
                isinstance(found, llvm.Func)
                and found.is_declaration
                and found.function_type is type_
            ):
                op = llvm.Func.build(regions=[Region()], sym_name=symbol, function_type=type_)
                if found is not None:
                    self.made[symbol] = name = self.namer.fresh(symbol)
                    op.update(sym_name=name)
                    op.set_attribute(LINK_NAME, attributes.string(symbol))
                self.add(name, op)
        return self.made[symbol]

    def text(self, text: str) -> str:
        """The name of a global that holds a C string."""
        if (key := ("text", text)) not in self.made:
            name = self.made[key] = self.namer.fresh("text")
            size = len(text.encode("utf-8", "surrogateescape")) + 1
            op = llvm.Global.build(
                regions=[Region()],
                sym_name=name,
                global_type=llvm.array(size, types.i8),
                linkage="private",
                constant=True,
                value=attributes.string(text + "\0"),
            )
            self.add(name, op)
        return self.made[key]


class Code:
    """Appends to one function. Constants and stack slots go to its start."""

    def __init__(self, unit: Unit, entry: Block, name: str) -> None:
        self.unit, self.entry, self.name = unit, entry, name
        self.block = entry
        self.like: Op | None = None
        """The op being converted, whose location new ones take."""
        self._prologue_end: Op | None = None
        self._constants: dict[int, Value] = {}
        self._numbers: dict[tuple[int, int], Value] = {}
        self._in_block: dict[tuple[Any, ...], Value] = {}

    def enter(self, block: Block) -> None:
        self.block, self._in_block = block, {}

    def new_block(self, argument_types: Iterable[Type] = ()) -> Block:
        assert self.block.parent is not None
        return self.block.parent.append(Block(argument_types))

    # Ops

    def add(self, op: OpT) -> OpT:
        if (like := self.like) is not None:
            op.origin, op.loc = like.origin, like.loc
        return self.block.append(op)

    def make(
        self, kind: type[Op], args: Sequence[Value], results: Sequence[Type] | None, **fields: Any
    ) -> Op:
        """An op in no block. Its properties are encoded, and its types inferred, once a form."""
        key = (
            kind,
            *[id(value.type) for value in args],
            None if results is None else tuple(map(id, results)),
            *[(n, id(v) if hasattr(v, "spelling") else v) for n, v in fields.items()],
        )
        if (form := self.unit.forms.get(key)) is not None:
            return form.make(args)
        op = kind.build(args, types=results, **fields)
        self.unit.forms[key] = op.form
        return op

    def __call__(
        self, kind: type[Op] | str, *args: Value, to: Type | None = None, **fields: Any
    ) -> Value:
        """Add an op, or an instruction by name, and return its one result."""
        kind = llvm.INSTRUCTIONS[kind] if isinstance(kind, str) else kind
        return self.add(self.make(kind, args, None if to is None else (to,), **fields)).results[0]

    def do(self, kind: type[Op], *args: Value, **fields: Any) -> None:
        """Add an op that has no result."""
        self.add(self.make(kind, args, (), **fields))

    def intrinsic(self, name: str, *args: Value, to: Type | None = None, **fields: Any) -> Value:
        return self(llvm.INTRINSICS[name], *args, to=to or args[0].type, **fields)

    def splat(self, scalar: Value, type_: Type) -> Value:
        """A scalar in every lane, if the type has lanes."""
        if scalar.type is type_:
            return scalar
        single = self.poison(types.vector([1], scalar.type))
        single = self(llvm.InsertElement, single, scalar, self.integer(0))
        return self(llvm.ShuffleVector, single, single, mask=(0,) * types.shape_of(type_)[0])

    def call(self, name: str, args: Sequence[Value], outputs: Sequence[Type] = ()) -> Op:
        return self.add(self.make(llvm.Call, args, outputs, callee=name, op_bundle_sizes=()))

    def call_external(self, symbol: str, args: Sequence[Value], *outputs: Type) -> Op:
        name = self.unit.external(symbol, [value.type for value in args], outputs)
        return self.call(name, args, outputs)

    def require(self, condition: Value, message: str) -> None:
        """Stop the program with a message, unless the condition holds."""
        if "require" not in self.unit.made:
            code = self.unit.define("require", [types.i1, llvm.ptr])
            self.unit.made["require"] = code.name
            holds, text = code.entry.args
            passed, failed = code.new_block(), code.new_block()
            code.branch(holds, passed, (), failed, ())
            passed.append(llvm.Return.build())
            code.enter(failed)
            nowhere = code.address_of(self.unit.text(""))
            code.call_external(
                "__assert_fail", [text, nowhere, code.integer(0, types.i32), nowhere]
            )
            code.do(llvm.Unreachable)
        self.call(self.unit.made["require"], [condition, self.address_of(self.unit.text(message))])

    def require_small(self, factors: Sequence[IndexSum], message: str) -> None:
        """Stop the program if the product of these sizes might wrap round to a plausible one."""
        if any(factor.base is not None for factor in factors) or not (
            0 <= prod(factor.shift for factor in factors) < MOST_BYTES
        ):
            floats = [self("uitofp", self.number(factor), to=f64) for factor in factors]
            total, most = reduce(partial(self, "fmul"), floats), attributes.scalar(MOST_BYTES, f64)
            self.require(self(llvm.FCmp, total, self.constant(most), predicate="olt"), message)

    # The prologue

    def _at_start(self, op: Op) -> Value:
        last = self._prologue_end
        self._prologue_end = self.entry.insert(op, last.following if last else self.entry.first)
        return op.result

    def constant(self, value: Attribute) -> Value:
        if (found := self._constants.get(id(value))) is None:
            op = self.make(llvm.Constant, (), None, value=value)
            found = self._constants[id(value)] = self._at_start(op)
        return found

    def integer(self, number: int, type_: Type = i64) -> Value:
        if (found := self._numbers.get(key := (number, id(type_)))) is None:
            found = self._numbers[key] = self.constant(attributes.integer(number, type_))
        return found

    def poison(self, type_: Type) -> Value:
        if (found := self._constants.get(id(type_))) is None:
            found = self._constants[id(type_)] = self._at_start(self.make(llvm.Poison, (), [type_]))
        return found

    def address_of(self, symbol: str) -> Value:
        return self(llvm.AddressOf, global_name=symbol)

    def slot(self, type_: Type, count: int = 1, alignment: int | None = None) -> Value:
        """Stack memory that is reserved once, however often this place runs."""
        size = self.integer(count)
        op = self.make(llvm.Alloca, [size], None, elem_type=type_, alignment=alignment)
        return self._at_start(op)

    # Control flow

    def jump(self, target: Block, values: Sequence[Value] = ()) -> None:
        self.add(llvm.Br.build(values, targets=[target]))

    def branch(
        self, test: Value, yes: Block, if_yes: Sequence[Value], no: Block, if_no: Sequence[Value]
    ) -> None:
        self.add(llvm.CondBr.build(test, if_yes, if_no, targets=[yes, no]))

    @contextmanager
    def elsewhere(self, block: Block) -> Iterator[None]:
        here = self.block, self._in_block
        self.enter(block)
        yield
        self.block, self._in_block = here

    # Indices

    def shared(self, kind: type[Op] | str, *args: Value) -> Value:
        """A pure op, made once in a block."""
        if (found := self._in_block.get(key := (kind, *args))) is None:
            found = self._in_block[key] = self(kind, *args)
        return found

    def number(self, index: IndexSum) -> Value:
        base, shift = index
        if base is None:
            return self.integer(shift)
        return self.shared(llvm.Add, base, self.integer(shift)) if shift else base

    def plus(self, one: IndexSum, other: IndexSum) -> IndexSum:
        base = other.base if one.base is None else one.base
        if one.base is not None and other.base is not None:
            base = self.shared(llvm.Add, one.base, other.base)
        return IndexSum(base, _wrapped(one.shift + other.shift))

    def times(self, one: IndexSum, other: IndexSum) -> IndexSum:
        if one.base is not None and other.base is not None:
            return IndexSum(self.shared(llvm.Mul, self.number(one), self.number(other)))
        (base, shift), (_, factor) = (other, one) if one.base is None else (one, other)
        if base is not None and factor != 1:
            base = self.shared(llvm.Mul, base, self.integer(factor)) if factor else None
        return IndexSum(base, _wrapped(shift * factor))

    def product(self, factors: Iterable[IndexSum]) -> IndexSum:
        total = known(1)
        for factor in factors:
            total = self.times(total, factor)
        return total

    # Buffers

    def step(self, pointer: Value, by: Value | int, element: Type, stride: int = 1) -> Value:
        """`pointer + by * stride`, counted in elements."""
        if isinstance(by, int) and abs(by) >= _INDEX_LIMIT:
            by = self.integer(by)
        if isinstance(by, int) and not by:
            return pointer
        if (found := self._in_block.get(key := (pointer, by, id(element), stride))) is None:
            args, at = ([], by) if isinstance(by, int) else ([by], llvm.DYNAMIC_INDEX)
            row = element if stride == 1 else llvm.array(stride, element)
            found = self(
                llvm.GetElementPtr, pointer, *args, raw_constant_indices=(at,), elem_type=row
            )
            self._in_block[key] = found
        return found

    def address(self, buffer: Buffer, indices: Sequence[IndexSum], element: Type) -> Value:
        """The variable terms come first, outermost first, so that LLVM can hoist them."""
        pointer, (base, shift), stored = buffer.pointer, buffer.offset, memory_type(element)
        if base is not None:
            pointer = self.step(pointer, base, stored)
        for index, stride in zip(indices, buffer.strides):
            if stride.base is not None or stride.shift <= 0:
                index, stride = self.times(index, stride), known(1)
            if index.base is not None:
                pointer = self.step(pointer, index.base, stored, stride.shift)
            shift += index.shift * stride.shift
        return self.step(pointer, shift, stored)

    def bytes_in(self, buffer: Buffer, element: Type) -> IndexSum:
        return self.product([*buffer.sizes, known(stored_bytes(element))])

    def dense_buffer(self, pointer: Value, sizes: Sequence[IndexSum]) -> Buffer:
        strides = [self.product(sizes[dim + 1 :]) for dim in range(len(sizes))]
        return Buffer(pointer, known(0), sizes, strides)

    # Crossing calls and branches

    def flatten(self, lowered: Lowered, type_: Type) -> list[Value]:
        if isinstance(lowered, Buffer):
            return [lowered.pointer, *map(self.number, lowered.open_parts(type_))]
        return [self.number(lowered) if isinstance(lowered, IndexSum) else lowered]

    def assemble(self, type_: Type, values: Iterator[Value]) -> Lowered:
        """The inverse of `flatten`. It takes as many values as it needs."""
        first = next(values)
        if type(type_) is not MemRefType:
            return IndexSum(first) if type_ is types.index else first
        numbers = [
            IndexSum(next(values)) if n == DYNAMIC else known(n) for n in static_parts(type_)
        ]
        end = 1 + len(types.shape_of(type_))
        if len(numbers) == end > 1:
            return self.dense_buffer(first, numbers[1:])
        return Buffer(first, numbers[0], numbers[1:end], numbers[end:])
