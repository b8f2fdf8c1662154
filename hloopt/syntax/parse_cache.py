"""The reader's fast path: a line that differs from an earlier one only in names is not parsed.

A large program has few distinct lines once the names are cut out. What is read never depends on
this: a line is taken only if it was once parsed as one whole op, and another op follows it.
"""

import re
from contextlib import suppress
from typing import NamedTuple

from hloopt.core.nodes import Block, Form, Op, Region, Value
from hloopt.syntax.location_parser import LocationParser

NAME = r"%[\w$.-]++"
_USE = rf"{NAME}(?:#\d++)?"
USE = re.compile(f"({_USE})", re.ASCII)
_TEXT = r"[^%\n]{0,2000}+"
_NEXT_OP = rf'{NAME}(?::\d+|, {NAME})* = |\}}|"?[a-z]++\.[a-z]|return\b'
_LINE = re.compile(
    rf"(?:({NAME}) = )?+({_TEXT})(?:({_USE})({_TEXT})(?:({_USE})([^\n]{{0,2000}}+))?+)?+"
    rf"\n\s*+(?={_NEXT_OP})",
    re.ASCII,
)
"""The result, then the text around the first two operands."""
_LOCATION = re.compile(r" loc\((#loc\w*)\)")

Line = re.Match[str]
Key = tuple[str | None, ...]


class _Known(NamedTuple):
    form: Form
    regions: tuple[Region, ...]
    """To be copied: a short form may imply a region, as `stablehlo.reduce ... applies` does."""


def _apart(line: Line) -> tuple[Key, list[str], str]:
    """The text between the names, the names, and the alias of the location if there is one."""
    text, alias = line.string[line.start(2) : line.end(line.lastindex or 0)], ""
    if text.endswith(")") and (found := _LOCATION.fullmatch(text, text.rfind(" "))):
        text, alias = text[: found.start()], found[1]
    pieces = USE.split(text)
    return ("=" if line[1] else "", *pieces[::2]), pieces[1::2], alias


class ParseCache:
    def __init__(self) -> None:
        self._known: dict[Key, _Known] = {}
        self._simple: dict[Key, Form] = {}
        """Lines with a result, up to two operands and nothing else, which need no more cutting."""

    def remember(self, line: Line, op: Op) -> None:
        """Take note of a line that was parsed as `op`, and that names only its operands."""
        key, names, alias = _apart(line)
        fits = len(names) == len(op.args) and len(op.results) == bool(line[1])
        if not fits or (op.loc is not None and not alias) or (op.regions and "{" in line[0]):
            return
        self._known[key] = _Known(op.form, op.regions)
        if line[1] and len(names) <= 2 and not (alias or op.regions):
            self._simple[line.group(2, 4, 6)] = op.form

    def read(self, parser: LocationParser, block: Block, values: dict[str, Value]) -> Line | None:
        """Add the familiar lines that come next to a block. Returns the first other line."""
        text, at, simple = parser.text, parser.position, self._simple
        args: tuple[Value, ...]
        with suppress(KeyError):  # A value that is not defined yet.
            while line := _LINE.match(text, at):
                name, head, first, middle, second, tail = line.groups()
                if name in values:
                    break
                if name and (form := simple.get((head, middle, tail))):
                    if second:
                        args = values[first], values[second]
                    else:
                        args = (values[first],) if first else ()
                    types = form.operand_types
                    if args and (args[0].type is not types[0] or args[-1].type is not types[-1]):
                        break
                    op = form.make(args)
                    op.origin = line.start(2)
                elif other := self._other(parser, line, values):
                    op = other
                else:
                    break
                block.append(op)
                if name:
                    values[name] = op.results[0]
                at = line.end()
        parser.position = at
        return line

    def _other(self, parser: LocationParser, line: Line, values: dict[str, Value]) -> Op | None:
        key, names, alias = _apart(line)
        if (known := self._known.get(key)) is None:
            return None
        args = [values[name] for name in names]
        for value, type_ in zip(args, known.form.operand_types):
            if value.type is not type_:
                return None
        op = known.form.make(args)
        op.origin = line.start(2)
        if alias:
            op.loc = parser.location_alias(alias, op.origin)
        if known.regions:
            op.set_regions([region.copy({}) for region in known.regions])
            for inner in op.descendants():
                inner.origin = op.origin
        return op
