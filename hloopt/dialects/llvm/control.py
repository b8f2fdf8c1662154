"""Functions, calls and branches."""

import re
from collections.abc import Mapping, Sequence

from hloopt.core import types
from hloopt.core.codecs import FLAG, INTS32, STRING, SYMBOL, TYPE, enumeration
from hloopt.core.fields import Operand, Operands, OptionalOperand, Prop, optional, segment_sizes
from hloopt.core.interning import spell
from hloopt.core.nodes import ANY_EFFECT, Op, Value, spell_types
from hloopt.core.types import Type
from hloopt.dialects.common.functions import FunctionLike, read_definition
from hloopt.dialects.common.switches import Switching
from hloopt.dialects.llvm import shapes
from hloopt.dialects.llvm.arithmetic import Flagged
from hloopt.dialects.llvm.memory import LINKAGE, UNNAMED_ADDR, VISIBILITY
from hloopt.errors import did_you_mean
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

_VARIADIC = re.compile(r"\([^()%{]*\.\.\.\s*\)")
_CONVENTIONS = """ccc fastcc coldcc cc_10 cc_11 anyregcc preserve_mostcc preserve_allcc swiftcc
    cxx_fast_tlscc tailcc cfguard_checkcc swifttailcc x86_stdcallcc x86_fastcallcc x86_thiscallcc
    x86_64_sysvcc win64cc x86_vectorcallcc x86_regcallcc x86_intrcc arm_apcscc arm_aapcscc
    arm_aapcs_vfpcc aarch64_vectorcallcc aarch64_sve_vectorcallcc ptx_kernelcc ptx_devicecc
    spir_funccc spir_kernelcc amdgpu_kernelcc"""
_CONVENTION = enumeration("#llvm.cconv<{}>", _CONVENTIONS.split())
_TAIL_CALL = enumeration("#llvm.tailcallkind<{}>", ["none", "tail", "musttail", "notail"])


class Func(FunctionLike):
    name = "llvm.func"
    syntax = "(?$linkage?) (?$visibility_?) (?$unnamed_addr?) (?$convention?) $sym_name$definition"
    shown = ("function_type", "arg_attrs", "res_attrs")
    function_type = Prop(TYPE)
    linkage = Prop(LINKAGE, "external", elide=True, generic="always")
    convention = Prop(_CONVENTION, "ccc", key="CConv", elide=True, generic="always")
    sym_visibility = optional(STRING)
    always_inline = Prop(FLAG, False, elide=True, generic="attribute")
    no_inline = Prop(FLAG, False, elide=True)
    unnamed_addr = Prop(UNNAMED_ADDR, "named_addr", elide=True)
    visibility_ = Prop(VISIBILITY, "default", elide=True)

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
    syntax = (
        "(?$convention?) (?$tail_call_kind?) $function$arguments"
        "(? vararg($var_callee_type)?) $attrs : $typed"
    )
    callee = optional(SYMBOL)
    var_callee_type = optional(TYPE)
    convention = Prop(_CONVENTION, "ccc", key="CConv", elide=True)
    tail_call_kind = Prop(_TAIL_CALL, "none", key="TailCallKind", elide=True)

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
    syntax = (
        "$condition(? weights($branch_weights)?),"
        " $target(?($yes : $types(yes))?), $target(?($no : $types(no))?) $attrs"
    )
    branch_weights = optional(INTS32)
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
