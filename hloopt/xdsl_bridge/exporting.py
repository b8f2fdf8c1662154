"""Copying IR into xDSL's own classes.

An op gets xDSL's class for its name if that class accepts it, and otherwise a proxy.
"""

from collections.abc import Iterable
from copy import copy
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

from xdsl import ir, traits
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnregisteredOp
from xdsl.irdl import IRDLOperation, OptionalDef

from hloopt.core import attributes, types
from hloopt.core.fields import REQUIRED, SEGMENTS
from hloopt.core.nodes import Form, Op, Region, Value
from hloopt.core.sharing import Entries
from hloopt.dialects import lookup
from hloopt.dialects.builtin import Module
from hloopt.xdsl_bridge.attributes import StockAttributes
from hloopt.xdsl_bridge.importing import UNREGISTERED_NAME, has_unusual_body
from hloopt.xdsl_bridge.locations import StockLocations
from hloopt.xdsl_bridge.proxies import Proxy, proxy_of
from hloopt.xdsl_bridge.twins import ABSENT, standing_for


class _Head(NamedTuple):
    """What the twins of the ops of one form have in common."""

    kind: type[ir.Operation]
    properties: Entries
    attributes: Entries
    result_types: list[ir.Attribute]
    verdicts: dict[tuple[Any, ...], bool]
    """Whether xDSL accepts them, by the classes of the op around and of the terminators inside."""


class Exporter:
    def __init__(self, context: Context) -> None:
        self.context = context.clone()
        self.context.allow_unregistered = True
        self.attribute = StockAttributes(self.context)
        self.locations = StockLocations()
        self.twins: dict[Any, Any] = {}
        """xDSL's for each value and block. A caller enters those that come from outside."""
        self.originals: dict[ir.Operation, Op] = {}
        self._heads: WeakKeyDictionary[Form, _Head] = WeakKeyDictionary()
        self._stand_ins: dict[Value, ir.SSAValue] = {}
        self._saw_a_use_early = False

    def afresh(self) -> "Exporter":
        """One that has copied no op yet, and shares what this one knows of forms and attributes."""
        fresh = copy(self)
        fresh.twins, fresh.originals, fresh._stand_ins = {}, {}, {}
        fresh.locations = StockLocations()
        return fresh

    def module(self, module: Module) -> ModuleOp:
        twin = self.op(module)
        self.replace_rejected([op for op in self.originals if op is not twin])
        if self._saw_a_use_early:
            order_uses(self.originals)
        return cast(ModuleOp, twin)

    def op(self, op: Op, *, with_regions: bool = True) -> ir.Operation:
        """A value from outside gets a stand-in, which `twins` holds."""
        form, twins = op.known_form or op.form, self.twins
        head = self._heads.get(form) or self._heads.setdefault(form, self._head(op))
        twin = head.kind.create(
            operands=[twins.get(value) or self._stand_in(value) for value in op.args],
            result_types=head.result_types,
            properties=head.properties,
            attributes=head.attributes,
            location=self.locations[op.loc],
        )
        self.originals[twin] = op
        self._define(op.results, twin.results)
        if op.targets:
            twin.successors = [twins.get(b) or twins.setdefault(b, ir.Block()) for b in op.targets]
        for region in op.regions:
            twin.add_region(self.region(region) if with_regions else ir.Region())
        return twin

    def region(self, region: Region) -> ir.Region:
        blocks = []
        for block in region:
            twin = ir.Block(arg_types=[self.attribute(value.type) for value in block.args])
            self.twins[block] = twin
            self._define(block.args, twin.args)
            for value, argument in zip(block.args, twin.args):
                argument.location = self.locations[value.loc]
            blocks.append(twin)
        for block, twin in zip(region, blocks):
            twin.add_ops([self.op(op) for op in block])
        return ir.Region(blocks)

    def value(self, value: Value) -> ir.SSAValue:
        return self.twins.get(value) or self._stand_in(value)

    def _stand_in(self, value: Value) -> ir.SSAValue:
        self._saw_a_use_early = True
        stand_in = ir.Block(arg_types=[self.attribute(value.type)]).args[0]
        self.twins[value] = self._stand_ins[value] = stand_in
        return stand_in

    def _define(self, ours: tuple[Value, ...], stock: tuple[ir.SSAValue, ...]) -> None:
        for value, twin in zip(ours, stock):
            self.twins[value] = twin
            if self._stand_ins and value in self._stand_ins:
                self._stand_ins.pop(value).replace_all_uses_with(twin)

    def _head(self, op: Op) -> _Head:
        kind = self.context.get_op(op.name)
        if _is_opaque(op) or issubclass(kind, UnregisteredOp | Proxy):
            fits = op.syntax is not None and not op.regions and op.fits_syntax()
            is_readable = issubclass(kind, Proxy) and op.defined
            kind = proxy_of(type(op), in_custom_form=fits and is_readable)
        properties = self.attribute.entries(op.properties)
        discardable = self.attribute.entries(op.attributes)
        if issubclass(kind, IRDLOperation):
            self._fill_in(op, kind, properties, discardable)
        result_types = [self.attribute(result.type) for result in op.results]
        return _Head(kind, properties, discardable, result_types, {})

    def _fill_in(
        self, op: Op, kind: type[IRDLOperation], properties: Entries, discardable: Entries
    ) -> None:
        """Put each entry where xDSL's class keeps it, and add the defaults that it must have."""
        definition = kind.get_irdl_definition()
        for key in definition.properties.keys() & discardable.keys() - properties.keys():
            properties[key] = discardable.pop(key)
        for key in sorted(properties.keys() - definition.properties.keys()):
            if key in op.property_fields:  # It then goes back to being a property.
                discardable[key] = properties.pop(key)
        places = (properties, definition.properties), (discardable, definition.attributes)
        for entries, fields in places:
            for key, wanted in fields.items():
                if key not in entries and not isinstance(wanted, OptionalDef):
                    ours = _meaning_of_absence(op, key)
                    default = wanted.default_value if ours is None else self.attribute(ours)
                    if default is not None:
                        entries[key] = standing_for(ABSENT, default)

    def replace_rejected(self, twins: list[ir.Operation]) -> None:
        """Turn into proxies the ops that xDSL's verifiers reject, as valid as they are to us."""
        twins = [op for op in twins if isinstance(op, IRDLOperation)]
        twins = [op for op in twins if not hasattr(self.originals[op], "stock_kind")]
        every_symbol_is_stock = True
        # Replacing a function or a loop may leave its calls or its terminator invalid in turn.
        while rejected := [op for op in twins if not self._is_accepted(op, every_symbol_is_stock)]:
            for op in rejected:
                every_symbol_is_stock &= not op.has_trait(traits.SymbolOpInterface)
                self._make_proxy(op)
            twins = [op for op in twins if isinstance(op, IRDLOperation) and _looks_around(op)]

    def _is_accepted(self, op: ir.Operation, every_symbol_is_stock: bool) -> bool:
        """xDSL's verifiers are slow, so they are asked once for each form in each setting."""
        if not every_symbol_is_stock and op.has_trait(traits.SymbolUserOpInterface):
            return _verifies(op)
        if op.name == "func.call":  # Each would search the module, and find what we found.
            return True
        original = self.originals[op]
        setting: tuple[Any, ...] = (type(op.parent_op()),)
        if op.regions:
            if has_unusual_body(original):
                return False
            setting += tuple([type(b.last_op) for region in op.regions for b in region.blocks])
        verdicts = self._heads[original.form].verdicts
        if setting not in verdicts:
            verdicts[setting] = _verifies(op)
        return verdicts[setting]

    def _make_proxy(self, op: ir.Operation) -> None:
        original = self.originals[op]
        op.__class__ = proxy_of(type(original), in_custom_form=False)
        op.properties = self.attribute.entries(original.properties)
        op.attributes = self.attribute.entries(original.attributes)
        if isinstance(op, UnregisteredOp):
            op.attributes[UNREGISTERED_NAME] = StringAttr(original.name)


