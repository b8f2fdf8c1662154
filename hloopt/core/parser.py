"""Reading types and attributes."""

import re
from collections.abc import Callable
from typing import cast

from xdsl.dialects.builtin import (
    AffineMapAttr,
    FunctionType,
    NoneType,
    StridedLayoutAttr,
    StringAttr,
    TupleType,
)
from xdsl.ir import Attribute, TypeAttribute
from xdsl.utils.exceptions import VerifyException

from hloopt.core import affine, attributes, types
from hloopt.core.affine import Map
from hloopt.core.affine_parser import AffineParser
from hloopt.core.attributes import BARE_NAME, Dense
from hloopt.core.interning import spell
from hloopt.core.literals import NUMBER, Elements, bits_of
from hloopt.core.quantization import regular_spelling
from hloopt.core.resources import with_digits
from hloopt.core.scanner import MAX_BRACKETS
from hloopt.core.types import DYNAMIC, Type
from hloopt.errors import Error, Source, did_you_mean

_PLAIN_TYPE = re.compile(r"(?:tensor|memref|vector)<[\w?]++>|(?:[su]?i|b?f)[0-9]++\b|index\b")
_INTEGER_TYPE = re.compile(r"([su]?i)([1-9][0-9]{0,3})")
_SIZE = re.compile(r"(\?|[0-9]{1,18})\s*x")
_VECTOR_SIZE = re.compile(r"(?:([0-9]{1,18})|\[\s*([0-9]{1,18})\s*\])\s*x")
_UNRANKED = re.compile(r"\*\s*x")
_DIALECT_NAME = re.compile(r"[#!][\w$.-]+", re.ASCII)
_OPAQUE_PIECE = re.compile(
    r'"(?:[^"\\\n]++|\\.)*+"|(?:\s|//[^\n]*+)++|[#!][\w$.-]++|->|>=|[\w$.]++|[!#-~]'
)
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_STRINGS = re.compile(r'<[\s\[]*+(?<=\[)\s*"|<\s*"(?!0x)')
_REGULAR = ("!quant.", "#stablehlo.", "!stablehlo.", "#sdy")
"""Dialects that are known to ignore the spaces around a comma."""
_INNER_LLVM_TYPE = re.compile(r'("[^"]*")|(?<=[(< ])!llvm\.')
_MOST_EXPANSION = 1 << 26
"""How many characters aliases may stand for, beyond a hundred times the length of the text."""
_NAMED_TYPES = {"index": types.index, "none": types.none, **types.FLOATS}


