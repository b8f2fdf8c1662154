"""The custom forms of a loaded dialect, inside our reader and our printer.

The op's own `parse` and `print` run on xDSL's parser and printer. Values, blocks, regions and the
attributes that xDSL would get wrong are handed back to ours.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from io import StringIO
from typing import TYPE_CHECKING, Any

from xdsl import ir
from xdsl.parser import Parser as StockParser
from xdsl.parser import UnresolvedOperand
from xdsl.printer import Printer as StockPrinter
from xdsl.utils.exceptions import ParseError

from hloopt.core import attributes
from hloopt.core.interning import spell
from hloopt.core.nodes import Op, Region, Value, loose_value
from hloopt.core.resources import with_digits
from hloopt.dialects import stand_in
from hloopt.errors import Error, Source, did_you_mean
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Parameter, Reader
from hloopt.xdsl_bridge.attributes import parsed
from hloopt.xdsl_bridge.exporting import Exporter
from hloopt.xdsl_bridge.importing import Importer
from hloopt.xdsl_bridge.twins import original_of

if TYPE_CHECKING:
    from hloopt.xdsl_bridge.irdl import LoadedDialects, LoadedOp

_DIALECT = re.compile(r"[#!](\w+)[.<]")
_OURS_TO_READ = re.compile(r"[#!]|(?:dense|dense_resource|array)\s*<")
_NEEDS_OURS = (attributes.Dense, attributes.Float, attributes.DenseArray)


class PluginReader(Reader):
    def __init__(
        self, source: Source, lookup: Callable[[str, bool], type[Op]], loaded: LoadedDialects
    ) -> None:
        super().__init__(source, self._find)
        self._otherwise, self._loaded = lookup, loaded
        self._normal: dict[str, ir.Attribute] = {}

    def _find(self, name: str, generic: bool) -> type[Op]:
        kinds = self._loaded.kinds
        if name not in kinds and name.partition(".")[0] in self._loaded.dialects:
            raise Error(f"unknown op '{name}'{did_you_mean(name, kinds)}")
        if name in kinds and kinds[name].syntax is None and not generic:
            raise Error(f"'{name}' can be read only in generic form")
        return kinds.get(name) or self._otherwise(name, generic)

    def _dialect_item(self, make: Callable[[str], ir.Attribute]) -> ir.Attribute:
        """Text is what makes two of these equal, so a loaded one gets its class's spelling."""
        at, dialect = self.position, _DIALECT.match(self.text, self.position)
        item = super()._dialect_item(make)
        if not dialect or dialect[1] not in self._loaded.dialects:
            return item
        if (text := spell(item)) not in self._normal:
            try:
                stock = parsed(self._loaded.context, text)
            except Exception as fault:
                raise self.error(f"invalid {text}: {getattr(fault, 'msg', fault)}", at) from None
            dialect_ = self._loaded.dialects[dialect[1]]
            if type(stock) not in (known := list(dialect_.attributes)):
                name = text[1:].partition("<")[0]
                hint = did_you_mean(name, [kind.name for kind in known])
                raise self.error(f"the dialect '{dialect[1]}' has no '{name}'{hint}", at)
            self._normal[text] = Reader(Source("<xdsl>", str(stock)), self._otherwise).attribute()
        return self._normal[text]

    def custom_form(self, draft: Draft) -> None:
        """Everything after the name."""
        kind: Any = draft.kind
        try:
            parser = _StockParser(self, self._loaded)
            twin = kind.stock_kind.parse(parser)
        except ParseError as fault:
            raise self.error(fault.msg, fault.span.start) from None
        except (Error, RecursionError, MemoryError):
            raise
        except Exception as fault:
            raise Error(
                f"'{kind.name}' op cannot be read: {type(fault).__name__}: {fault}"
            ) from None
        self.advance(parser.pos)
        op = parser.imported(twin)
        draft.operands[""], draft.types = list(op.args), [result.type for result in op.results]
        draft.properties, draft.attributes = dict(op.properties), dict(op.attributes)
        draft.regions, draft.targets = list(op.take_regions()), list(op.targets)
        op.remove()
        self._mentions = []  # The text may name the operands in any order, so no line is reused.


class _Aliases(dict[str, ir.Attribute]):
    """For the places where xDSL's parser looks an alias up by itself."""

    def __init__(self, reader: Reader, exporter: Exporter) -> None:
        self._reader, self._exporter = reader, exporter

    def __contains__(self, name: object) -> bool:
        return name in self._reader.aliases

    def __missing__(self, name: str) -> ir.Attribute:
        return self._exporter.attribute(self._reader.aliases[name])


