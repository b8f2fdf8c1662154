"""The `Context` that xDSL's passes get."""

from collections.abc import Iterable
from functools import partial

from xdsl.context import Context
from xdsl.ir import Dialect

from hloopt.dialects import dialect_names
from hloopt.pipeline.module_passes import universes
from hloopt.xdsl_bridge import proxies


def stock_context(dialects: Iterable[Dialect] = ()) -> Context:
    """These dialects, those of xDSL and of other packages, and ours where a name is still free.
    Each is imported when an op first names it."""
    makers = {name: partial(proxies.dialect, name) for name in dialect_names()}
    for universe in reversed(universes()):
        makers |= universe.all_dialects
    context = Context(allow_unregistered=True)
    for dialect in {dialect.name: dialect for dialect in dialects}.values():
        makers.pop(dialect.name, None)
        context.load_dialect(dialect)
    for name, make in makers.items():
        context.register_dialect(name, make)
    return context
