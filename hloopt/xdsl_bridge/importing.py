"""Copying IR into hloopt's classes, from anything that follows xDSL's protocol."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, cast

from xdsl import ir
from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.irdl import IRDLOperation

from hloopt.core.attributes import Dense
from hloopt.core.fields import REQUIRED, SEGMENTS
from hloopt.core.nodes import Argument, Block, Op, Region, Value, loose_value, types_of
from hloopt.core.sharing import Entries, shared
from hloopt.dialects import WithoutElements, lookup, stand_in
from hloopt.dialects.builtin import Module
from hloopt.errors import MALFORMED, NONSENSE, Error
from hloopt.syntax.reader import Draft
from hloopt.xdsl_bridge.attributes import OurAttributes
from hloopt.xdsl_bridge.locations import our_location
from hloopt.xdsl_bridge.twins import ABSENT, original_of

UNREGISTERED_NAME = "op_name__"
"""The attribute in which xDSL keeps the name of an op that it has no class for."""


def name_of(op: ir.Operation) -> str:
    return op.op_name.data if isinstance(op, UnregisteredOp) else op.name


class Importer:
    """`kinds` are the ops of loaded dialects. `origins` say where in the input an op stood."""

    def __init__(
        self,
        kinds: Mapping[str, type[Op]] = {},
        origins: Mapping[ir.Operation, int | None] = {},
    ) -> None:
        self.attribute = OurAttributes()
        self.copies: dict[Any, Any] = {}
        """Ours for each value and block. A caller enters those that come from outside."""
        self.undefined: dict[ir.SSAValue, Value] = {}
        """Stand-ins for the values that have been used, and not yet defined."""
        self._kinds, self._origins = kinds, origins
        self._origin: int | None = None
        self._heads: dict[tuple[Any, ...], tuple[type[Op], Entries, Entries]] = {}

    def module(self, stock: ModuleOp | Module) -> Module:
        module = cast(Module, self.op(stock))
        for value, stand_in_ in self.undefined.items():
            is_erased = isinstance(value, ir.ErasedSSAValue)
            fate = "has been erased" if is_erased else "no op in the module defines"
            raise stand_in_.users[0].error(f"uses a value that {fate}")
        return module

    def op(self, stock: ir.Operation, *, with_regions: bool = True) -> Op:
        own = stock.origin if isinstance(stock, Op) else self._origins.get(stock)
        self._origin = self._origin if own is None else own  # A new op is where its neighbour is.
        copies, attribute = self.copies, self.attribute
        try:
            kind, properties, attributes = self._head(stock)
            args = [copies.get(value) or self._stand_in(value) for value in stock._operands]
            types = [attribute(result.type) for result in stock.results]
        except Error as error:
            is_named = error.message.startswith("'") or name_of(stock) in error.message
            message = error.message if is_named else f"'{name_of(stock)}' op: {error.message}"
            raise Error(message, offset=self._origin, notes=error.notes) from None
        except NONSENSE as fault:
            raise Error(f"'{name_of(stock)}' op {MALFORMED}", offset=self._origin) from fault
        op = kind.raw(args, types, properties, attributes)
        op.origin = self._origin
        op.loc = stock.loc if isinstance(stock, Op) else our_location(stock.location)
        self._define(stock.results, op.results)
        if stock._successors:
            op.successors = [copies.get(block) or Block() for block in stock._successors]
        if stock.regions:
            op.set_regions([self.region(r) if with_regions else Region() for r in stock.regions])
            if with_regions and isinstance(stock, IRDLOperation) and has_unusual_body(op):
                _restore_body(op)
        return op

    def region(self, stock: ir.Region) -> Region:
        region = Region()
        for block in stock.blocks:
            ours = region.append(Block([self.attribute(value.type) for value in block.args]))
            self.copies[block] = ours
            self._define(block.args, ours.args)
            for value, argument in zip(block.args, ours.args):
                argument.loc = (
                    value.loc if isinstance(value, Argument) else our_location(value.location)
                )
        for block, ours in zip(stock.blocks, region):
            op = block.first_op
            while op is not None:
                ours.append(self.op(op))
                op = op._next_op
        return region

    def _stand_in(self, value: ir.SSAValue) -> Value:
        if value not in self.undefined:
            self.undefined[value] = loose_value(self.attribute(value.type))
        return self.undefined[value]

    def _define(self, stock: Iterable[ir.SSAValue], ours: Iterable[Value]) -> None:
        for value, copy in zip(stock, ours):
            self.copies[value] = copy
            if self.undefined and value in self.undefined:
                self.undefined.pop(value).replace_uses(copy)

    def _head(self, stock: ir.Operation) -> tuple[type[Op], Entries, Entries]:
        """Its class, properties and attributes, worked out once for ops that have the same."""
        properties, attributes = stock.properties, stock.attributes
        key: tuple[Any, ...] = (type(stock), *properties, None, *attributes)
        key += (*map(id, properties.values()), *map(id, attributes.values()))
        if (head := self._heads.get(key)) is None:
            draft = self._draft(stock)
            head = self._heads[key] = draft.kind, shared(draft.properties), shared(draft.attributes)
        return head

    def _draft(self, stock: ir.Operation) -> Draft:
        name = name_of(stock)
        kind = type(stock) if isinstance(stock, Op) else getattr(stock, "hloopt_kind", None)
        if kind is stand_in(name):  # Its dialect may have been loaded since.
            kind = self._kinds.get(name, kind)
        draft = Draft(kind or self._kinds.get(name) or lookup(name, True))
        properties, attributes = (
            {
                key: self.attribute(value)
                for key, value in entries.items()
                if key != UNREGISTERED_NAME and not _is_filled_in(stock, draft.kind, key, value)
            }
            for entries in (stock.properties, stock.attributes)
        )
        (draft.add if draft.kind.defined else draft.properties.update)(properties)
        draft.add(attributes)
        draft.settle()
        value = draft.properties.get("value")
        if draft.kind.is_constant and isinstance(value, Dense) and value.is_missing:
            draft.kind = stand_in(name, WithoutElements)
        return draft


def has_unusual_body(op: Op) -> bool:
    """Whether it is a named op of linalg whose body is not the one that its name implies."""
    with suppress(Error, *NONSENSE):  # The verifier has the words for that.
        return hasattr(op, "make_body") and not op.fits_syntax()
    return False


def _restore_body(op: Any) -> None:
    """xDSL neither shows nor trusts such a body: it builds some differently from MLIR, and its
    passes rewrite what is in them by accident."""
    for inner in op.block:
        inner.remove()
    op.set_regions([op.make_body(types_of(op.args))])


def _is_filled_in(stock: ir.Operation, kind: type[Op], key: str, value: ir.Attribute) -> bool:
    """Whether an entry is there only because xDSL's class wants it."""
    if isinstance(value, ir.Attribute) and original_of(value) is ABSENT:
        return True
    if not (kind.defined and isinstance(stock, IRDLOperation) and key in stock.properties):
        return False
    if (field := kind.property_fields.get(key)) is None and key == SEGMENTS:
        return True
    definition = stock.get_irdl_definition().properties.get(key)
    is_default = definition is not None and value is definition.default_value
    return is_default and (field is None or field.default is not REQUIRED)


def replace_contents(module: Module, copy: Module) -> None:
    """Let a module, which its caller holds, become the copy."""
    module.set_regions(copy.take_regions())
    module.properties, module.attributes = copy.properties, copy.attributes
    module.known_form, module.loc = None, copy.loc
