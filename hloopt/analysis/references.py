"""Which symbols a piece of IR mentions, and which of a module's are therefore alive."""

import re
from collections.abc import Callable, Iterable

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, SymbolRefAttr
from xdsl.ir import Attribute

from hloopt.analysis.symbols import symbol_table
from hloopt.core import attributes
from hloopt.core.interning import spell
from hloopt.core.nodes import Op
from hloopt.core.scanner import Scanner
from hloopt.errors import Source

_MENTION = re.compile(r'"(?:[^"\\]|\\.)*+"|@(?:([\w$.]+)|("(?:[^"\\]|\\.)*+"))')
_MAY_MENTION = (SymbolRefAttr, ArrayAttr, DictionaryAttr, attributes.DialectAttribute)
_PRIVATE = attributes.string("private")


def _mentions(entries: Iterable[Attribute]) -> set[str]:
    """From the spelling, which also shows the symbols in attributes that we keep as text."""
    texts = [spell(entry) for entry in entries if type(entry) in _MAY_MENTION]
    found = [pair for text in texts if "@" in text for pair in _MENTION.findall(text) if any(pair)]
    return {bare or Scanner(Source("", quoted)).string() for bare, quoted in found}


def references(op: Op) -> set[str]:
    """The symbols that an op, or any op in it, mentions."""
    forms = {each.form for each in (op, *op.descendants())}
    groups = [group for form in forms for group in (form.properties, form.attributes) if group]
    return _mentions([entry for group in groups for entry in group.values()])


def is_private(op: Op) -> bool:
    return _PRIVATE is (op.properties.get("sym_visibility") or op.attributes.get("sym_visibility"))


def unreachable_symbols(module: Op, prepare: Callable[[Op], None] | None = None) -> list[Op]:
    """The private symbols that nothing else leads to.

    `prepare` may edit each live op just before its references are read.
    """
    unreached = {name: op for name, op in symbol_table(module).items() if is_private(op)}
    private = set(unreached.values())
    live = [op for op in module.block if op not in private]

    def reach(names: set[str]) -> None:
        live.extend(unreached.pop(name) for name in sorted(names) if name in unreached)

    reach(_mentions(module.attributes.values()))
    for op in live:
        if prepare:
            prepare(op)
        if unreached:
            reach(references(op))
    return list(unreached.values())


def modules_in(module: Op) -> list[Op]:
    """A module and those nested directly in modules, each with its own symbols."""
    found = [module]
    for scope in found:
        found += [op for op in scope.block if op.name == module.name]
    return found
