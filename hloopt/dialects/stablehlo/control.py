"""Control flow, calls, tuples and tokens."""

from collections.abc import Mapping, Sequence
from typing import cast

from xdsl.dialects.builtin import DictionaryAttr, StringAttr, TupleType

from hloopt.core import types
from hloopt.core.attributes import Dense
from hloopt.core.codecs import (
    ANY,
    BOOL,
    DENSE,
    DICTIONARY,
    INT32,
    STRING,
    SYMBOL,
    SYMBOL_NAME,
    list_of,
)
from hloopt.core.fields import Body, Operand, Operands, Prop, optional
from hloopt.core.interning import spell
from hloopt.core.nodes import (
    ALLOCATES,
    ANY_EFFECT,
    PURE,
    Op,
    Region,
    loose_value,
    spell_types,
    types_of,
)
from hloopt.core.types import Type
from hloopt.dialects.func import function_named
from hloopt.dialects.stablehlo.base import TOKEN, HloOp, Return, all_agree, scalar
from hloopt.dialects.stablehlo.records import ALIAS, Dims
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Parameter, Reader


class AnyValues(HloOp):
    """An op that may also take and give tokens and tuples."""

    tensors_only = False


class ControlFlow(AnyValues):
    """Its regions hold parts of the program, and not a reducer or a comparator."""


class Branching(ControlFlow):
    """Runs one of its regions, which have no arguments."""

    result_count = None
    is_branch = True
    ends_with = (Return,)

    def infer(self) -> Sequence[Type]:
        return types_of(self.block.last.args)

    def _check_branches(self, chooser: Type) -> None:
        self.need(self.args[0].type is chooser, f"an operand of type {spell(chooser)}")
        self.need(self.regions, "at least one branch")
        for region in self.regions:
            self.need_signature("branch", region, [], types_of(self.results))


class If(Branching):
    name = "stablehlo.if"
    pred = Operand()
    true_branch = Body()
    false_branch = Body()

    def constrain(self) -> None:
        self._check_branches(scalar(types.i1))


class Case(Branching):
    """A selector that is out of range chooses the last branch."""

    name = "stablehlo.case"
    selector = Operand()
    more_regions = True

    @property
    def branches(self) -> tuple[Region, ...]:
        return self.regions

    def constrain(self) -> None:
        self._check_branches(scalar(types.i32))


class While(ControlFlow):
    name = "stablehlo.while"
    syntax = "($loop"
    evaluable = False
    is_loop = True
    inputs = Operands()
    cond = Body()
    body = Body()
    result_count = None
    ends_with = (Return,)
    may_trap = True

    def infer(self) -> Sequence[Type]:
        return types_of(self.args)

    def constrain(self) -> None:
        carried = types_of(self.args)
        self.need_signature("condition", self.cond, carried, [scalar(types.i1)])
        self.need_signature("body", self.body, carried, carried)

    def fits_syntax(self) -> bool:
        carried, groups = spell_types(self.args), [region.entry.args for region in self.regions]
        return all(spell_types(group) == carried for group in (self.results, *groups))

    @staticmethod
    def read_loop(reader: Reader, draft: Draft) -> None:
        inputs = draft.operands["inputs"] = []

        def assignment() -> Parameter:
            parameter = reader.parameter(TOKEN)
            reader.expect("=")
            inputs.append(reader.operand())
            return parameter

        names = [] if reader.peek(")") else reader.separated(assignment)
        reader.expect(")")
        draft.types = reader.separated(reader.type) if reader.accept(":") else []
        reader.require_types(inputs, draft.types)
        if reader.accept("attributes"):
            draft.add(reader.dictionary())
        for keyword in ("cond", "do"):
            reader.expect(keyword)
            parameters = [p._replace(value=loose_value(t)) for p, t in zip(names, draft.types)]
            draft.regions.append(reader.region(parameters))

    def write_loop(self, printer: Printer) -> str:
        names = list(map(printer.value, self.cond.entry.args))
        printer.name_like(self.body.entry.args, self.cond.entry.args)
        text = ", ".join([f"{name} = {printer.value(v)}" for name, v in zip(names, self.args)])
        text += f") : {spell_types(self.args)}" if self.args else ")"
        if attrs := printer.attrs(self):
            text += f" attributes {attrs}"
        cond, body = (printer.region(region, header=False) for region in self.regions)
        return f"{text}\ncond {cond} do {body}"


