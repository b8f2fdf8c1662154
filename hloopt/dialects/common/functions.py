"""What the functions of every dialect share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Attribute

from hloopt.core import attributes, types
from hloopt.core.codecs import DICTIONARY, FUNCTION_TYPE, SYMBOL_NAME, Codec, list_of
from hloopt.core.fields import Body, Prop
from hloopt.core.interning import spell
from hloopt.core.nodes import WRITES, Op, Region
from hloopt.core.types import Type
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Parameter, Reader

Entries = dict[str, Attribute]

_PER_VALUE: Codec[tuple[DictionaryAttr, ...] | None] = replace(
    cast(Any, list_of(DICTIONARY)),
    decode=lambda stored: stored.data if any(one.data for one in stored.data) else None,
)
"""Dictionaries that are all empty count as absent, as they do in the custom form."""


class FunctionLike(Op):
    """A subclass stores the types its own way, and spells them `$sym_name$definition`."""

    sym_name = Prop(SYMBOL_NAME)
    arg_attrs = Prop(_PER_VALUE, None, elide=True)
    res_attrs = Prop(_PER_VALUE, None, elide=True)
    body = Body()
    result_count = 0
    isolated = True
    effects = WRITES

    @property
    def inputs(self) -> tuple[Type, ...]:
        raise NotImplementedError

    @property
    def outputs(self) -> tuple[Type, ...]:
        raise NotImplementedError

    @property
    def is_declaration(self) -> bool:
        return self.body.is_empty

    def argument_attributes(self) -> list[Entries]:
        return _entries(self.arg_attrs, len(self.inputs))

    def result_attributes(self) -> list[Entries]:
        return _entries(self.res_attrs, len(self.outputs))

    def set_argument_attributes(self, entries: Sequence[Entries]) -> None:
        self.update(arg_attrs=_dictionaries(entries))

    def set_result_attributes(self, entries: Sequence[Entries]) -> None:
        self.update(res_attrs=_dictionaries(entries))

    def check(self) -> None:
        for stored, typed in ((self.arg_attrs, self.inputs), (self.res_attrs, self.outputs)):
            if stored is not None and len(stored) != len(typed):
                raise self.error("needs one dictionary of attributes for each argument or result")
        if not self.is_declaration and tuple(v.type for v in self.block.args) != self.inputs:
            raise self.error("has an entry block whose arguments differ from its signature")

    def write_definition(self, printer: Printer) -> str:
        """Everything after the name."""
        texts = [attributes.spell_entries(e) if e else "" for e in self.argument_attributes()]
        if self.is_declaration:
            inputs = [f"{spell(t)} {text}".rstrip() for t, text in zip(self.inputs, texts)]
        else:
            inputs = list(map(printer.parameter, self.block.args, texts))
        pieces = [f"({', '.join(inputs)})"]
        if any(results := self.result_attributes()):
            texts = [f" {attributes.spell_entries(e)}" if e else "" for e in results]
            pieces.append(f"-> ({', '.join(spell(t) + x for t, x in zip(self.outputs, texts))})")
        elif self.outputs:
            pieces.append(f"-> {types.spell_results(self.outputs)}")
        if attrs := printer.attrs(self):
            pieces.append(f"attributes {attrs}")
        if not self.is_declaration:
            pieces.append(printer.region(self.body, header=False))
        return " ".join(pieces)


class BuiltinTyped(FunctionLike):
    """A function whose signature is a builtin function type."""

    shown = ("function_type", "arg_attrs", "res_attrs")
    function_type = Prop(FUNCTION_TYPE)

    @property
    def inputs(self) -> tuple[Type, ...]:
        return self.function_type.inputs.data

    @property
    def outputs(self) -> tuple[Type, ...]:
        return self.function_type.outputs.data

    @staticmethod
    def read_definition(reader: Reader, draft: Draft) -> None:
        draft.set(function_type=types.function(*read_definition(reader, draft)))


def read_definition(
    reader: Reader, draft: Draft, marks: Sequence[str] = ()
) -> tuple[list[Type], list[Type]]:
    """Everything after the name. Returns the types of the arguments and of the results.

    Each of the `marks` may follow the signature, and stands for a unit attribute."""
    parameters: list[Parameter] = []

    def typed() -> tuple[Type, Entries]:
        if reader.peek("%"):
            parameters.append(reader.parameter())
            type_ = parameters[-1].value.type
        else:
            type_ = reader.type()
        entries = reader.dictionary() if reader.peek("{") else {}
        if (location := reader.optional_location()) and parameters:
            parameters[-1].value.loc = location
        return type_, entries

    inputs, outputs = reader.listed("()", typed), []
    named = len(parameters)
    if reader.accept("->"):
        outputs = reader.listed("()", typed) if reader.peek("(") else [(reader.type(), {})]
    if named not in (0, len(inputs)) or named != len(parameters):
        raise reader.error("name all the arguments or none, and no result", parameters[-1].at)
    for name, group in (("arg_attrs", inputs), ("res_attrs", outputs)):
        if stored := _dictionaries([entries for _, entries in group]):
            draft.set(**{name: stored})
    draft.add({mark: attributes.unit for mark in marks if reader.accept(mark)})
    if reader.accept("attributes"):
        draft.add(reader.dictionary())
    draft.regions.append(reader.region(parameters or None) if reader.peek("{") else Region())
    return [type_ for type_, _ in inputs], [type_ for type_, _ in outputs]


def _entries(stored: Sequence[DictionaryAttr] | None, count: int) -> list[Entries]:
    return [dict(one.data) for one in stored] if stored else [{} for _ in range(count)]


def _dictionaries(entries: Sequence[Entries]) -> tuple[DictionaryAttr, ...] | None:
    return tuple(map(attributes.dictionary, entries)) if any(entries) else None