class Parser(AffineParser):
    """A scanner that also reads types, attributes and their aliases."""

    def __init__(self, source: Source, start: int = 0) -> None:
        super().__init__(source, start)
        self.aliases: dict[str, Attribute] = {}
        self.keywords: dict[str, Callable[[], Attribute]] = {
            "unit": lambda: attributes.unit,
            "dense": self._dense,
            "array": self._dense_array,
            "strided": self._strided,
            "affine_map": self._affine_map,
            "affine_set": lambda: attributes.dialect_attribute("affine_set" + self.opaque_body()),
            "distinct": self._distinct,
            "sparse": lambda: self._typed("sparse" + self.opaque_body()),
        }
        """For each word that begins an attribute, what reads the rest."""
        self._plain_types: dict[str, Type] = {}
        self._expansion_left = _MOST_EXPANSION + 100 * len(self.text)

    # Types

    def type(self) -> Type:
        at = self.position
        plain = _PLAIN_TYPE.match(self.text, at)
        if plain and plain[0] in self._plain_types:
            self.advance(plain.end())
            return self._plain_types[plain[0]]
        try:
            type_ = self._type()
        except VerifyException as fault:
            raise self.error(f"invalid type: {fault}", at) from None
        if plain:
            self._plain_types[plain[0]] = type_
        return type_

    def _type(self) -> Type:
        at = self.position
        if self.peek("("):
            return self.function_type()
        if self.peek("!"):
            return self._dialect_item(types.dialect_type)
        word = self.require(BARE_NAME, "a type")[0]
        if word in _NAMED_TYPES:
            return _NAMED_TYPES[word]
        if sized := _INTEGER_TYPE.fullmatch(word):
            return types.integer(int(sized[2]), sized[1])
        if word == "tuple":
            return types.tuple_of(self.listed("<>", self.type))
        containers = ("tensor", "memref", "vector", "complex")
        if word not in containers:
            hint = did_you_mean(word, [*_NAMED_TYPES, *containers, "tuple"])
            raise self.error(f"unknown type '{word}'{hint}", at)
        self.open("<")
        if word == "complex":
            type_ = types.complex_of(self.type())
        else:
            type_ = self._vector() if word == "vector" else self._shaped(word)
        self.close(">")
        return type_

    def _vector(self) -> Type:
        at, sizes = self.position, []
        while size := self.match(_VECTOR_SIZE):
            sizes.append(int(size[1]) if size[1] else types.Scalable(int(size[2])))
        if self.peek("?") or 0 in types.least_sizes(sizes):
            raise self.error("the sizes of a vector must be static and positive", at)
        element = self.type()
        if types.element_of(element) is not element:
            raise self.error(f"a vector cannot hold {spell(element)}", at)
        return types.vector(sizes, element)

    def _shaped(self, keyword: str) -> Type:
        unranked, shape = self.match(_UNRANKED), []
        while not unranked and (size := self.match(_SIZE)):
            shape.append(DYNAMIC if size[1] == "?" else int(size[1]))
        at, element = self.position, self.type()
        if types.is_tensor(element) or isinstance(element, FunctionType | TupleType | NoneType):
            raise self.error(f"a {keyword} cannot hold {spell(element)}", at)
        extra = self.attribute() if self.accept(",") else None
        if keyword == "tensor":
            if unranked and extra:
                raise self.error("an unranked tensor cannot have an encoding", at)
            return (
                types.unranked_tensor(element) if unranked else types.tensor(shape, element, extra)
            )
        if unranked:
            return types.unranked_memref(element, extra)
        if not isinstance(extra, StridedLayoutAttr | AffineMapAttr):
            return types.memref(shape, element, None, extra)
        if isinstance(extra, StridedLayoutAttr) and len(extra.strides) != len(shape):
            raise self.error("a layout needs one stride for each dimension", at)
        layout = None if extra is affine.map_attribute(Map.identity(len(shape))) else extra
        return types.memref(shape, element, layout, self.attribute() if self.accept(",") else None)

    def function_type(self) -> FunctionType:
        inputs = self.listed("()", self.type)
        self.expect("->")
        return types.function(inputs, self.result_types())

    def result_types(self) -> list[Type]:
        """The types after an arrow."""
        return self.listed("()", self.type) if self.peek("(") else [self.type()]

    # Attributes

    def attribute(self) -> Attribute:
        first = self.text[self.position : self.position + 1]
        if first == '"':
            return attributes.string(self.string())
        if first == "[":
            return attributes.array(self.listed("[]", self.member))
        if first == "{":
            return attributes.dictionary(self.dictionary())
        if first == "@":
            path = [self.symbol()]
            while self.accept("::"):
                path.append(self.symbol())
            return attributes.symbol_ref(*path)
        if first == "#":
            return self._dialect_item(attributes.dialect_attribute)
        if literal := self.match(NUMBER):
            if literal[0] in ("true", "false"):
                return attributes.boolean(literal[0] == "true")
            default = types.f64 if "." in literal[0] else types.i64
            type_ = self.type() if self.accept(":") else default
            if types.element_of(type_) is not type_:
                raise self.error(f"a number cannot have type {spell(type_)}", literal.start())
            make = attributes.float_from_bits if types.is_float(type_) else attributes.integer
            return make(bits_of(self, literal, type_), type_)
        word = BARE_NAME.match(self.text, self.position)
        if word and word[0] in self.keywords:
            self.advance(word.end())
            return self.keywords[word[0]]()
        if not word and first not in ("(", "!"):
            raise self.expected("an attribute")
        return self.type()

    def member(self) -> Attribute:
        """An attribute where a colon after it can only bring its type."""
        attribute = self.attribute()
        typed = self.peek(":") and isinstance(attribute, StringAttr | attributes.DialectAttribute)
        return self._typed(spell(attribute)) if typed else attribute

    def _typed(self, text: str) -> Attribute:
        """An attribute that is kept as text, with the type that follows."""
        self.expect(":")
        type_ = self.type()
        attribute = attributes.dialect_attribute(f"{text} : {spell(type_)}")
        vars(attribute)["type"] = type_
        return attribute

    def _distinct(self) -> Attribute:
        self.expect("[")
        number = self.integer()
        self.expect("]")
        return attributes.dialect_attribute(f"distinct[{number}]{self.opaque_body()}")

    def whole(self, type_: Type) -> int:
        """A number of an integer type that is not written."""
        return attributes.wrap(bits_of(self, self.require(NUMBER, "an integer"), type_), type_)

    def real(self, type_: Type) -> float:
        """A number of a floating-point type that is not written."""
        bits = bits_of(self, self.require(NUMBER, "a number"), type_)
        return attributes.float_from_bits(bits, type_).number

    def dictionary(self) -> dict[str, Attribute]:
        entries: dict[str, Attribute] = {}

        def entry() -> None:
            at, name = self.position, self.name()
            if not name:
                raise self.error("an attribute needs a name", at)
            if name in entries:
                raise self.error(f"duplicate attribute '{name}'", at)
            entries[name] = self.member() if self.accept("=") else attributes.unit

        self.listed("{}", entry)
        return entries

    def _dense(self) -> Attribute:
        if self.sees(_STRINGS):
            return self._typed("dense" + self.opaque_body())
        return self._elements(None)

    def _elements(self, type_: Type | None) -> Dense:
        self.expect("<")
        elements = Elements(self)
        return elements.as_dense(self._end_of_constant(type_))

    def _end_of_constant(self, type_: Type | None) -> Type:
        self.expect(">")
        if type_ is not None:
            return type_
        self.expect(":")
        return self.type()

    def constant_of_type(self, type_: Type) -> Dense:
        """A constant whose type is known, and so is not written after it."""
        self.expect("dense")
        return self._elements(type_)

    def _dense_array(self) -> Attribute:
        self.open("<")
        element = self.type()

        def value() -> int:
            if types.is_float(element):
                return bits_of(self, self.require(NUMBER, "a number"), element)
            return self.whole(element)

        values = self.separated(value) if self.accept(":") else []
        self.close(">")
        return attributes.dense_array(values, element)

    def size(self) -> int:
        """An integer, or `?`."""
        return DYNAMIC if self.accept("?") else self.int64()

    def _strided(self) -> Attribute:
        self.expect("<")
        strides, offset = self.listed("[]", self.size), 0
        if self.accept(","):
            self.expect("offset", ":")
            offset = self.size()
        self.expect(">")
        return types.strided(strides, offset)

    def _dialect_item(self, make: Callable[[str], Attribute]) -> Attribute:
        """An alias, or a type or attribute of a dialect."""
        found = self.require(_DIALECT_NAME, "a name")
        name = found[0]
        if self.peek("<") and (self.position == found.end() or "." in name):
            body = self.opaque_body(regular=name.startswith(_REGULAR))
            try:
                return make(name + _one_spelling(name, body))
            except Error as fault:
                raise self.error(fault.message, found.start()) from None
        if "." in name:
            return make(name)
        if (attribute := self.alias(name)) is None:
            hint = did_you_mean(name, self.aliases)
            raise self.error(f"undefined alias '{name}'{hint}", found.start())
        return attribute

    def alias(self, name: str) -> Attribute | None:
        """What a name stands for. Aliases of aliases can double in size at each step."""
        attribute = self.aliases.get(name)
        if attribute is not None and not isinstance(attribute, Dense):
            self.expand(len(spell(attribute)))
        return attribute

    def expand(self, characters: int) -> None:
        self._expansion_left -= characters
        if self._expansion_left < 0:
            raise self.error("the aliases of this text stand for too much")

    def opaque_body(self, opener: str = "<", *, regular: bool = False) -> str:
        """Balanced text in brackets, with its aliases expanded and each gap made one space.

        With `regular`, there is a space after every comma.
        """
        pieces: list[str] = []
        closers: list[str] = []
        at = self.position
        if not self.peek(opener):
            raise self.expected(f"'{opener}'")
        while found := _OPAQUE_PIECE.match(self.text, at):
            piece, at = found[0], found.end()
            if piece in _CLOSERS:
                if len(closers) == MAX_BRACKETS:
                    raise self.error(f"brackets nest more than {MAX_BRACKETS} deep", found.start())
                closers.append(_CLOSERS[piece])
            elif piece in _CLOSERS.values():
                if not closers or piece != closers.pop():
                    raise self.error(f"unbalanced '{piece}'", found.start())
            elif piece[0].isspace() or piece.startswith("//"):
                continue
            elif piece[0] == '"' and len(piece) > 1:
                self.position = found.start()
                piece = attributes.quote(self.string())
            elif piece[0] in "#!" and (aliased := self.alias(piece)) is not None:
                piece = with_digits(spell(aliased))
            spaced = self.text[found.start() - 1].isspace() or (regular and pieces[-1:] == [","])
            if pieces and spaced and pieces[-1] not in _CLOSERS and piece not in ">)]},":
                pieces.append(" ")
            pieces.append(piece)
            if not closers:
                self.advance(at)
                return "".join(pieces)
        raise self.error(f"expected '{closers[-1]}'", at)


def _one_spelling(name: str, body: str) -> str:
    """xDSL spells two of the LLVM dialect's items in a way that MLIR reads but does not print."""
    if name == "#llvm.linkage":
        return body.replace('"', "")
    if name.startswith("!llvm."):
        return _INNER_LLVM_TYPE.sub(lambda found: found[1] or "", body)
    return regular_spelling(body) if name == "!quant.uniform" else body


def parse_type(text: str) -> Type:
    """The type that `text` spells."""
    type_ = parse_attribute(text)
    if not isinstance(type_, TypeAttribute):
        raise Parser(Source("<type>", text)).expected("a type")
    return cast(Type, type_)


def parse_attribute(text: str) -> Attribute:
    """The attribute that `text` spells."""
    parser = Parser(Source("<attribute>", text))
    attribute = parser.attribute()
    if not parser.at_end:
        raise parser.expected("the end")
    return attribute
