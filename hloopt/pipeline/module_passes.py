"""xDSL's `ModulePass` classes as steps: those of installed packages, and those in a user's file.

Nothing here imports xDSL until one of them is asked for.
"""

import ast
import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from hloopt.errors import Error, Source
from hloopt.pipeline import plugins
from hloopt.pipeline.dataclass_options import instance_of, options_of
from hloopt.pipeline.specs import XDSL_PREFIX, Pass, blaming, place_of


@cache
def universes() -> list[Any]:
    """The `xdsl.universe` of each package but hloopt, xDSL's first. A broken one is left out."""
    from importlib.metadata import entry_points

    points = [p for p in entry_points(group="xdsl.universe") if not p.module.startswith("hloopt.")]
    found = []
    for point in sorted(points, key=lambda point: (point.module != "xdsl.universe", point.name)):
        try:
            found.append(point.load())
        except Exception as fault:
            print(f"warning: cannot load the xDSL package '{point.name}': {fault}", file=sys.stderr)
    return found


def installed() -> dict[str, Callable[[], Pass]]:
    """By flag, a reader for each pass of those packages."""
    makers = {name: make for u in reversed(universes()) for name, make in u.all_passes.items()}
    return {
        XDSL_PREFIX + name: partial(_installed, XDSL_PREFIX + name, makers[name]) for name in makers
    }


def _installed(flag: str, make: Callable[[], type]) -> Pass:
    try:
        kind = make()
    except Exception as fault:
        raise Error(f"--{flag} failed to load: {type(fault).__name__}: {fault}") from fault
    return _spec(flag, kind, inspect.getfile(kind), kind.__module__)


def passes_in(path: str) -> dict[str, Pass]:
    """By name, the passes that a file defines or imports, apart from xDSL's own."""
    members = list(vars(plugins.load(path)).values())
    base = getattr(sys.modules.get("xdsl.passes"), "ModulePass", ())
    kinds = [kind for kind in members if isinstance(kind, type) and issubclass(kind, base)]
    found: dict[str, Pass] = {}
    for kind in dict.fromkeys(kinds):
        is_whole = isinstance(getattr(kind, "name", None), str) and not inspect.isabstract(kind)
        if is_whole and not kind.__module__.startswith("xdsl."):
            name = kind.name  # type: ignore[attr-defined]
            if name in found and "name" in vars(kind):
                raise Error(f"two passes are called '{name}'", source=Source(path, ""))
            found.setdefault(name, _spec(name, kind, path, ""))
    return found


def names_in(path: str) -> Iterator[str]:
    """The names of the passes in a file, found without running it."""
    with suppress(OSError):
        source = Path(path).read_bytes()
        try:
            body = ast.parse(source).body if b"ModulePass" in source else []
        except (SyntaxError, ValueError):  # Asking for it by its file's name shows the fault.
            yield Path(path).stem.replace("_", "-")
            return
        bases = {"ModulePass"}
        for node in body:
            if isinstance(node, ast.ClassDef) and any(
                ast.unparse(base).rpartition(".")[2] in bases for base in node.bases
            ):
                bases.add(node.name)
                yield from _literal_names(node)


def _literal_names(definition: ast.ClassDef) -> Iterator[str]:
    for statement in definition.body:
        match statement:
            case ast.Assign([ast.Name("name")], ast.Constant(str(name))):
                yield name
            case ast.AnnAssign(ast.Name("name"), _, ast.Constant(str(name))):
                yield name


def _spec(flag: str, kind: Any, path: str, module: str) -> Pass:
    """A class may say `accepts`, `stage` and `after`, as a pass's header does."""
    fields = {field.name for field in dataclasses.fields(kind)}
    said = {key: getattr(kind, key, None) for key in {"accepts", "stage", "after"} - fields}
    with blaming(path):
        accepts, stage, after = place_of({k: v for k, v in said.items() if isinstance(v, str)})
    options, make = options_of(kind), partial(instance_of, kind)
    return Pass(flag, _summary(kind), accepts, options, (), path, module, stage, after, (), make)


def _summary(kind: type) -> str:
    text = vars(kind).get("__doc__") or ""
    is_generated = text.startswith(f"{kind.__name__}(")  # By `dataclass`.
    first = " ".join(text.strip().partition("\n\n")[0].split())
    return first if first and not is_generated else f"The xDSL pass {kind.__name__}."
