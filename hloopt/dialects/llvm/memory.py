"""Globals, addresses, loads, stores and atomics."""

import re
from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import StringAttr

from hloopt.core import types
from hloopt.core.codecs import (
    ANY,
    FLAG,
    INT,
    INT32,
    INTS32,
    STRING,
    SYMBOL,
    SYMBOL_NAME,
    TYPE,
    enumeration,
    numbered,
)
from hloopt.core.fields import Body, Operand, Operands, Prop, optional
from hloopt.core.interning import spell
from hloopt.core.nodes import ALLOCATES, READS, WRITES, Op
from hloopt.core.types import Type
from hloopt.dialects.common.upstream import check_inferred, check_types
from hloopt.dialects.llvm.shapes import array, ptr, struct
from hloopt.errors import did_you_mean
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

_LINKAGES = "external private internal weak weak_odr linkonce linkonce_odr"
LINKAGE = enumeration("#llvm.linkage<{}>", _LINKAGES.split())
VISIBILITY = numbered(["default", "hidden", "protected"])
UNNAMED_ADDR = numbered(["named_addr", "local_unnamed_addr", "unnamed_addr"])
ORDERING = numbered(
    ["not_atomic", "unordered", "monotonic", "consume", "acquire", "release", "acq_rel", "seq_cst"]
)
DYNAMIC_INDEX = -(1 << 31)
"""In an address's `raw_constant_indices`: the next operand stands here."""
INBOUNDS = 3
_NO_WRAP = {"inbounds": INBOUNDS, "nusw": 2, "nuw": 4}
_VOLATILE, _SCOPE = "(?volatile$volatile_?)", "(? syncscope($syncscope)?)"


class Global(Op):
    name = "llvm.mlir.global"
    syntax = (
        "$linked (?$visibility_?) (?thread_local$thread_local_?) (?$unnamed_addr?) "
        "$header $attrs$typed(? $initializer?)"
    )
    shown = ("linkage", "constant", "sym_name", "value", "global_type")
    sym_name = Prop(SYMBOL_NAME)
    global_type = Prop(TYPE)
    linkage = Prop(LINKAGE)
    constant = Prop(FLAG, False, elide=True)
    value = optional(ANY)
    alignment = optional(INT)
    addr_space = Prop(INT32, 0, elide=True, generic="always")
    unnamed_addr = Prop(UNNAMED_ADDR, "named_addr", elide=True)
    visibility_ = Prop(VISIBILITY, "default", elide=True)
    thread_local_ = Prop(FLAG, False, elide=True)
    initializer = Body()
    result_count = 0
    isolated = True
    effects = WRITES

    @staticmethod
    def read_linked(reader: Reader, draft: Draft) -> None:
        linked = reader.sees(re.compile(LINKAGE.starts or ""))
        draft.set(linkage=LINKAGE.read(reader) if linked else "external")

    def write_linked(self, printer: Printer) -> str:
        return self.linkage

    @staticmethod
    def read_header(reader: Reader, draft: Draft) -> None:
        if reader.accept("constant"):
            draft.set(constant=True)
        draft.set(sym_name=reader.symbol())
        for value in reader.listed("()", reader.attribute):
            draft.set(value=value)

    def write_header(self, printer: Printer) -> str:
        name, value = SYMBOL_NAME.write(self.sym_name), spell(self.value) if self.value else ""
        return f"{'constant ' * self.constant}{name}({value})"

    @staticmethod
    def read_typed(reader: Reader, draft: Draft) -> None:
        if isinstance(text := draft.get("value"), StringAttr) and not reader.peek(":"):
            size = len(text.data.encode("utf-8", "surrogateescape"))
            draft.set(global_type=array(size, types.i8))
        else:
            reader.expect(":")
            draft.set(global_type=reader.type())

    def write_typed(self, printer: Printer) -> str:
        return f" : {spell(self.global_type)}"


class AddressOf(Op):
    name = "llvm.mlir.addressof"
    syntax = "$global_name $attrs : $type(result)"
    global_name = Prop(SYMBOL)

    def infer(self) -> Sequence[Type]:
        return [ptr]

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        if (name := self.global_name) not in symbols:
            raise self.error(f"names no global or function: @{name}{did_you_mean(name, symbols)}")


class Alloca(Op):
    name = "llvm.alloca"
    syntax = "(?inalloca$inalloca?) $array_size x $elem_type $attrs : $signature"
    inalloca = Prop(FLAG, False, elide=True)
    array_size = Operand()
    elem_type = Prop(TYPE)
    alignment = optional(INT)
    effects = ALLOCATES

    def infer(self) -> Sequence[Type]:
        return [ptr]


