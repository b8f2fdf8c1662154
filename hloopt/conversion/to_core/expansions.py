"""Replacing an op by its expansion."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from hloopt import library
from hloopt.conversion import to_core
from hloopt.core.interning import spell
from hloopt.core.nodes import Op
from hloopt.emit.stablehlo import Site, Tensor
from hloopt.library.expansion_table import EXPANSIONS, require_static


@cache
def all_expansions() -> Mapping[type[Op], Callable[..., Any]]:
    """The table, once every module that may use `@expands` has been imported."""
    for package in (library, to_core):
        for module in iter_modules(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    return EXPANSIONS


def expand(op: Op) -> None:
    require_static(op)
    operands = Site(op).wrap(op.args)
    outcome = all_expansions()[type(op)](op, *operands)
    results: Sequence[Tensor] = [outcome] if isinstance(outcome, Tensor) else outcome
    for x, old in zip(results, op.results, strict=True):
        if x.shape != old.shape:
            raise op.error(f"gives shape {list(x.shape)}, not that of {spell(old.type)}")
    op.replace([x.astype(old.element).value for x, old in zip(results, op.results)])
