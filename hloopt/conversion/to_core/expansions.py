"""Replacing an op by its expansion."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from hloopt import library
from hloopt.conversion import to_core
from hloopt.core.interning import spell
from hloopt.core.nodes import Op, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.hlo_builder import HloInserter
from hloopt.emit.stablehlo import Tensor
from hloopt.interpreter.refusals import refusal
from hloopt.library.expansion_table import EXPANSIONS, require_static


@cache
def all_expansions() -> Mapping[type[Op], Callable[..., Any]]:
    """The table, once every module that may use `@expands` has been imported."""
    for package in (library, to_core):
        for module in iter_modules(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    return EXPANSIONS


def _expansion_of(op: Op) -> Callable[..., Any] | None:
    """A function's request for accuracy is met first, whether or not the function is core."""
    is_request = isinstance(op, hlo.Transcendental) and to_core.asks_for_precision(op)
    return all_expansions().get(hlo.Transcendental if is_request else type(op))


def expand(op: Op) -> None:
    require_static(op)
    if (expansion := _expansion_of(op)) is None:
        raise refusal(op, "compiled")
    b = HloInserter(op)
    outcome = expansion(op, *xp.wrap(b, op.args))
    results = [outcome] if isinstance(outcome, Tensor | Value) else outcome
    values = [x.value if isinstance(x, Tensor) else x for x in results]
    for value, old in zip(values, op.results, strict=True):
        if value.shape != old.shape:
            raise op.error(f"gives shape {list(value.shape)}, not that of {spell(old.type)}")
    op.replace([b.convert(value, old.element) for value, old in zip(values, op.results)])