class OptimizationBarrier(AnyValues):
    """Like an allocation, it goes when unused but is never merged: the repetition is meant."""

    name = "stablehlo.optimization_barrier"
    syntax = "$attrs $values"
    inputs = Operands()
    result_count = None
    effects = ALLOCATES

    def infer(self) -> Sequence[Type]:
        return types_of(self.args)

    def fits_syntax(self) -> bool:
        return spell_types(self.args) == spell_types(self.results)

    @staticmethod
    def read_values(reader: Reader, draft: Draft) -> None:
        if inputs := draft.operands.setdefault("inputs", reader.operands()):
            reader.expect(":")
            reader.require_types(inputs, reader.separated(reader.type))
        else:
            reader.expect("(", ")")

    def write_values(self, printer: Printer) -> str:
        return f"{printer.values(self.args)} : {spell_types(self.args)}" if self.args else "()"


class Tuple(AnyValues):
    name = "stablehlo.tuple"
    syntax = "$val $attrs : $members"
    val = Operands()

    def infer(self) -> Sequence[Type]:
        return [types.tuple_of(types_of(self.args))]

    def fits_syntax(self) -> bool:
        return self.result.type is self.infer()[0]

    @staticmethod
    def read_members(reader: Reader, draft: Draft) -> None:
        at, whole = reader.position, reader.type()
        if not isinstance(whole, TupleType):
            raise reader.error("expected a tuple type", at)
        reader.require_types(draft.args(), whole.types.data)

    def write_members(self, printer: Printer) -> str:
        return spell(self.result.type)


class GetTupleElement(AnyValues):
    name = "stablehlo.get_tuple_element"
    syntax = "$operand[$position] $attrs : $signature"
    operand = Operand()
    position = Prop(INT32, key="index")

    def infer(self) -> Sequence[Type]:
        return [cast(TupleType, self.operand.type).types.data[self.position]]

    def constrain(self) -> None:
        if not isinstance(whole := self.operand.type, TupleType):
            raise self.error(f"needs a tuple, not {spell(whole)}")
        self.need(0 <= self.position < len(whole.types), f"an index into {spell(whole)}")


class CreateToken(AnyValues):
    name = "stablehlo.create_token"
    syntax = "$attrs : $type(result)"

    def infer(self) -> Sequence[Type]:
        return [TOKEN]


class AfterAll(AnyValues):
    name = "stablehlo.after_all"
    syntax = "$inputs $attrs : $same"
    inputs = Operands()

    def infer(self) -> Sequence[Type]:
        return [TOKEN]

    def constrain(self) -> None:
        self.need(all(value.type is TOKEN for value in self.args), "tokens")


ELEMENTWISE_CALLS = {
    f"{platform}_{name}_ffi": f"chlo.{name}"
    for platform in ("cpu", "cu", "hip")
    for name in ("lgamma", "digamma")
}
"""JAX calls a library of its own for these, where it once wrote the CHLO op."""
_ALLOCATORS = ("AllocateBuffer", "CreateBuffer")


def _holds_buffer(type_: Type) -> bool:
    if isinstance(type_, TupleType):
        return any(map(_holds_buffer, type_.types.data))
    return types.is_memref(type_)


