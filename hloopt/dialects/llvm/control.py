"""Functions, calls and branches."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from xdsl.ir import Attribute

from hloopt.core import attributes, types
from hloopt.core.codecs import ANY, FLAG, INT, INTS32, STRING, SYMBOL, TYPE
from hloopt.core.fields import Operand, Operands, OptionalOperand, Prop, optional, segment_sizes
from hloopt.core.interning import spell
from hloopt.core.nodes import ANY_EFFECT, Op, Value, spell_types
from hloopt.core.types import Type
from hloopt.dialects.common.functions import FunctionLike, read_definition
from hloopt.dialects.common.switches import Switching
from hloopt.dialects.llvm import shapes
from hloopt.dialects.llvm.arithmetic import Flagged
from hloopt.dialects.llvm.memory import LINKAGE
from hloopt.errors import did_you_mean
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

_VARIADIC = re.compile(r"\([^()%{]*\.\.\.\s*\)")


def _usual(key: str, spelling: str, generic: Literal["", "always"] = "") -> Prop[Attribute]:
    """A property that MLIR's generic form always writes, and its custom form omits."""
    return Prop(ANY, attributes.dialect_attribute(spelling), key=key, elide=True, generic=generic)


class Func(FunctionLike):
    name = "llvm.func"
    syntax = "(?$linkage?) $sym_name$definition"
    shown = ("function_type", "arg_attrs", "res_attrs")
    function_type = Prop(TYPE)
    linkage = Prop(LINKAGE, "external", elide=True, generic="always")
    convention = _usual("CConv", "#llvm.cconv<ccc>", "always")
    sym_visibility = optional(STRING)
    always_inline = Prop(FLAG, False, elide=True, generic="attribute")
    no_inline = Prop(FLAG, False, elide=True)
    unnamed_addr = Prop(INT, 0, elide=True)
    visibility_ = Prop(INT, 0, elide=True)

    @property
    def inputs(self) -> tuple[Type, ...]:
        members = shapes.parts(self.function_type).members[1:]
        return members[:-1] if self.is_variadic else members

    @property
    def is_variadic(self) -> bool:
        return shapes.parts(self.function_type).members[-1] is shapes.MORE

    @property
    def outputs(self) -> tuple[Type, ...]:
        result = shapes.parts(self.function_type).members[0]
        return () if result is shapes.void else (result,)

    @staticmethod
    def read_definition(reader: Reader, draft: Draft) -> None:
        at = reader.position
        if reader.sees(_VARIADIC):
            inputs = reader.listed(
                "()", lambda: shapes.MORE if reader.accept("...") else reader.type()
            )
            outputs = reader.result_types() if reader.accept("->") else []
            if reader.accept("attributes"):
                draft.add(reader.dictionary())
        else:
            inputs, outputs = read_definition(reader, draft)
        if len(outputs) > 1:
            raise reader.error("an LLVM function has at most one result", at)
        draft.set(function_type=shapes.function(inputs, outputs))

    def fits_syntax(self) -> bool:
        return not self.is_variadic or (
            self.is_declaration and not (self.arg_attrs or self.res_attrs)
        )

    def write_definition(self, printer: Printer) -> str:
        text = super().write_definition(printer)
        if not self.is_variadic:
            return text
        fixed = types.spell_all(self.inputs)
        return f"({fixed}{', ' * bool(fixed)}...{text[len(fixed) + 1 :]}"

    def check(self) -> None:
        if shapes.parts(self.function_type).keyword != "func":
            raise self.error("needs a type such as !llvm.func<void (ptr)>")
        super().check()


class Return(Op):
    name = "llvm.return"
    syntax = "$attrs(? $value : $type(value)?)"
    value = OptionalOperand()
    result_count = 0
    terminator = True

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        function = self.enclosing
        if isinstance(function, Func) and self.form.operand_types != function.outputs:
            promised = types.spell_all(function.outputs)
            raise self.error(f"returns ({spell_types(self.args)}), not the declared ({promised})")


class Unreachable(Op):
    name = "llvm.unreachable"
    syntax = "$attrs"
    result_count = 0
    terminator = True


