"""How an op's properties look in Python, in the generic form and in the custom form."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any, Generic, TypeVar, cast

from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    DictionaryAttr,
    FunctionType,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import Attribute, TypeAttribute

from hloopt.core import affine, attributes, types
from hloopt.core.attributes import Dense, DenseArray
from hloopt.core.interning import spell
from hloopt.core.parser import Parser
from hloopt.core.types import Type
from hloopt.errors import did_you_mean

T = TypeVar("T")
A = TypeVar("A", bound=Attribute)


@dataclass(frozen=True)
class Codec(Generic[T]):
    """One kind of property, whose Python value has type `T`."""

    what: str
    """For messages: "must be ..."."""
    accepts: Callable[[Attribute], bool]
    decode: Callable[[Any], T]
    encode: Callable[[T], Attribute]
    read: Callable[[Parser], T]
    write: Callable[[T], str]
    starts: str | None = None
    """A regular expression for how its custom form begins, if nothing else shows it is there."""


def _same(attribute: A) -> A:
    return attribute


def _read_checked(what: str, accepts: Callable[[Attribute], bool], parser: Parser) -> Any:
    at, attribute = parser.position, parser.attribute()
    if not accepts(attribute):
        raise parser.error(f"expected {what}", at)
    return attribute


def attribute_of(kind: type[A], what: str) -> Codec[A]:
    """An attribute that Python sees as it is, and that is spelt the same in both forms."""

    def accepts(attribute: Attribute) -> bool:
        return isinstance(attribute, kind)

    return Codec(what, accepts, _same, _same, partial(_read_checked, what, accepts), spell)


def integer_of(type_: Type) -> Codec[int]:
    return Codec(
        f"an integer of type {spell(type_)}",
        lambda attribute: type(attribute) is IntegerAttr and attribute.type is type_,
        attributes.number_of,
        lambda value: attributes.integer(value, type_),
        Parser.int64 if type_ is types.i64 else lambda parser: parser.whole(type_),
        str,
    )


def float_of(type_: Type) -> Codec[float]:
    return Codec(
        f"a float of type {spell(type_)}",
        lambda attribute: type(attribute) is attributes.Float and attribute.type is type_,
        attributes.number_of,
        lambda value: attributes.scalar(value, type_),
        lambda parser: parser.real(type_),
        lambda value: spell(attributes.scalar(value, type_)).partition(" ")[0],
    )


def integers_of(element: Type) -> Codec[tuple[int, ...]]:
    """`array<i64: 1, 2>`, written `[1, 2]`."""
    return Codec(
        f"an array<{spell(element)}>",
        lambda attribute: type(attribute) is DenseArray and attribute.element is element,
        lambda attribute: attribute.data[1],
        lambda values: attributes.dense_array(values, element),
        lambda parser: tuple(parser.listed("[]", parser.int64)),
        lambda values: f"[{', '.join(map(str, values))}]",
    )


def list_of(item: Codec[T]) -> Codec[tuple[T, ...]]:
    decoded: dict[str, tuple[T, ...]] = {}

    def decode(attribute: Any) -> tuple[T, ...]:
        if (found := decoded.get(text := spell(attribute))) is None:
            found = decoded[text] = tuple(map(item.decode, attribute.data))
        return found

    return Codec(
        f"a list, each item {item.what}",
        lambda attribute: type(attribute) is ArrayAttr and all(map(item.accepts, attribute.data)),
        decode,
        lambda values: attributes.array(map(item.encode, values)),
        lambda parser: tuple(parser.listed("[]", lambda: item.read(parser))),
        lambda values: f"[{', '.join(map(item.write, values))}]",
    )


def keyword_of(choices: dict[str, Attribute]) -> Codec[str]:
    """A word that stands for an attribute."""
    words = {id(attribute): word for word, attribute in choices.items()}
    what = f"one of {', '.join(choices)}"

    def read(parser: Parser) -> str:
        at, word = parser.position, parser.name()
        if word not in choices:
            raise parser.error(f"expected {what}{did_you_mean(word, choices)}", at)
        return word

    return Codec(
        what,
        lambda attribute: id(attribute) in words,
        lambda attribute: words[id(attribute)],
        choices.__getitem__,
        read,
        str,
        rf"(?:{'|'.join(choices)})(?![\w.])",
    )


def numbered(words: Sequence[str], type_: Type = types.i64) -> Codec[str]:
    """A word that is stored as its position, like the predicate of `arith.cmpi`."""
    return keyword_of({word: attributes.integer(i, type_) for i, word in enumerate(words)})


def enumeration(pattern: str, words: Sequence[str]) -> Codec[str]:
    """A word that is stored in a dialect's attribute, like `#linalg.iterator_type<{}>`."""
    return keyword_of({word: attributes.dialect_attribute(pattern.format(word)) for word in words})


def _is_string(attribute: Attribute) -> bool:
    return type(attribute) is StringAttr


def _spell_symbol(name: str) -> str:
    return "@" + attributes.spell_name(name)


ANY: Codec[Attribute] = attribute_of(Attribute, "an attribute")
TYPE: Codec[Type] = cast(Codec[Type], attribute_of(TypeAttribute, "a type"))
FUNCTION_TYPE = attribute_of(FunctionType, "a function type")
DENSE = attribute_of(Dense, "a dense constant")
DICTIONARY = attribute_of(DictionaryAttr, "a dictionary")
INT = integer_of(types.i64)
INT32 = integer_of(types.i32)
FLOAT32 = float_of(types.f32)
FLOAT64 = float_of(types.f64)
INTS = integers_of(types.i64)
INTS32 = integers_of(types.i32)
BOOL: Codec[bool] = Codec(
    "true or false",
    integer_of(types.i1).accepts,
    lambda attribute: bool(attribute.number),
    attributes.boolean,
    lambda parser: parser.require(re.compile(r"true\b|false\b"), "true or false")[0] == "true",
    lambda value: "true" if value else "false",
)
FLAG: Codec[bool] = Codec(
    "a unit attribute",
    lambda attribute: attribute is attributes.unit,
    lambda _: True,
    lambda _: attributes.unit,
    lambda _: True,
    lambda _: "",
)
"""True by being there. Declare it with `default=False, elide=True`."""
STRING: Codec[str] = Codec(
    "a string",
    _is_string,
    attrgetter("data"),
    attributes.string,
    Parser.string,
    attributes.quote,
    '"',
)
SYMBOL_NAME: Codec[str] = Codec(
    "a string",
    _is_string,
    attrgetter("data"),
    attributes.string,
    Parser.symbol,
    _spell_symbol,
    "@",
)
"""A string that is written `@name`."""
SYMBOL: Codec[str] = Codec(
    "a symbol such as @f",
    lambda attribute: type(attribute) is SymbolRefAttr and not attribute.nested_references.data,
    attrgetter("root_reference.data"),
    attributes.symbol_ref,
    Parser.symbol,
    _spell_symbol,
    "@",
)
_MAP_ATTRIBUTE = attribute_of(AffineMapAttr, "an affine map")
MAP: Codec[affine.Map] = Codec(
    _MAP_ATTRIBUTE.what,
    _MAP_ATTRIBUTE.accepts,
    affine.map_of,
    affine.map_attribute,
    lambda parser: affine.map_of(_MAP_ATTRIBUTE.read(parser)),
    lambda function: spell(affine.map_attribute(function)),
)
MAPS = list_of(MAP)