class GetElementPtr(Op):
    name = "llvm.getelementptr"
    syntax = "$address $attrs : $signature, $elem_type"
    shown = ("rawConstantIndices", "noWrapFlags")
    base = Operand()
    dynamic_indices = Operands()
    raw_constant_indices = Prop(INTS32, key="rawConstantIndices")
    elem_type = Prop(TYPE)
    no_wrap_flags = Prop(INT32, 0, key="noWrapFlags", elide=True, generic="always")

    def infer(self) -> Sequence[Type]:
        return [types.with_element(self.args[-1].type, ptr)]

    def fits_syntax(self) -> bool:
        return self.no_wrap_flags in (0, INBOUNDS)

    @staticmethod
    def read_address(reader: Reader, draft: Draft) -> None:
        def index() -> int:
            if not reader.peek("%"):
                return reader.int64()
            draft.operands["dynamic_indices"].append(reader.operand())
            return DYNAMIC_INDEX

        flags = 0
        for word, bits in _NO_WRAP.items():
            if reader.accept(word):
                flags |= bits
                reader.accept("|")
        draft.set(no_wrap_flags=flags)
        draft.operands = {"base": [reader.operand()], "dynamic_indices": []}
        draft.set(raw_constant_indices=reader.listed("[]", index))

    def write_address(self, printer: Printer) -> str:
        base, *rest = map(printer.value, self.args)
        indices = [rest.pop(0) if i == DYNAMIC_INDEX else str(i) for i in self.raw_constant_indices]
        return f"{'inbounds ' * bool(self.no_wrap_flags)}{base}[{', '.join(indices)}]"

    def check(self) -> None:
        if self.raw_constant_indices.count(DYNAMIC_INDEX) != len(self.args) - 1:
            raise self.error("needs one operand for each dynamic index")


class _Synchronizing(Op):
    volatile_ = Prop(FLAG, False, elide=True)
    syncscope = optional(STRING)


class Access(_Synchronizing):
    ordering = Prop(ORDERING, "not_atomic", elide=True)
    alignment = optional(INT)


class Load(Access):
    name = "llvm.load"
    syntax = (
        f"{_VOLATILE} $addr(? atomic{_SCOPE} $ordering?)(? invariant$invariant?) $attrs"
        " : $type(addr) -> $type(result)"
    )
    invariant = Prop(FLAG, False, elide=True)
    addr = Operand()
    may_trap = True

    @property
    def effects(self) -> int:
        return READS if self.ordering == "not_atomic" and not self.volatile_ else READS | WRITES


class Store(Access):
    name = "llvm.store"
    syntax = (
        f"{_VOLATILE} $value, $addr(? atomic{_SCOPE} $ordering?) $attrs : $type(value), $type(addr)"
    )
    value = Operand()
    addr = Operand()
    result_count = 0
    effects = WRITES


_UPDATES = (
    "xchg add sub _and nand _or _xor max min umax umin fadd fsub fmax fmin"
    " uinc_wrap udec_wrap usub_cond usub_sat fmaximum fminimum"
)


class AtomicRMW(_Synchronizing):
    name = "llvm.atomicrmw"
    syntax = (
        f"{_VOLATILE} $bin_op $addr, $value{_SCOPE} $ordering $attrs"
        " : $type(addr), $type(value, result)"
    )
    addr = Operand()
    value = Operand()
    bin_op = Prop(numbered(_UPDATES.split()))
    ordering = Prop(ORDERING)
    effects = READS | WRITES

    def infer(self) -> Sequence[Type]:
        return [self.value.type]

    def check(self) -> None:
        check_inferred(self)


class CmpXchg(_Synchronizing):
    name = "llvm.cmpxchg"
    syntax = (
        f"(?weak$weak?) {_VOLATILE} $addr, $expected, $value{_SCOPE}"
        " $success_ordering $failure_ordering $attrs : $type(addr), $type(expected, value)"
    )
    weak = Prop(FLAG, False, elide=True)
    addr = Operand()
    expected = Operand()
    value = Operand()
    success_ordering = Prop(ORDERING)
    failure_ordering = Prop(ORDERING)
    effects = READS | WRITES

    def infer(self) -> Sequence[Type]:
        return [struct([self.value.type, types.i1])]

    def check(self) -> None:
        check_types(self, [self.expected], [self.value.type], "an expected value")
        check_inferred(self)