def _meaning_of_absence(op: Op, key: str) -> ir.Attribute | None:
    if key == SEGMENTS and op.defined:
        return attributes.dense_array(op.group_sizes(), types.i32)
    if (field := op.property_fields.get(key)) is None or field.default is REQUIRED:
        return None
    if field.default is not None:
        return field.codec.encode(field.default)
    if key in ("strides", "dilations"):  # Of a named convolution that xDSL has: they are all 2-D.
        return attributes.dense(1, types.tensor([2], types.i64))
    return attributes.string("public") if key == "sym_visibility" else None


def order_uses(ops: Iterable[ir.Operation]) -> None:
    """Put every list of uses in the order that copying these ops, in this order, gives it."""
    for op in ops:
        for values, uses in (op._operands, op._operand_uses), (op._successors, op._successor_uses):
            for value, use in zip(values, uses):
                value.remove_use(use)
                value.add_use(use)


def _is_opaque(op: Op) -> bool:
    """Whether we carry it although its name is one of ours, as a constant without elements is."""
    return not (op.defined or hasattr(op, "stock_kind")) and lookup(op.name, True) is not type(op)


def _looks_around(op: ir.Operation) -> bool:
    """Whether its verifier may ask for the class of another op."""
    is_linked = op.has_trait(traits.SymbolUserOpInterface) or op.has_trait(traits.HasParent)
    return is_linked or op.next_op is None or bool(op.regions)


def _verifies(op: ir.Operation) -> bool:
    try:
        op.verify_()
    except Exception:  # Its verifiers fail in many ways.
        return False
    return True
