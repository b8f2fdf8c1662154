"""The ops of dialects that are written in IRDL and loaded as plugins.

Each gets one of our op classes, whose traits, verifier and custom form are those of its own class.
"""

import sys
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, ClassVar

from xdsl import ir, traits
from xdsl.dialects import builtin
from xdsl.irdl import IRDLOperation, OptionalDef
from xdsl.traits import MemoryEffectKind
from xdsl.utils.exceptions import DiagnosticException

from hloopt.core.nodes import ALLOCATES, ANY_EFFECT, PURE, READS, WRITES, Op
from hloopt.core.sharing import Entries
from hloopt.dialects import Unknown, dialect_names
from hloopt.errors import Error, Source
from hloopt.pipeline import plugins
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft
from hloopt.xdsl_bridge import irdl_syntax
from hloopt.xdsl_bridge.attributes import OurAttributes
from hloopt.xdsl_bridge.context import stock_context
from hloopt.xdsl_bridge.exporting import Exporter

_BITS = {
    MemoryEffectKind.READ: READS,
    MemoryEffectKind.ALLOC: ALLOCATES,
    MemoryEffectKind.WRITE: WRITES,
    MemoryEffectKind.FREE: WRITES,
}


class LoadedDialects:
    def __init__(self, dialects: tuple[ir.Dialect, ...]) -> None:
        self.dialects = {dialect.name: dialect for dialect in dialects}
        self.context = stock_context(dialects)
        stock_kinds = [kind for dialect in self.dialects.values() for kind in dialect.operations]
        self.kinds = {kind.name: _class_for(kind, self) for kind in stock_kinds}
        self._exporter = Exporter(self.context)

    def exporter(self) -> Exporter:
        return self._exporter.afresh()

    def reader(self, source: Source, lookup: Any) -> irdl_syntax.PluginReader:
        return irdl_syntax.PluginReader(source, lookup, self)


class LoadedOp(Unknown):
    """hloopt's passes know it by its traits alone, and carry it along otherwise."""

    stock_kind: ClassVar[Any]
    loaded: ClassVar[LoadedDialects]

    @property
    def effects(self) -> int:  # type: ignore[override]
        """Those of its regions are counted by `analysis.effects`."""
        declared = self.stock_kind.get_traits_of_type(traits.MemoryEffect)
        if not declared:
            return PURE if self.terminator else ANY_EFFECT
        own = [t for t in declared if not isinstance(t, traits.RecursiveMemoryEffect)]
        if all(isinstance(trait, traits.NoMemoryEffect) for trait in own):
            return PURE
        twin = self.loaded.exporter().op(self)
        found = [trait.get_effects(twin) for trait in own]
        return ANY_EFFECT if None in found else sum({_BITS[e.kind] for one in found for e in one})

    @classmethod
    def settle(cls, properties: Entries, attributes: Entries) -> None:
        """As xDSL would have it, whichever form it was read in."""
        if not issubclass(cls.stock_kind, IRDLOperation):
            return
        definition = cls.stock_kind.get_irdl_definition()
        for key in definition.properties.keys() & attributes.keys() - properties.keys():
            properties[key] = attributes.pop(key)
        for entries, fields in (
            (properties, definition.properties),
            (attributes, definition.attributes),
        ):
            for key, field in fields.items():
                default = (
                    None if field.default_value is None else OurAttributes()(field.default_value)
                )
                if isinstance(field, OptionalDef):
                    if default is not None and entries.get(key) is default:
                        del entries[key]
                elif default is not None:
                    entries.setdefault(key, default)

    @staticmethod
    def read_rest(reader: irdl_syntax.PluginReader, draft: Draft) -> None:
        reader.custom_form(draft)

    def write_rest(self, printer: Printer) -> str:
        return irdl_syntax.custom_form(self, printer)

    def fits_syntax(self) -> bool:
        return irdl_syntax.reads_back(self)

    def check(self) -> None:
        for region in self.regions:
            blocks = list(region)
            if len(blocks) == 1 and self.stock_kind.has_trait(traits.NoTerminator):
                continue
            for block in blocks:
                if block.first is None:
                    raise self.error("has an empty block, where a terminator is needed")
                _require_terminator(block.last)

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        owner = self.enclosing
        if self.following is None and owner is not None and owner.defined and owner.ends_with != ():
            _require_terminator(self)


def _require_terminator(last: Op) -> None:
    if (last.defined or isinstance(last, LoadedOp)) and not last.terminator:
        raise last.error("ends a block, but is not a terminator")


