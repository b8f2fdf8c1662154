"""What `xdsl-opt` loads at every start: only names, each with a function that makes the thing."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import iter_modules
from typing import Any

from xdsl.universe import Universe

from hloopt.pipeline.catalog import PACKAGE, Catalog
from hloopt.pipeline.specs import Bundle, Pass


def _late(module: str, function: str, *arguments: Any) -> Callable[[], Any]:
    def make() -> Any:
        return getattr(import_module(f"hloopt.{module}"), function)(*arguments)

    return cache(make)


def _free_dialects() -> list[str]:
    """A name that two packages define would stop `xdsl-opt` from starting."""
    others = [p.load() for p in entry_points(group="xdsl.universe") if p.module != __name__]
    taken = {name for universe in others for name in universe.all_dialects}
    ours = [module.name for module in iter_modules([f"{PACKAGE}/dialects"])]
    return [name for name in ours if name not in taken and name != "common"]


def _own_steps() -> list[Pass | Bundle]:
    """A `ModulePass` on the bundle path needs no wrapping to be one of xDSL's."""
    return [spec for spec in Catalog().all() if not getattr(spec, "module_pass", None)]


_steps = partial(_late, "xdsl_plugin.steps")
UNIVERSE = Universe(
    all_dialects={name: _late("xdsl_bridge.proxies", "dialect", name) for name in _free_dialects()},
    all_passes={f"hloopt-{spec.name}": _steps("module_pass", spec) for spec in _own_steps()},
    all_frontends={"hloopt": _steps("frontend")},
    all_targets={"hloopt": _steps("target")},
)
