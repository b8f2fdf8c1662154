"""What MLIR's own dialects share: flag sets, implicit terminators and common checks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from xdsl.ir import Attribute

from hloopt.core import attributes, types
from hloopt.core.attributes import DialectAttribute
from hloopt.core.codecs import BOOL, DICTIONARY, FLAG, STRING, Codec, list_of, numbered
from hloopt.core.fields import Prop
from hloopt.core.interning import spell
from hloopt.core.nodes import Block, Op, Region, Value, spell_types
from hloopt.core.parser import Parser
from hloopt.core.types import DYNAMIC, Type
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Parameter, Reader

Flags = tuple[str, ...]


def flags_of(prefix: str, words: Flags, separator: str, everything: str = "") -> Codec[Flags]:
    """A set of words in a dialect's attribute, written `<a, b>`. The empty one is `<none>`."""
    meanings = {"none": (), **{word: (word,) for word in words}}
    if everything:
        meanings[everything] = words
    what = f"a {prefix} of {', '.join(meanings)}"

    def named(attribute: Attribute) -> list[str]:
        return [word.strip() for word in spell(attribute)[len(prefix) + 1 : -1].split(",")]

    def ordered(given: Sequence[str]) -> Flags:
        return tuple(word for word in words if any(word in meanings[one] for one in given))

    def accepts(attribute: Attribute) -> bool:
        ours = type(attribute) is DialectAttribute and spell(attribute).startswith(f"{prefix}<")
        return ours and all(word in meanings for word in named(attribute))

    def read(parser: Parser) -> Flags:
        at, given = parser.position, parser.listed("<>", parser.word)
        if not all(word in meanings for word in given):
            raise parser.error(f"expected {what}", at)
        return ordered(given)

    def write(given: Flags) -> str:
        flags = ordered(given)
        return (
            f"<{everything if everything and flags == words else separator.join(flags) or 'none'}>"
        )

    return Codec(
        what,
        accepts,
        lambda attribute: ordered(named(attribute)),
        lambda flags: attributes.dialect_attribute(prefix + write(flags)),
        read,
        write,
    )


FLAG_OR_BOOL = replace(
    FLAG,
    accepts=lambda attribute: FLAG.accepts(attribute) or BOOL.accepts(attribute),
    decode=lambda attribute: FLAG.accepts(attribute) or BOOL.decode(attribute),
)
"""A flag that MLIR's generic form writes as `false` when it is off."""


def bracketed(word: Codec[str]) -> Codec[str]:
    """A word whose custom form is `<word>`."""

    def read(parser: Parser) -> str:
        parser.expect("<")
        value = word.read(parser)
        parser.expect(">")
        return value

    return replace(word, read=read, write="<{}>".format, starts=None)


_FAST_MATH_WORDS = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
_FAST_MATH = flags_of("#arith.fastmath", _FAST_MATH_WORDS, ",", "fast")


_REDUCTIONS = "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu"
REDUCTION_KIND = numbered([*_REDUCTIONS.split(), "mulf", "muli", "ori", "xori"])


def fast_math_flags() -> Prop[Flags]:
    return Prop(_FAST_MATH, (), elide=True)


def read_traits(reader: Reader, iterator: str) -> dict[str, Attribute]:
    """A dictionary, or an alias of one, whose iterator types may be plain strings."""
    entries = dict(DICTIONARY.read(reader).data)
    words = list_of(STRING)
    if (listed := entries.get("iterator_types")) is not None and words.accepts(listed):
        spellings = map(iterator.format, words.decode(listed))
        entries["iterator_types"] = attributes.array(map(attributes.dialect_attribute, spellings))
    return entries


# Regions


def read_implicit(
    reader: Reader, terminator: Callable[[], Op], parameters: Sequence[Parameter] | None = None
) -> Region:
    """A region whose terminator may be left out."""
    at, region = reader.position, reader.region(parameters)
    *_, block = region if not region.is_empty else [region.append(Block())]
    if block.first is None or not block.last.terminator:
        block.append(terminator()).origin = at
    return region


def write_implicit(printer: Printer, region: Region, *, header: bool = False) -> str:
    """A one-block region, without its terminator if that says nothing."""
    last = region.entry.last
    telling = last.args or last.attributes or any(r.entry.first for r in last.regions)
    return printer.region(region, header=header, terminator=bool(telling))


def read_bindings(reader: Reader) -> tuple[list[Parameter], list[Value]]:
    """`(%a = %x, %b = %y)`: block arguments, whose types come later, and their first values."""

    def binding() -> tuple[Parameter, Value]:
        parameter = reader.parameter(types.index)
        reader.expect("=")
        return parameter, reader.operand()

    pairs = reader.listed("()", binding)
    return [parameter for parameter, _ in pairs], [value for _, value in pairs]


def type_bindings(
    reader: Reader, parameters: Sequence[Parameter], values: Sequence[Value], given: Sequence[Type]
) -> None:
    reader.require_types(values, given)
    for parameter, type_ in zip(parameters, given):
        parameter.value.retype(type_)


def write_bindings(printer: Printer, arguments: Sequence[Value], values: Sequence[Value]) -> str:
    pairs = [f"{printer.value(a)} = {printer.value(v)}" for a, v in zip(arguments, values)]
    return f"({', '.join(pairs)})"


# Checks


def check_types(op: Op, values: Sequence[Value], wanted: Sequence[Type], what: str) -> None:
    if len(values) != len(wanted) or any(v.type is not t for v, t in zip(values, wanted)):
        found = spell_types(values)
        raise op.error(f"needs {what} of type ({types.spell_all(wanted)}), not ({found})")


def check_inferred(op: Op) -> None:
    check_types(op, op.results, op.infer() or (), "results")


def check_indices(op: Op, values: Sequence[Value], count: int, what: str = "indices") -> None:
    if len(values) != count:
        raise op.error(f"needs {count} {what}, not {len(values)}")
    check_types(op, values, [types.index] * count, what)


def check_container(op: Op, value: Value, *keywords: str, ranked: bool = True) -> None:
    """That a value is a tensor, memref or vector, as `keywords` allow."""
    tests = {"tensor": types.is_tensor, "memref": types.is_memref, "vector": types.is_vector}
    fits = any(tests[keyword](value.type) for keyword in keywords)
    if not fits or (ranked and not types.is_ranked(value.type)):
        wanted = "ranked " * fits + " or ".join(keywords)
        raise op.error(f"needs a {wanted}, not {spell(value.type)}")


def check_same_element(op: Op, *values: Value) -> None:
    if any(value.element is not values[0].element for value in values):
        raise op.error(f"needs one element type, not those of {spell_types(values)}")


def check_dynamic_sizes(op: Op, sizes: Sequence[Value]) -> None:
    check_indices(op, sizes, op.result.shape.count(DYNAMIC), "dynamic sizes")


def check_alignment(op: Op, alignment: int | None) -> None:
    if alignment is not None and (alignment <= 0 or alignment & alignment - 1):
        raise op.error(f"needs an alignment that is a power of two, not {alignment}")


def only_block(op: Op, region: Region, arguments: Sequence[Type]) -> Block:
    """A region's block, after checking that it is alone and has these arguments."""
    if len(list(region)) != 1:
        raise op.error("needs exactly one block in its region")
    check_types(op, region.entry.args, arguments, "block arguments")
    return region.entry


def check_parent(op: Op, *names: str) -> None:
    if op.enclosing is None or op.enclosing.name not in names:
        raise op.error(f"must be directly in {' or '.join(names)}")


def is_permutation(order: Sequence[int], size: int) -> bool:
    return sorted(order) == list(range(size))
