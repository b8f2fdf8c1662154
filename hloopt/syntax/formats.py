"""The notation in which an op declares its custom form, once for reading and printing.

    syntax = "$lhs, $rhs(?, precision = $precision?) $attrs : $signature"

Text stands for itself and prints as written. A space goes between the op's name and its syntax,
unless that starts with a bracket or with `$rest`, which prints its own. A part that prints nothing
takes the space before it along.

    $name          an operand field, a property or a region
    $type(a, b)    the one type of these operands; `result` names the result, or all results
    $types(a)      the type of each value in a group, or with `results` of each result
    $signature     `(operand types) -> result types`
    $same          one type if operands and results share it, else the signature
    $attrs         the dictionary: discardable attributes, and properties not shown elsewhere
    $attributes    the same, after the word `attributes`
    $target        the next successor
    (? ... ?)      present when its first variable is; read when its beginning is next
    $other         whatever the class's `read_other(reader, draft)` and `write_other(printer)` do.
                   A class lists the properties that these show in `shown`.

Result types that the text does not give come from the op's `infer`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from hloopt.core import types
from hloopt.core.fields import SEGMENTS, Body, OperandGroup, Prop
from hloopt.core.interning import spell
from hloopt.core.nodes import Op, Value, spell_types

if TYPE_CHECKING:
    from hloopt.syntax.printer import Printer
    from hloopt.syntax.reader import Draft, Reader

_PIECE = re.compile(r"( *)(\(\?|\?\)|\$types?\([^)]*\)|\$\w+|->|[\w.]+|\S)")


class Part(NamedTuple):
    read: Callable[[Reader, Draft], object]
    write: Callable[[Any, Printer], str]
    is_next: Callable[[Reader], bool] | None = None
    """Whether the text goes on with it; None if that cannot be told."""
    is_present: Callable[[Op], bool] | None = None
    """Whether the op has it; None for plain text."""
    literal: str = ""
    space: str = ""


class Format(NamedTuple):
    whole: Part
    shown: frozenset[str]
    """The keys of the properties that stay out of the dictionary."""


@cache
def format_of(kind: type[Op]) -> Format:
    assert kind.syntax is not None
    shown = {SEGMENTS, *getattr(kind, "shown", ())}
    bracket = re.match(r"\((?!\?)|[<\[]|\$rest\b", kind.syntax)
    pieces = iter(_PIECE.findall(kind.syntax if bracket else " " + kind.syntax))
    return Format(_sequence(_parts(kind, pieces, shown)), frozenset(shown))


def _parts(kind: type[Op], pieces: Iterator[tuple[str, str]], shown: set[str]) -> list[Part]:
    parts = []
    for space, piece in pieces:
        if piece == "?)":
            break
        if piece == "(?":
            part = _optional(_parts(kind, pieces, shown))
        elif piece[0] == "$":
            part = _variable(kind, piece[1:], shown)
        else:
            part = _literal(piece)
        parts.append(part._replace(space=space))
    return parts


def _sequence(parts: list[Part]) -> Part:
    def read(reader: Reader, draft: Draft) -> None:
        for part in parts:
            part.read(reader, draft)

    def write(op: Op, printer: Printer) -> str:
        return "".join([part.space + text for part in parts if (text := part.write(op, printer))])

    return Part(read, write)


def _literal(text: str) -> Part:
    return Part(lambda reader, _: reader.expect(text), lambda op, _: text, literal=text)


def _optional(parts: list[Part]) -> Part:
    body = _sequence(parts)
    anchor = next(part for part in parts if part.is_present is not None)
    lead = next(i for i, part in enumerate(parts) if not part.literal)
    worded = any(part.literal[0].isalpha() for part in parts[:lead])
    is_next = None if worded else parts[lead].is_next
    assert lead or is_next, "an optional group must start with something recognisable"

    def read(reader: Reader, draft: Draft) -> None:
        start = reader.position
        found = all(reader.accept(part.literal) for part in parts[:lead])
        found = found and (is_next is None or is_next(reader))
        reader.position = start
        if found:
            body.read(reader, draft)

    def write(op: Op, printer: Printer) -> str:
        assert anchor.is_present is not None
        return body.write(op, printer) if anchor.is_present(op) else ""

    return Part(read, write)


def _variable(kind: type[Op], name: str, shown: set[str]) -> Part:
    if hasattr(kind, f"read_{name}"):
        return Part(getattr(kind, f"read_{name}"), getattr(kind, f"write_{name}"))
    if call := re.fullmatch(r"(types?)\((.*)\)", name):
        return _one_type(kind, call[2].split(", ")) if call[1] == "type" else _types(kind, call[2])
    field = getattr(kind, name, None)
    if isinstance(field, OperandGroup):
        return _operands(field)
    if isinstance(field, Prop):
        shown.add(field.key)
        return _property(field)
    if isinstance(field, Body):
        return _region(kind.region_names.index(name))
    return _DIRECTIVES[name]


def _operands(field: OperandGroup) -> Part:
    def read(reader: Reader, draft: Draft) -> None:
        if field.most > 1:
            draft.operands[field.name] = reader.operands()
        elif field.least or reader.sees_operand():
            draft.operands[field.name] = [reader.operand()]

    return Part(
        read,
        lambda op, printer: printer.values(field.of(op)),
        lambda reader: reader.sees_operand(),
        lambda op: bool(field.of(op)),
    )


def _property(field: Prop[Any]) -> Part:
    codec = field.codec
    starts = None if codec.starts is None else re.compile(codec.starts)
    return Part(
        lambda reader, draft: draft.set(**{field.name: codec.read(reader)}),
        lambda op, _: codec.write(field.__get__(op)),
        None if starts is None else lambda reader: reader.sees(starts),
        lambda op: field.key in op.properties,
    )


def _region(position: int) -> Part:
    return Part(
        lambda reader, draft: draft.regions.append(reader.region()),
        lambda op, printer: printer.region(op.regions[position]),
        lambda reader: reader.peek("{"),
        lambda op: not op.regions[position].is_empty,
    )


def _values(kind: type[Op], name: str) -> Callable[[Op], tuple[Value, ...]]:
    if name in ("result", "results"):
        return lambda op: op.results
    return kind.operand_fields[kind.operand_positions[name]].of


def _one_type(kind: type[Op], names: list[str]) -> Part:
    values = _values(kind, names[0])

    def read(reader: Reader, draft: Draft) -> None:
        type_ = reader.type()
        for name in names:
            if name == "result":
                draft.types = [type_] * (kind.result_count or 1)
            else:
                group = draft.operands.get(name, [])
                reader.require_types(group, [type_] * len(group))

    return Part(read, lambda op, _: spell(values(op)[0].type), None, lambda op: bool(values(op)))


def _types(kind: type[Op], name: str) -> Part:
    values = _values(kind, name)

    def read(reader: Reader, draft: Draft) -> None:
        if name == "results":
            draft.types = reader.separated(reader.type)
        elif group := draft.operands.get(name):
            reader.require_types(group, reader.separated(reader.type))

    return Part(read, lambda op, _: spell_types(values(op)), None, lambda op: bool(values(op)))


def read_signature(reader: Reader, draft: Draft) -> None:
    inputs = reader.listed("()", reader.type)
    reader.expect("->")
    reader.require_types(draft.args(), inputs)
    draft.types = reader.result_types()


def write_signature(op: Op, printer: Printer) -> str:
    return f"({spell_types(op.args)}) -> {types.spell_results([r.type for r in op.results])}"


def _read_same(reader: Reader, draft: Draft) -> None:
    if reader.peek("("):
        read_signature(reader, draft)
    else:
        draft.types = [reader.type()]
        reader.require_types(args := draft.args(), draft.types * len(args))


def _write_same(op: Op, printer: Printer) -> str:
    shared = all(value.type is op.result.type for value in op.args)
    return spell(op.result.type) if shared else write_signature(op, printer)


def _read_attributes(reader: Reader, draft: Draft) -> None:
    if reader.accept("attributes"):
        draft.add(reader.dictionary())


def _write_attributes(op: Op, printer: Printer) -> str:
    return (text := printer.attrs(op)) and f"attributes {text}"


_DIRECTIVES = {
    "signature": Part(read_signature, write_signature),
    "same": Part(_read_same, _write_same),
    "attrs": Part(lambda reader, draft: reader.attrs(draft), lambda op, printer: printer.attrs(op)),
    "attributes": Part(
        _read_attributes,
        _write_attributes,
    ),
    "target": Part(
        lambda reader, draft: draft.targets.append(reader.target()),
        lambda op, printer: printer.next_target(op),
    ),
}
