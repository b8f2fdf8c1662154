"""The parts of xDSL's protocol that `core.protocol` hands on, and a pass that may use them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from xdsl import ir, traits
from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.utils.exceptions import VerifyException

from hloopt.analysis.verify import verify_in_place
from hloopt.core.nodes import Argument, Block, Op, Region, Value
from hloopt.core.sharing import Entries
from hloopt.dialects.builtin import Module
from hloopt.errors import Error, InvalidOutput
from hloopt.formats.text import room_to_work
from hloopt.pipeline import plugins
from hloopt.xdsl_bridge.attributes import OurAttributes
from hloopt.xdsl_bridge.guests import admit as admit
from hloopt.xdsl_bridge.importing import Importer, name_of, replace_contents
from hloopt.xdsl_bridge.locations import StockLocations, our_location
from hloopt.xdsl_bridge.traits import traits_of as traits_of
from hloopt.xdsl_bridge.twins import is_ours


def our_attribute(stock: ir.Attribute) -> ir.Attribute:
    return OurAttributes()(stock)


def location_of(node: Op | Argument) -> LocationAttr:
    return StockLocations()[node.loc]


def locate(node: Op | Argument, location: LocationAttr) -> None:
    node.loc = our_location(location)


def has_trait(kind: type[Op], trait: Any, value_if_unregistered: bool) -> bool:
    """An op that we only carry may end a block, or hold one that has no terminator."""
    if kind.defined or hasattr(kind, "stock_kind"):
        return kind.get_trait(trait) is not None
    asked = trait if isinstance(trait, type) else type(trait)
    return value_if_unregistered and asked in (traits.IsTerminator, traits.NoTerminator)


def create(
    kind: type[Op],
    *,
    operands: Sequence[Any] = (),
    result_types: Sequence[ir.Attribute] = (),
    properties: Mapping[str, ir.Attribute] = {},
    attributes: Mapping[str, ir.Attribute] = {},
    location: LocationAttr | None = None,
    successors: Sequence[Any] = (),
    regions: Sequence[ir.Region] = (),
) -> Op:
    ours = OurAttributes()

    def entries(given: Mapping[str, ir.Attribute]) -> Entries:
        return {key: ours(value) for key, value in given.items()}

    op = kind.raw(operands, list(map(ours, result_types)), entries(properties), entries(attributes))
    op.loc, op.successors = our_location(location or UNKNOWN_LOC), successors
    for region in regions:
        op.add_region(region)
    return op


def clone_into(
    region: Region,
    dest: ir.Region,
    insert_index: int | None = None,
    value_mapper: dict[Any, Any] | None = None,
    block_mapper: dict[Any, Any] | None = None,
    *,
    clone_name_hints: bool = True,
    clone_operands: bool = True,
) -> None:
    values = {} if value_mapper is None else value_mapper
    blocks = {} if block_mapper is None else block_mapper
    for block in region:
        twin = blocks[block] = Block([our_attribute(value.type) for value in block.args])
        for value, argument in zip(block.args, twin.args):
            values[value], argument.location = argument, value.location
    for block in region:
        blocks[block].add_ops([op.clone(values, blocks, clone_operands=False) for op in block.ops])
    for block in region if clone_operands else ():
        for old, new in zip(block.walk(), blocks[block].walk()):
            new.operands = [values.get(value, value) for value in old.operands]
    place = len(dest.blocks) if insert_index is None else insert_index
    dest.insert_block([blocks[block] for block in region], place)


def verify(op: Op, with_regions: bool) -> None:
    """Our verifier, raising xDSL's exception. It works on a copy of the whole, which has no guests
    in it, if it must or if that is what it is asked about."""
    top: Any = op.get_toplevel_object()
    try:
        with room_to_work():
            if op is top or not _is_all_ours(op):
                importer = _importer()
                whole = top if isinstance(top, ir.Operation) else op
                copy = importer.module(whole) if isinstance(whole, Module) else importer.op(whole)
                op = next(twin for old, twin in zip(whole.walk(), copy.walk()) if old is op)  # type: ignore[assignment]
            verify_in_place(op, with_regions=with_regions)
    except Error as error:
        raise VerifyException(error.message) from None


def verify_loaded(op: Op, *, with_regions: bool = True) -> None:
    from hloopt.xdsl_bridge import irdl

    irdl.verify_loaded(op, with_regions=with_regions)


def _importer() -> Importer:
    if not plugins.active().has_dialects:
        return Importer()
    from hloopt.xdsl_bridge.irdl import loaded_dialects

    return Importer(loaded_dialects().kinds)


def _is_all_ours(root: Op) -> bool:
    pending: list[Any] = [root]
    while pending:
        if not isinstance(op := pending.pop(), Op):
            return False
        values = [*op.args, *op.results]
        for region in op.regions:
            if not (isinstance(region, Region) and all(isinstance(b, Block) for b in region)):
                return False
            for block in region:
                values += block.args
                pending += block
        parts = [*op.properties.values(), *op.attributes.values(), *[v.type for v in values]]
        if not (all(isinstance(v, Value) for v in values) and all(map(is_ours, parts))):
            return False
    return True


class _Values(tuple[Value, ...]):
    """xDSL's results have `types`. A plain tuple, which ours are otherwise, is quicker to index."""

    @property
    def types(self) -> tuple[ir.Attribute, ...]:
        return tuple([value.type for value in self])


@contextmanager
def open_to_xdsl(module: Module) -> Iterator[None]:
    """Around a pass from outside hloopt. Each op has dictionaries of its own to write to, and
    whatever the pass leaves of xDSL's is copied in afterwards."""
    for op in (module, *module.descendants()):
        op.properties, op.attributes, op.known_form = dict(op.properties), dict(op.attributes), None
        op.results = _Values(op.results)  # type: ignore[assignment]
    try:
        yield
    except AttributeError as fault:
        if isinstance(fault.obj, ir.Operation) and not isinstance(fault.obj, Op):
            message = f"'{name_of(fault.obj)}' is xDSL's own op until the pass returns"
            raise TypeError(f"{message}, so it has no '{fault.name}'") from fault
        raise
    if not _is_all_ours(module):
        try:
            replace_contents(module, _importer().module(module))
        except Error as error:
            raise InvalidOutput(error.message) from error
    for op in (module, *module.descendants()):
        op.results, op.known_form = tuple(op.results), None
        op.properties, op.attributes = dict(op.properties), dict(op.attributes)
