"""StableHLO's own attributes, as words and named tuples."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, NewType, TypeVar, cast

from xdsl.ir import Attribute

from hloopt.core import attributes, types
from hloopt.core.attributes import Dense, DialectAttribute
from hloopt.core.codecs import BOOL, FLOAT64, INT, INTS, STRING, TYPE, Codec, enumeration, list_of
from hloopt.core.interning import spell
from hloopt.core.parser import Parser
from hloopt.core.types import Type
from hloopt.errors import Error, Source, did_you_mean

R = TypeVar("R", bound=tuple[Any, ...])
Dims = tuple[int, ...]
Pairs = tuple[tuple[int, int], ...]
AccuracyMode = NewType("AccuracyMode", str)


class DotDimensions(NamedTuple):
    lhs_batching_dimensions: Dims = ()
    rhs_batching_dimensions: Dims = ()
    lhs_contracting_dimensions: Dims = ()
    rhs_contracting_dimensions: Dims = ()


class DotAlgorithm(NamedTuple):
    lhs_precision_type: Type
    rhs_precision_type: Type
    accumulation_type: Type
    lhs_component_count: int
    rhs_component_count: int
    num_primitive_operations: int
    allow_imprecise_accumulation: bool


class ResultAccuracy(NamedTuple):
    atol: float = 0.0
    rtol: float = 0.0
    ulps: int = 0
    mode: AccuracyMode = AccuracyMode("DEFAULT")


class ConvDimensions(NamedTuple):
    input_batch_dimension: int
    input_feature_dimension: int
    input_spatial_dimensions: Dims
    kernel_input_feature_dimension: int
    kernel_output_feature_dimension: int
    kernel_spatial_dimensions: Dims
    output_batch_dimension: int
    output_feature_dimension: int
    output_spatial_dimensions: Dims

    def moved(self, role: int, places: Sequence[int]) -> "ConvDimensions":
        """With each axis of the input (0), the kernel (1) or the output (2) at a new place."""
        numbers: list[Any] = list(self)
        first, second, spatial = numbers[3 * role : 3 * role + 3]
        moved = places[first], places[second], tuple(places[axis] for axis in spatial)
        numbers[3 * role : 3 * role + 3] = moved
        return ConvDimensions(*numbers)


class GatherDimensions(NamedTuple):
    offset_dims: Dims = ()
    collapsed_slice_dims: Dims = ()
    operand_batching_dims: Dims = ()
    start_indices_batching_dims: Dims = ()
    start_index_map: Dims = ()
    index_vector_dim: int = 0


class ScatterDimensions(NamedTuple):
    update_window_dims: Dims = ()
    inserted_window_dims: Dims = ()
    input_batching_dims: Dims = ()
    scatter_indices_batching_dims: Dims = ()
    scatter_dims_to_operand_dims: Dims = ()
    index_vector_dim: int = 0


class Alias(NamedTuple):
    """A result of a custom call that takes the place of an operand."""

    output_tuple_indices: Dims
    operand_index: int
    operand_tuple_indices: Dims


class Channel(NamedTuple):
    handle: int
    type: int


_ENTRIES: dict[Any, Codec[Any]] = {Dims: INTS, int: INT, bool: BOOL, Type: TYPE, float: FLOAT64}


def read_entries(parser: Parser, codecs: dict[str, Codec[Any]], end: str) -> dict[str, Any]:
    """`name = value` pairs in any order, up to `end`. A comma may follow the last."""
    entries: dict[str, Any] = {}
    while not parser.peek(end):
        at, name = parser.position, parser.word()
        if name in entries:
            raise parser.error(f"duplicate entry '{name}'", at)
        if name not in codecs:
            raise parser.error(f"unknown entry '{name}'{did_you_mean(name, codecs)}", at)
        parser.expect("=")
        entries[name] = codecs[name].read(parser)
        if not parser.peek(end):
            parser.expect(",")
    return entries


def _read_fields(kind: type[R], parser: Parser) -> R:
    at, codecs = parser.position, {n: _ENTRIES[t] for n, t in kind.__annotations__.items()}
    entries = {**cast(Any, kind)._field_defaults, **read_entries(parser, codecs, ">")}
    for name in codecs:
        if name not in entries:
            raise parser.error(f"'{name}' is missing here", at)
    return kind(**entries)


def _write_record(record: Any) -> str:
    kinds = type(record).__annotations__
    entries = [
        f"{name} = {_ENTRIES[kinds[name]].write(value)}"
        for name, value in zip(kinds, record)
        if kinds[name] != Dims or len(value)
    ]
    return f"<{', '.join(entries)}>"


def _stored_as(
    head: str, read: Callable[[Parser], R], write: Callable[[R], str], brackets: Sequence[str]
) -> Codec[R]:
    """A record that is kept as the text `head`, then its custom form between `brackets`."""
    decoded: dict[int, R] = {}
    opening = head + brackets[0]

    def decode(attribute: Attribute) -> R:
        if (record := decoded.get(id(attribute))) is None:
            parser = Parser(Source(head, spell(attribute)), len(opening))
            record = read(parser)
            if parser.text[parser.position :] != brackets[1]:
                raise parser.expected("the end")
            decoded[id(attribute)] = record
        return record

    def accepts(attribute: Attribute) -> bool:
        if type(attribute) is DialectAttribute and spell(attribute).startswith(head + "<"):
            with suppress(Error):
                return decode(attribute) is not None
        return False

    def encode(record: R) -> Attribute:
        return attributes.dialect_attribute(opening + write(record) + brackets[1])

    return Codec(f"a well-formed {head}<...>", accepts, decode, encode, read, write)


def record(head: str, kind: type[R]) -> Codec[R]:
    """`head<name = value, ...>`, for a named tuple of integers, lists of them and types."""

    def read(parser: Parser) -> R:
        parser.expect("<")
        fields = _read_fields(kind, parser)
        parser.expect(">")
        return fields

    return _stored_as(head, read, _write_record, ("", ""))


def _read_accuracy_mode(parser: Parser) -> str:
    parser.accept("#stablehlo.result_accuracy_mode")
    at, (mode, *others) = parser.position, parser.listed("<>", parser.word) or [""]
    if others or mode not in ("DEFAULT", "HIGHEST", "TOLERANCE"):
        raise parser.error("expected DEFAULT, HIGHEST or TOLERANCE", at)
    return mode


_ENTRIES[AccuracyMode] = replace(
    STRING, read=_read_accuracy_mode, write="#stablehlo.result_accuracy_mode<{}>".format
)
RESULT_ACCURACY = record("#stablehlo.result_accuracy", ResultAccuracy)

_LAYOUT_LABEL = re.compile(r"[a-z]\b|[0-9]{1,9}")


def _read_layout(parser: Parser, letters: str) -> tuple[int, int, Dims]:
    at = parser.position
    labels = parser.listed("[]", lambda: parser.require(_LAYOUT_LABEL, "a dimension")[0])
    wanted = [*letters, *map(str, range(len(labels) - 2))]
    if sorted(labels) != sorted(wanted):
        raise parser.error(f"expected each of {', '.join(wanted)} once", at)
    first, second, *spatial = map(labels.index, wanted)
    return first, second, tuple(spatial)


def _read_conv(parser: Parser) -> ConvDimensions:
    if parser.accept("raw"):
        return _read_fields(ConvDimensions, parser)
    image = _read_layout(parser, "bf")
    parser.expect("x")
    kernel = _read_layout(parser, "io")
    parser.expect("->")
    return ConvDimensions(*image, *kernel, *_read_layout(parser, "bf"))


def _write_conv(numbers: ConvDimensions) -> str:
    def layout(letters: str, first: int, second: int, spatial: Dims) -> str:
        labels = {first: letters[0], second: letters[1]}
        labels |= {dimension: str(i) for i, dimension in enumerate(spatial)}
        return f"[{', '.join(labels.get(i, '?') for i in range(len(spatial) + 2))}]"

    image, kernel, output = numbers[:3], numbers[3:6], numbers[6:]
    return f"{layout('bf', *image)}x{layout('io', *kernel)}->{layout('bf', *output)}"


def _is_pairs(attribute: Attribute) -> bool:
    if type(attribute) is not Dense or types.element_of(attribute.type) is not types.i64:
        return False
    shape = types.shape_of(attribute.type)
    return len(shape) == 2 and shape[1] == 2 and shape[0] < 1 << 24


def _encode_pairs(pairs: Pairs) -> Attribute:
    raw = b"".join([int(n).to_bytes(8, "little", signed=True) for pair in pairs for n in pair])
    return attributes.dense_from_bytes(raw, types.tensor((len(pairs), 2), types.i64))


def _decode_pairs(dense: Dense) -> Pairs:
    numbers = memoryview(dense.raw).cast("q").tolist()
    if dense.is_splat:
        return ((numbers[0], numbers[0]),) * types.shape_of(dense.type)[0]
    return tuple(zip(numbers[::2], numbers[1::2]))


def _read_pair(parser: Parser) -> tuple[int, int]:
    at, numbers = parser.position, INTS.read(parser)
    if len(numbers) != 2:
        raise parser.error("expected a pair of integers", at)
    return numbers[0], numbers[1]


def words(mnemonic: str, choices: str, dialect: str = "stablehlo") -> Codec[str]:
    return enumeration(f"#{dialect}<{mnemonic} {{}}>", choices.split())


PAIRS: Codec[Pairs] = Codec(
    "a constant of type tensor<Nx2xi64>",
    _is_pairs,
    _decode_pairs,
    _encode_pairs,
    lambda parser: tuple(parser.listed("[]", lambda: _read_pair(parser))),
    lambda pairs: f"[{', '.join(map(INTS.write, pairs))}]",
)
DOT_DIMENSIONS = record("#stablehlo.dot", DotDimensions)
DOT_ALGORITHM = record("#stablehlo.dot_algorithm", DotAlgorithm)
GATHER_DIMENSIONS = record("#stablehlo.gather", GatherDimensions)
SCATTER_DIMENSIONS = record("#stablehlo.scatter", ScatterDimensions)
ALIAS = record("#stablehlo.output_operand_alias", Alias)
CHANNEL = record("#stablehlo.channel_handle", Channel)
CONV_DIMENSIONS = _stored_as("#stablehlo.conv", _read_conv, _write_conv, "<>")
PRECISIONS = list_of(words("precision", "DEFAULT HIGH HIGHEST"))
DIRECTIONS = "EQ NE GE GT LE LT"
COMPARE_TYPES = "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED"