class CustomCall(AnyValues):
    name = "stablehlo.custom_call"
    syntax = "$call_target_name($inputs) $attrs : $signature"
    evaluable = False
    inputs = Operands()
    call_target_name = Prop(SYMBOL_NAME)
    has_side_effect = optional(BOOL)
    backend_config = optional(ANY)
    api_version = Prop(INT32, 1)
    called_computations = Prop(list_of(SYMBOL), ())
    operand_layouts = optional(list_of(DENSE))
    result_layouts = optional(list_of(DENSE))
    result_tilings = optional(ANY)
    output_operand_aliases = Prop(list_of(ANY), ())
    result_count = None
    may_trap = True

    @property
    def elementwise_op(self) -> str | None:
        """The op that gives the same result from the first operand. Any others are its shape."""
        name = ELEMENTWISE_CALLS.get(self.call_target_name)
        if name is None or self.has_side_effect or not self.args:
            return None
        x = self.args[0].type
        fits = types.is_tensor(x) and types.is_float(x) and types_of(self.results) == [x]
        return name if fits else None

    @property
    def effects(self) -> int:
        """As in MLIR, a call that we do not know is pure only if it says so. Even then it may
        write to a buffer, or make a distinct one."""
        claims_none = self.has_side_effect is False or self.elementwise_op
        if not claims_none or any(_holds_buffer(value.type) for value in self.args):
            return ANY_EFFECT
        makes_buffer = any(_holds_buffer(value.type) for value in self.results)
        return ALLOCATES if makes_buffer or self.call_target_name in _ALLOCATORS else PURE

    def constrain(self) -> None:
        self.need(0 <= self.api_version <= 4, "an api_version from 0 to 4")
        paired = (self.operand_layouts is None) == (self.result_layouts is None)
        self.need(paired, "layouts for both operands and results, or for neither")
        if self.backend_config is not None:
            typed = self.api_version == 4
            fits = isinstance(self.backend_config, DictionaryAttr if typed else StringAttr)
            self.need(fits, "a dictionary as backend_config with api_version 4, or else a string")
        results = types_of(self.results)
        whole = results[0] if len(results) == 1 else types.tuple_of(results)
        if self.operand_layouts is not None and self.result_layouts is not None:
            members = whole.types.data if isinstance(whole, TupleType) else results
            self._check_layouts("operand_layouts", self.operand_layouts, types_of(self.args))
            self._check_layouts("result_layouts", self.result_layouts, members)
        for alias in self.output_operand_aliases:
            self.need(ALIAS.accepts(alias), f"each alias to be {ALIAS.what}")
            output, position, path = ALIAS.decode(alias)
            self.need(0 <= position < len(self.args), f"an operand {position} for its alias")
            parts = self._member(self.args[position].type, path), self._member(whole, output)
            self.need(parts[0] is parts[1], f"one type in an alias, not {types.spell_all(parts)}")

    def _check_layouts(self, name: str, layouts: Sequence[Dense], laid: Sequence[Type]) -> None:
        self.need_lengths(len(laid), **{name: layouts})
        for layout, type_ in zip(layouts, laid):
            self.need(not isinstance(type_, TupleType), f"no tuple among the values with {name}")
            if types.is_ranked(type_):
                rank = len(types.shape_of(type_))
                ordered = types.shape_of(layout.type) == (rank,)
                ordered = ordered and sorted(layout.array) == list(range(rank))
                self.need(ordered, "layouts that are permutations of the dimensions")

    def _member(self, type_: Type, path: Dims) -> Type:
        for position in path:
            members = type_.types.data if isinstance(type_, TupleType) else ()
            self.need(
                0 <= position < len(members), f"a member {position} in {spell(type_)} to alias"
            )
            type_ = members[position]
        return type_


class Composite(AnyValues):
    """A call of `decomposition`, which a back end that knows the name may replace."""

    name = "stablehlo.composite"
    syntax = "$composite_name $inputs $bodies $attrs : $signature"
    evaluable = False
    inputs = Operands()
    composite_name = Prop(STRING, key="name")
    composite_attributes = optional(DICTIONARY)
    decomposition = Prop(SYMBOL)
    version = Prop(INT32, 0)
    result_count = None
    more_regions = may_trap = True
    effects = ANY_EFFECT

    @staticmethod
    def read_bodies(reader: Reader, draft: Draft) -> None:
        if reader.peek("("):
            draft.regions = reader.listed("()", reader.region)

    def write_bodies(self, printer: Printer) -> str:
        return f"({', '.join(map(printer.region, self.regions))})" if self.regions else ""

    def constrain(self) -> None:
        self.need("." in self.composite_name.strip("."), "a name such as 'namespace.op'")

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        callee = function_named(self, self.decomposition, symbols)
        fits = all_agree(types_of(self.args), callee.inputs)
        if not (fits and all_agree(types_of(self.results), callee.outputs)):
            raise self.error(f"does not match @{callee.sym_name}: {spell(callee.function_type)}")