class Invocation(Flagged):
    shown = ("op_bundle_sizes", "callee")
    values = Operands()
    bundles = Operands()
    sizes = segment_sizes()
    op_bundle_sizes = Prop(INTS32)
    result_count = None
    effects = ANY_EFFECT
    may_trap = True

    def fits_syntax(self) -> bool:
        return not (self.op_bundle_sizes or self.bundles)

    @staticmethod
    def read_arguments(reader: Reader, draft: Draft) -> None:
        draft.operands.setdefault("values", []).extend(reader.listed("()", reader.operand))
        draft.set(op_bundle_sizes=())

    def write_arguments(self, printer: Printer) -> str:
        return f"({printer.values(self.arguments)})"

    @property
    def arguments(self) -> tuple[Value, ...]:
        return self.args


class Call(Invocation):
    """Without a `callee`, its first operand points to the function."""

    name = "llvm.call"
    syntax = "$function$arguments(? vararg($var_callee_type)?) $attrs : $typed"
    callee = optional(SYMBOL)
    var_callee_type = optional(TYPE)
    convention = _usual("CConv", "#llvm.cconv<ccc>")
    tail_call_kind = _usual("TailCallKind", "#llvm.tailcallkind<none>")

    @property
    def arguments(self) -> tuple[Value, ...]:
        return self.args if self.callee is not None else self.args[1:]

    @staticmethod
    def read_function(reader: Reader, draft: Draft) -> None:
        if reader.peek("%"):
            draft.operands["values"] = [reader.operand()]
        else:
            draft.set(callee=reader.symbol())

    def write_function(self, printer: Printer) -> str:
        return printer.value(self.args[0]) if self.callee is None else SYMBOL.write(self.callee)

    @staticmethod
    def read_typed(reader: Reader, draft: Draft) -> None:
        pointer = []
        if draft.get("callee") is None:
            pointer = [reader.type()]
            reader.expect(",")
        signature = reader.function_type()
        reader.require_types(draft.args(), [*pointer, *signature.inputs.data])
        draft.types = signature.outputs.data

    def write_typed(self, printer: Printer) -> str:
        signature = types.function([v.type for v in self.arguments], self.form.result_types)
        return "!llvm.ptr, " * (self.callee is None) + spell(signature)

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        if (name := self.callee) is None:
            if not self.args or self.args[0].type is not shapes.ptr:
                raise self.error("needs a callee, or a pointer to one")
        elif not isinstance(callee := symbols.get(name), Func):
            raise self.error(f"names no function: @{name}{did_you_mean(name, symbols)}")
        elif not self._fits(callee):
            raise self.error(f"does not match @{name}: {spell(callee.function_type)}")

    def _fits(self, callee: Func) -> bool:
        given, variadic = self.form.operand_types, callee.is_variadic
        if self.var_callee_type is not (callee.function_type if variadic else None):
            return False
        fixed = given[: len(callee.inputs)] if variadic else given
        return (fixed, self.form.result_types) == (callee.inputs, callee.outputs)


class CallIntrinsic(Invocation):
    name = "llvm.call_intrinsic"
    syntax = "$intrin$arguments $attrs : $signature"
    intrin = Prop(STRING)


class Branch(Op):
    result_count = 0
    terminator = True

    def edges(self) -> Sequence[Sequence[Value]]:
        """What it passes to each successor."""
        raise NotImplementedError

    def check(self) -> None:
        for block, values in zip(self.targets, self.edges()):
            if [v.type for v in values] != [v.type for v in block.args]:
                taken = spell_types(block.args)
                raise self.error(f"passes ({spell_types(values)}) to a block that takes ({taken})")


class Br(Branch):
    name = "llvm.br"
    syntax = "$target(?($values : $types(values))?) $attrs"
    values = Operands()
    successor_count = 1

    def edges(self) -> Sequence[Sequence[Value]]:
        return [self.args]


class CondBr(Branch):
    name = "llvm.cond_br"
    syntax = "$condition, $target(?($yes : $types(yes))?), $target(?($no : $types(no))?) $attrs"
    condition = Operand()
    yes = Operands()
    no = Operands()
    sizes = segment_sizes()
    successor_count = 2

    def edges(self) -> Sequence[Sequence[Value]]:
        return [self.yes, self.no]


class Switch(Switching, Branch):
    name = "llvm.switch"
    syntax = "$flag : $type(flag), $default [$listed] $attrs"
    read_listed = staticmethod(Switching.read_cases)

    def edges(self) -> Sequence[Sequence[Value]]:
        return self.passed()

    def write_default(self, printer: Printer) -> str:
        return self.spell_edges(printer)[0]

    def write_listed(self, printer: Printer) -> str:
        return ",".join(self.spell_edges(printer)[1:]) + "\n"

    def check(self) -> None:
        Switching.check(self)
        Branch.check(self)
