"""xDSL op classes for those of our ops that xDSL lacks or rejects.

A proxy has our op's name and traits. Our verifier verifies it, and in a dialect that xDSL lacks
altogether, our reader and printer give it its custom form.
"""

import re
from functools import cache
from importlib import import_module
from typing import Any, ClassVar, Self, cast

from xdsl import ir
from xdsl.dialects.builtin import LocationAttr, UnregisteredAttr, UnregisteredOp
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from hloopt.analysis.verify import check_counts
from hloopt.core.nodes import OP_CLASSES, Block, Op, Region, Value, loose_value
from hloopt.dialects import lookup, stand_in
from hloopt.errors import MALFORMED, NONSENSE, Error, Source
from hloopt.formats.text import room_to_work, write
from hloopt.syntax.reader import Reader
from hloopt.xdsl_bridge.attributes import OurAttributes
from hloopt.xdsl_bridge.importing import Importer
from hloopt.xdsl_bridge.traits import traits_of

_ATTRIBUTES = {
    "stablehlo": """bounds channel_handle comparison_direction comparison_type conv dot
        dot_algorithm fft_type gather output_operand_alias precision result_accuracy
        result_accuracy_mode rng_algorithm rng_distribution scatter transpose type_extensions""",
    "chlo": "comparison_direction comparison_type precision ragged_dot",
}
_TYPES = {"stablehlo": "token"}
_STRING_OR_ARGUMENT = re.compile(r'"(?:[^"\\]|\\.)*"|%arg(\d+)')


class _OuterValues(dict[str, Value]):
    """Our reader's names, which also answer for the values that xDSL's parser has read."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self.twins: dict[Any, Any] = {}

    def get(self, name: str, default: Any = None) -> Any:
        if name in self:
            return self[name]
        stem, _, index = name[1:].partition("#")
        group = self._parser.ssa_values.get(stem, ())[int(index or 0) :]
        if not group:
            return default
        value = loose_value(OurAttributes()(group[0].type))
        self.twins[value] = group[0]
        return value


class _OpReader(Reader):
    """Reads one op out of the text that xDSL's parser is reading."""

    def __init__(self, parser: Parser, start: int) -> None:
        super().__init__(Source(parser.lexer.input.name, parser.lexer.input.content), lookup, start)
        self._values = self.outer = _OuterValues(parser)
        for name, attribute in parser.attribute_aliases.items():
            if not isinstance(attribute, LocationAttr):
                self.aliases[name] = OurAttributes()(attribute)

    def one_op(self) -> Op:
        with room_to_work():
            op = self._op(Block())
        self._check_defined()
        return op


class Proxy(ir.Operation):
    hloopt_kind: ClassVar[type[Op]]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        from hloopt.xdsl_bridge.exporting import Exporter  # Which makes proxies in turn.

        start = parser.lexer.input.content.rfind(cls.name, 0, parser.pos)
        reader = _OpReader(parser, start)
        try:
            op = reader.one_op()
        except Error as error:
            parser.raise_error(error.message, error.offset)
        parser._resume_from(reader.position)
        exporter = Exporter(parser.ctx)
        exporter.twins.update(reader.outer.twins)
        twin = exporter.op(op)
        exporter.replace_rejected(list(exporter.originals))
        return cast(Self, twin)

    def verify_(self) -> None:
        try:
            op = Importer().op(self)
            check_counts(op)
            op.check()
        except Error as error:
            raise VerifyException(error.message) from None
        except NONSENSE as fault:
            raise VerifyException(f"'{self.name}' op {MALFORMED}") from fault

    def print_custom(self, printer: Printer) -> None:
        importer, scope = Importer(), stand_in("hloopt.scope").raw((), ())
        scope.set_regions([Region(Block())])
        scope.block.append(importer.op(self))
        scope.block.set_args(cast(Any, importer.undefined.values()))
        outer, line = list(importer.undefined), write(scope).partition("\n}")[0].splitlines()[-1]
        text, position = line.partition(self.name)[2], 0
        for match in _STRING_OR_ARGUMENT.finditer(text):
            if match[1] is not None:
                printer.print_string(text[position : match.start()])
                printer.print_ssa_value(outer[int(match[1])])
                position = match.end()
        printer.print_string(text[position:])


@cache
def proxy_of(kind: type[Op], *, in_custom_form: bool) -> type[ir.Operation]:
    """xDSL chooses an op's form by its class, so the ops that fit the custom one have a subclass.
    An op that we only carry is an unregistered op there."""
    if not kind.defined:
        return type(kind.__name__, (UnregisteredOp.with_name(kind.name),), {"hloopt_kind": kind})
    if in_custom_form:
        generic = proxy_of(kind, in_custom_form=False)
        return type(kind.__name__, (generic,), {"print": Proxy.print_custom})
    members = {"name": kind.name, "traits": traits_of(kind), "hloopt_kind": kind}
    return type(kind.__name__, (Proxy,), members)


def _textual(name: str, *, is_type: bool) -> type[ir.Attribute]:
    """An attribute that is kept as its text, as ours are."""
    kind = UnregisteredAttr.with_name_and_type(name, is_type)
    kind.name = name
    return kind


@cache
def dialect(name: str) -> ir.Dialect:
    import_module(f"hloopt.dialects.{name}")
    kinds = [k for k in OP_CLASSES.values() if k.name.startswith(f"{name}.") and k.defined]
    attributes = [
        _textual(f"{name}.{mnemonic}", is_type=table is _TYPES)
        for table in (_ATTRIBUTES, _TYPES)
        for mnemonic in table.get(name, "").split()
    ]
    return ir.Dialect(name, [proxy_of(kind, in_custom_form=False) for kind in kinds], attributes)