class _StockParser(StockParser):
    """Reads one op out of the text that our reader is reading."""

    def __init__(self, reader: PluginReader, loaded: LoadedDialects) -> None:
        super().__init__(loaded.context, "", reader.source.name)
        self.lexer.input = type(self.lexer.input)(reader.text, reader.source.name)
        self._resume_from(reader.position)
        self._reader, self._exporter = reader, loaded.exporter()
        self._origins: dict[ir.Operation, int | None] = {}
        self._importer = Importer(loaded.kinds, self._origins)
        self._regions: list[Region] = []
        self.attribute_aliases = _Aliases(reader, self._exporter)

    def imported(self, twin: ir.Operation) -> Op:
        self._origins |= {inner: op.origin for inner, op in self._exporter.originals.items()}
        self._importer.copies |= {twin: ours for ours, twin in self._exporter.twins.items()}
        op = self._importer.op(twin)
        for first_copy in [op for region in self._regions for block in region for op in block]:
            first_copy.remove()
        return op

    @contextmanager
    def _ours(self) -> Iterator[PluginReader]:
        """Our reader, for what comes next."""
        self._reader.position = self.pos
        yield self._reader
        self._resume_from(self._reader.position)

    def _sees(self, pattern: re.Pattern[str] | str) -> bool:
        return re.compile(pattern).match(self._reader.text, self.pos) is not None

    def _value(self, operand: UnresolvedOperand) -> Value:
        self._reader.position = operand.span.start
        return self._reader.operand()

    def resolve_operand(self, operand: UnresolvedOperand, type: Any) -> Any:
        value = self._value(operand)
        self._reader.require_types([value], [self._importer.attribute(type)])
        return self._exporter.value(value)

    def _parse_optional_operand_without_type(self) -> ir.SSAValue | None:
        operand = self.parse_optional_unresolved_operand()
        return None if operand is None else self._exporter.value(self._value(operand))

    def parse_optional_successor(self) -> ir.Block | None:
        if not self._sees(r"\^"):
            return None
        with self._ours() as reader:
            twin: ir.Block = self._exporter.twins.setdefault(reader.target(), ir.Block())
        return twin

    def parse_optional_region(self, arguments: Sequence[Any] | None = None) -> ir.Region | None:
        if not self._sees(r"\{"):
            return None
        parameters = [
            Parameter(a.name.text, a.name.start, loose_value(self._importer.attribute(a.type)))
            for a in arguments or ()
        ]
        with self._ours() as reader:
            self._regions.append(reader.region(None if arguments is None else parameters))
        return self._exporter.region(self._regions[-1])

    def parse_optional_attribute(self) -> ir.Attribute | None:
        if not self._sees(_OURS_TO_READ):
            return super().parse_optional_attribute()
        with self._ours() as reader:
            ours = reader.attribute()
        return self._exporter.attribute(ours)

    def parse_optional_type(self) -> Any:
        return self.parse_optional_attribute() if self._sees("!") else super().parse_optional_type()

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> Any:
        if type is None or not self._sees("dense"):
            return super().parse_dense_int_or_fp_elements_attr(type)
        with self._ours() as reader:
            constant = reader.constant_of_type(self._importer.attribute(type))
        return self._exporter.attribute(constant)


class _StockPrinter(StockPrinter):
    def __init__(self, printer: Printer, exporter: Exporter) -> None:
        super().__init__(StringIO())
        self._printer = printer
        self._ours = {twin: ours for ours, twin in exporter.twins.items()}

    def print_ssa_value(self, value: ir.SSAValue) -> str:
        self.print_string(name := self._printer.value(self._ours[value]))
        return name[1:]

    def print_block_name(self, block: ir.Block) -> str:
        self.print_string(name := self._printer.label(self._ours[block]))
        return name[1:]

    def print_region(
        self,
        region: ir.Region,
        print_entry_block_args: bool = True,
        print_empty_block: bool = True,
        print_block_terminators: bool = True,
    ) -> None:
        ours: Region = self._ours[region]
        is_bare = ours.is_empty or not (ours.entry.args or print_empty_block)
        ends = [block.last for block in ours]
        keeps_last = print_block_terminators or not all(op and op.terminator for op in ends)
        header = print_entry_block_args and not is_bare
        self.print_string(self._printer.region(ours, header=header, terminator=keeps_last))

    def print_attribute(self, attribute: ir.Attribute) -> None:
        if isinstance(ours := original_of(attribute), _NEEDS_OURS):
            self.print_string(spell(ours))
        else:
            super().print_attribute(attribute)

    def print_attr_dict(self, attr_dict: Mapping[str, ir.Attribute]) -> None:
        super().print_attr_dict(dict(sorted(attr_dict.items())))


def custom_form(op: LoadedOp, printer: Printer) -> str:
    """Everything after the name."""
    exporter = op.loaded.exporter()
    twin = exporter.op(op)
    exporter.twins.update(zip(op.regions, twin.regions))
    twin.print(stock := _StockPrinter(printer, exporter))
    text: Any = stock.stream
    return str(text.getvalue())


def reads_back(op: LoadedOp) -> bool:
    """Whether its custom form says all of it. A handwritten one may leave out the attributes that
    passes add, and xDSL prints some floats inexactly."""
    if op.regions or op.targets:
        return _names_its_attributes(op)
    printer, holes = Printer(), [loose_value(value.type) for value in op.args]
    declared = ", ".join(map(printer.parameter, holes))
    with suppress(Exception):  # The generic form always works.
        line = with_digits(op.name + custom_form(op.copy_with(holes), printer))
        text = f'"hloopt.scope"() ({{ ^entry({declared}): {line}\n}}) : () -> ()'
        reader = op.loaded.reader(Source("<custom form>", text), _scope)
        return reader.top_level().last.block.last.form is op.form
    return False


def _names_its_attributes(op: LoadedOp) -> bool:
    """Reading back a nest of regions, once for each, would take time quadratic in its depth."""
    definition = getattr(op.stock_kind, "get_irdl_definition", lambda: None)()
    added = op.attributes.keys() - getattr(definition, "attributes", {}).keys()
    with suppress(Exception):
        text = custom_form(op, Printer()) if added else ""
        return all(attributes.spell_name(name) in text for name in added)
    return False


def _scope(name: str, generic: bool) -> type[Op]:
    return stand_in(name)
