"""Reading ops, blocks and regions."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from xdsl.ir import Attribute

from hloopt.core import attributes, types
from hloopt.core.fields import REQUIRED, SEGMENTS
from hloopt.core.interning import spell
from hloopt.core.nodes import Argument, Block, Op, Region, Value, loose_value
from hloopt.core.scanner import MAX_DEPTH
from hloopt.core.types import Type
from hloopt.errors import MALFORMED, NONSENSE, Error, Source
from hloopt.syntax.formats import format_of, read_signature
from hloopt.syntax.location_parser import LocationParser
from hloopt.syntax.parse_cache import NAME, USE, ParseCache

_RESULTS = rf"{NAME}(?:\s*:\s*\d+)?(?:\s*,\s*{NAME}(?:\s*:\s*\d+)?)*+\s*="
_DEFINITION = re.compile(NAME, re.ASCII)
_OPERAND = re.compile(rf"(?!{_RESULTS})%", re.ASCII)
_ANOTHER_OPERAND = re.compile(r",(?:\s|//[^\n]*+)*+(?=%)")
_LABEL = re.compile(r"\^[\w$.-]+", re.ASCII)
_ALIAS = re.compile(r"[#!][\w$.-]+", re.ASCII)
_HIGHEST_RANK = 1000


class Parameter(NamedTuple):
    """A block argument as written, before its block exists."""

    name: str
    at: int
    value: Argument


class Draft:
    """The parts of an op that have been read so far."""

    def __init__(self, kind: type[Op]) -> None:
        self.kind = kind
        self.operands: dict[str, list[Value]] = {}
        """By field, in the order written."""
        self.types: Sequence[Type] | None = None
        self.properties: dict[str, Attribute] = {}
        self.attributes: dict[str, Attribute] = {}
        self.regions: list[Region] = []
        self.targets: list[Block] = []

    def args(self) -> list[Value]:
        if "" in self.operands:
            return self.operands[""]
        return [v for field in self.kind.operand_fields for v in self.operands.get(field.name, ())]

    def set(self, **values: Any) -> None:
        """Set properties from Python values."""
        for name, value in values.items():
            field = getattr(self.kind, name)
            self.properties[field.key] = field.codec.encode(value)

    def get(self, name: str) -> Any:
        field = getattr(self.kind, name)
        found = self.properties.get(field.key)
        return field.default if found is None else field.codec.decode(found)

    def add(self, entries: dict[str, Attribute]) -> None:
        """Take a dictionary, in which properties and discardable attributes may mix."""
        for key, value in entries.items():
            (self.properties if key in self.kind.property_fields else self.attributes)[key] = value

    def settle(self) -> None:
        """Check the properties, and give each its one encoding."""
        kind, properties = self.kind, self.properties
        for key, field in kind.property_fields.items():
            if (attribute := properties.get(key)) is None:
                if field.default is REQUIRED:
                    raise Error(f"'{kind.name}' op needs the attribute '{key}'")
                continue
            if not field.codec.accepts(attribute):
                attribute = _as_array(attribute)
                if not field.codec.accepts(attribute):
                    raise Error(f"'{kind.name}' op's '{key}' must be {field.codec.what}")
            if (value := field.codec.decode(attribute)) == field.default and field.elide:
                del properties[key]
            else:
                properties[key] = field.codec.encode(value)
        kind.settle(properties, self.attributes)


class Reader(LocationParser):
    """Reads one text. `lookup` finds an op's class, given whether it is in generic form."""

    def __init__(
        self, source: Source, lookup: Callable[[str, bool], type[Op]], start: int = 0
    ) -> None:
        super().__init__(source, start)
        self._lookup = lookup
        self._values: dict[str, Value] = {}
        self._forward: dict[str, tuple[Value, int]] = {}
        """Stand-ins for values used before their definition, and where they were first used."""
        self._untyped: set[Value] = set()
        self._labels: dict[str, tuple[Block, int]] = {}
        self._open_ops: list[type[Op]] = []
        self._mentions: list[tuple[Value, int]] = []
        self._in_order = True
        """Whether the last op's operands were written in the order that it keeps them."""
        self._familiar = ParseCache()

    # The top level

    def top_level(self) -> Block:
        """All the ops of the text."""
        block = Block()
        while not self.at_end:
            at = self.position
            try:
                if alias := self.match(_ALIAS):
                    self._define_alias(alias[0], at)
                elif self.peek("{-#"):
                    self.resource_section()
                else:
                    self._op(block)
            except (Error, *NONSENSE) as fault:
                raise self._located(fault, "this is malformed", at) from None
        self._check_defined()
        self._check_labels()
        self.check_locations()
        self.check_resources()
        return block

    def _located(self, fault: BaseException, otherwise: str, at: int) -> Error:
        error = fault if isinstance(fault, Error) else Error(otherwise)
        error.source, error.offset = self.source, at if error.offset is None else error.offset
        return error

    def _define_alias(self, name: str, at: int) -> None:
        self.expect("=")
        if name in self.aliases:
            raise self.error(f"redefinition of '{name}'", at)
        if "." in name:
            raise self.error("a name with a dot belongs to a dialect, and cannot be an alias", at)
        if self.peek("loc"):
            self.define_location(name, at)
        else:
            self.aliases[name] = self.type() if name[0] == "!" else self.member()

    # Values

    def sees_operand(self) -> bool:
        """Whether a value is next, and is not the result of the next op."""
        return self.sees(_OPERAND)

    def operand(self) -> Value:
        found = self.require(USE, "a value such as %0")
        name = found[0].removesuffix("#0")
        if (value := self._values.get(name)) is None:
            if name not in self._forward:
                self._forward[name] = loose_value(types.index), found.start()
                self._untyped.add(self._forward[name][0])
            value = self._forward[name][0]
        self._mentions.append((value, found.start()))
        return value

    def operands(self) -> list[Value]:
        """Any number of values. A comma that no value follows is left."""
        values = [self.operand()] if self.sees_operand() else []
        while values and self.match(_ANOTHER_OPERAND):
            values.append(self.operand())
        return values

    def require_types(self, values: Sequence[Value], written: Sequence[Type]) -> None:
        """Check values against the types that the text gives them."""
        if len(values) != len(written):
            at = self._mentions[0][1] if self._mentions else None
            raise self.error(f"{len(values)} operands, but {len(written)} types for them", at)
        for value, type_ in zip(values, written):
            if value in self._untyped:
                self._untyped.remove(value)
                value.retype(type_)
            elif value.type is not type_:
                at = next((at for known, at in self._mentions if known is value), None)
                raise self.error(f"this value has type {spell(value.type)}, not {spell(type_)}", at)

    def parameter(self, type_: Type | None = None) -> Parameter:
        """`%name: type`, or with a type given only the name. `.value.retype` can correct it."""
        name = self.require(_DEFINITION, "an argument such as %0")
        if type_ is None:
            self.expect(":")
        value = loose_value(type_ or self.type())
        value.loc = self.optional_location()
        return Parameter(name[0], name.start(), value)

    def _define(self, name: str, value: Value, at: int) -> None:
        if name in self._values:
            raise self.error(f"redefinition of '{name}'", at)
        self._values[name] = value
        if name in self._forward:
            stand_in, used_at = self._forward.pop(name)
            if stand_in not in self._untyped and stand_in.type is not value.type:
                types_ = f"{spell(value.type)}, not {spell(stand_in.type)}"
                raise self.error(f"this value has type {types_}", used_at)
            stand_in.replace_uses(value)

    def _check_defined(self) -> None:
        for name, (_, at) in self._forward.items():
            raise self.error(f"use of undefined value '{name}'", at)

    # Regions

    def _check_labels(self) -> None:
        for name, (block, at) in self._labels.items():
            if block.parent is None:
                raise self.error(f"use of undefined block '{name}'", at)

    def target(self) -> Block:
        label = self.require(_LABEL, "a block such as ^bb1")
        if label[0] not in self._labels:
            self._labels[label[0]] = Block(), label.start()
        return self._labels[label[0]][0]

    def region(self, parameters: Sequence[Parameter] | None = None) -> Region:
        """`{ ... }`. With `parameters`, the entry block has those and no label."""
        if len(self._open_ops) > MAX_DEPTH:
            raise self.error(f"regions nest more than {MAX_DEPTH} deep")
        self.expect("{")
        outer = self._values, self._forward, self._labels, self._mentions, self.brackets
        if isolated := self._open_ops[-1].isolated:
            self._values, self._forward = {}, {}
        self._labels, self.brackets, visible = {}, 0, len(self._values)
        region = Region()
        if parameters is not None or not (self.peek("^") or self.peek("}")):
            self._block(region.append(Block()), parameters or ())
        while not self.accept("}"):
            at, block = self.position, self.target()
            if block.parent is not None:
                raise self.error("redefinition of this block", at)
            arguments = self.listed("()", self.parameter) if self.peek("(") else []
            self.expect(":")
            self._block(region.append(block), arguments)
        self._check_labels()
        if isolated:
            self._check_defined()
        else:
            for _ in range(len(self._values) - visible):
                self._values.popitem()
        self._values, self._forward, self._labels, self._mentions, self.brackets = outer
        return region

    def _block(self, block: Block, parameters: Sequence[Parameter]) -> None:
        block.set_args(parameter.value for parameter in parameters)
        for parameter in parameters:
            self._define(parameter.name, parameter.value, parameter.at)
        while True:
            line = None if self._forward else self._familiar.read(self, block, self._values)
            if self.peek("}") or self.peek("^"):
                return
            op = self._op(block)
            if line and line.end() == self.position and self._only_names_operands(op):
                self._familiar.remember(line, op)

    def _only_names_operands(self, op: Op) -> bool:
        """Whether the text of the last op named its operands, in order, and no other value."""
        mentioned = tuple([value for value, _ in self._mentions])
        return self._in_order and mentioned == op.args and not (self._forward or op.targets)

    # Ops

    def attrs(self, draft: Draft) -> None:
        """The op's dictionary, if there is one."""
        if self.peek("{"):
            draft.add(self.dictionary())

    def _result_names(self) -> list[tuple[str, int]]:
        def group() -> tuple[str, int, int]:
            name = self.require(_DEFINITION, "a result such as %0")
            count = self.integer() if self.accept(":") else 1
            if not 0 < count <= len(self.text):
                raise self.error("this is not a possible number of results", name.start())
            return name[0], count, name.start()

        groups = self.separated(group)
        self.expect("=")
        return [(f"{name}#{i}" if i else name, at) for name, n, at in groups for i in range(n)]

    def _op(self, block: Block) -> Op:
        names = self._result_names() if self.peek("%") else []
        at, generic = self.position, self.peek('"')
        name = self.string() if generic else self.require(attributes.BARE_NAME, "an op")[0]
        self._mentions = []
        try:
            draft = Draft(self._lookup(name, generic))
            self._open_ops.append(draft.kind)
            if generic:
                self.generic_form(draft)
            else:
                format_of(draft.kind).whole.read(self, draft)
            self._open_ops.pop()
            op = block.append(self._finish(draft, at))
        except (Error, *NONSENSE) as fault:
            raise self._located(fault, f"'{name}' op {MALFORMED}", at) from None
        op.loc = self.optional_location()
        if names and len(names) != len(op.results):
            message = f"'{op.name}' has {len(op.results)} results, but {len(names)} are named"
            raise self.error(message, names[0][1])
        for (name, defined_at), result in zip(names, op.results):
            self._define(name, result, defined_at)
        if len(names) > 1:  # The first of a group is usually written with its number.
            self._values.update({f"{n}#0": self._values[n] for n, _ in names if "#" not in n})
        return op

    def generic_form(self, draft: Draft) -> None:
        """Everything after the name."""
        draft.operands[""] = self.listed("()", self.operand)
        if self.peek("["):
            draft.targets = self.listed("[]", self.target)
        if self.accept("<"):
            (draft.add if draft.kind.defined else draft.properties.update)(self.dictionary())
            self.expect(">")
        if self.peek("("):
            draft.regions = self.listed("()", self.region)
        self.attrs(draft)
        self.expect(":")
        read_signature(self, draft)

    def _finish(self, draft: Draft, at: int) -> Op:
        kind, properties = draft.kind, draft.properties
        if SEGMENTS in kind.property_fields and "" not in draft.operands:
            sizes = [len(draft.operands.get(field.name, ())) for field in kind.operand_fields]
            properties[SEGMENTS] = attributes.dense_array(sizes, types.i32)
        draft.settle()
        written = [kind.operand_positions.get(name, 0) for name in draft.operands]
        self._in_order = written == sorted(written)
        op = kind.raw(draft.args(), draft.types or (), properties, draft.attributes)
        op.origin = at
        missing = len(kind.region_names) - len(draft.regions) if "" not in draft.operands else 0
        op.set_regions([*draft.regions, *(Region() for _ in range(missing))])
        if draft.targets:
            op.successors = draft.targets
        if draft.types is None:
            op.set_result_types(op.infer() or ())
        return op


def _as_array(attribute: Attribute) -> Attribute:
    """Until 2024, lists of dimensions were written as tensors."""
    if isinstance(attribute, attributes.Dense) and types.kind_of(attribute.type) in ("b", "i"):
        shape = types.shape_of(attribute.type)
        if len(shape) == 1 and shape[0] <= _HIGHEST_RANK:
            return attributes.dense_array(attribute.array, types.element_of(attribute.type))
    return attribute