def verify_loaded(root: Op, *, with_regions: bool = True) -> None:
    """Run the verifiers of the loaded ops in it. One may look anywhere, so all is copied, once."""
    inside = root.find(LoadedOp) if with_regions else []
    if not (ops := {op: None for op in (root, *inside) if isinstance(op, LoadedOp)}):
        return
    while root.enclosing is not None:
        root = root.enclosing
    exporter = next(iter(ops)).loaded.exporter()
    for twin in exporter.op(root).walk(region_first=True):
        if (op := exporter.originals[twin]) not in ops:
            continue
        try:
            twin.verify_()
        except DiagnosticException as fault:
            raise op.error(f"does not verify: {fault}") from None
        except Exception as fault:
            message = f"has a verifier that failed: {type(fault).__name__}: {fault}"
            raise op.error(message) from fault


def _parts(attributes: list[Any]) -> Iterator[ir.Attribute]:
    """These and all that they hold, each once."""
    seen: dict[int, ir.Attribute] = {}
    while attributes:
        if id(attribute := attributes.pop()) not in seen:
            yield seen.setdefault(id(attribute), attribute)
            if isinstance(attribute, ir.ParametrizedAttribute):
                attributes += attribute.parameters
            elif isinstance(attribute, builtin.ArrayAttr):
                attributes += attribute.data
            elif isinstance(attribute, builtin.DictionaryAttr):
                attributes += attribute.data.values()


def _class_for(stock: type[ir.Operation], loaded: LoadedDialects) -> type[Op]:
    is_safe = stock.has_trait(traits.AlwaysSpeculatable)
    is_safe |= stock.has_trait(traits.RecursivelySpeculatable) or stock.has_trait(
        traits.IsTerminator
    )
    members = {
        "stock_kind": stock,
        "loaded": loaded,
        "syntax": None if stock.print is ir.Operation.print else "$rest",
        "terminator": stock.has_trait(traits.IsTerminator),
        "commutative": stock.has_trait(traits.Commutative),
        "isolated": stock.has_trait(traits.IsolatedFromAbove),
        "may_trap": not is_safe,
    }
    kind: type[Op] = type(stock.__name__, (LoadedOp,), members)
    kind.name = stock.name  # Named afterwards, so that it is not registered for every program.
    return kind


def dialects_of(namespace: Mapping[str, Any]) -> list[ir.Dialect]:
    """A file's dialects. Those that hloopt has too can only be there because it imports them."""
    found = [member for member in namespace.values() if isinstance(member, ir.Dialect)]
    return [dialect for dialect in found if dialect.name not in dialect_names()]


def dialects_used_by(module: builtin.ModuleOp) -> tuple[ir.Dialect, ...]:
    """The dialects of the ops and attributes in it that are neither xDSL's nor ours."""
    ops = list(module.walk())
    held = [a for op in ops for a in (*op.properties.values(), *op.attributes.values())]
    held += [value.type for op in ops for value in op.results]
    held += [value.type for block in module.walk_blocks() for value in block.args]
    classes: dict[str, list[Any]] = {}
    kind: Any
    for kind in dict.fromkeys(map(type, (*ops, *_parts(held)))):
        is_known = kind.__module__.startswith(("xdsl.", "hloopt.")) or hasattr(kind, "hloopt_kind")
        if not is_known and (name := kind.name.partition(".")[0]) not in dialect_names():
            classes.setdefault(name, []).append(kind)
    return tuple(_dialect_with(name, members) for name, members in classes.items())


def _dialect_with(name: str, members: list[Any]) -> ir.Dialect:
    for dialect in dialects_of(getattr(sys.modules.get(members[0].__module__), "__dict__", {})):
        if set(members) <= {*dialect.operations, *dialect.attributes}:
            return dialect
    ops = [kind for kind in members if issubclass(kind, ir.Operation)]
    return ir.Dialect(name, ops, [kind for kind in members if kind not in ops])


def loaded_dialects() -> LoadedDialects:
    """Those of the plugins in use."""
    dialects = list(plugins.active().dialects)
    for path in plugins.active().dialect_files:
        namespace = vars(plugins.load(path))
        if not (own := dialects_of(namespace)):
            ours = [d.name for d in namespace.values() if isinstance(d, ir.Dialect)]
            notes = [f"hloopt has its own '{name}', which a plugin cannot replace" for name in ours]
            raise Error(
                "the plugin has no new Dialect object", source=Source(path, ""), notes=notes
            )
        dialects += own
    return _loaded(*map(_Identity, dialects))


class _Identity:
    """A `Dialect` cannot be hashed."""

    def __init__(self, dialect: ir.Dialect) -> None:
        self.dialect = dialect

    def __hash__(self) -> int:
        return id(self.dialect)

    def __eq__(self, other: Any) -> bool:
        return self.dialect is other.dialect


@lru_cache(maxsize=8)
def _loaded(*dialects: _Identity) -> LoadedDialects:
    return LoadedDialects(tuple(one.dialect for one in dialects))
