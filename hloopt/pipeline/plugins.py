"""The Python files of `--load-pass-plugin` and `--load-dialect-plugin`.

They hold for one command or one call of the API, and leave nothing behind for the next.
"""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from hloopt.errors import Error, Source

PASS_FLAG, DIALECT_FLAG = "load-pass-plugin", "load-dialect-plugin"


class Plugins(NamedTuple):
    pass_files: tuple[str, ...] = ()
    dialect_files: tuple[str, ...] = ()
    dialects: tuple[Any, ...] = ()
    """More of xDSL's `Dialect` objects, for the ops of a `ModuleOp` that the caller made."""

    @property
    def flags(self) -> str:
        """Their spelling in a command, each after a space."""
        pairs = (DIALECT_FLAG, self.dialect_files), (PASS_FLAG, self.pass_files)
        return "".join(f" --{flag}={shlex.quote(path)}" for flag, paths in pairs for path in paths)

    def and_also(self, more: "Plugins") -> "Plugins":
        """`--check` compiles through the API, inside a command that has plugins of its own."""
        return Plugins(*(mine + theirs for mine, theirs in zip(self, more)))

    @property
    def has_dialects(self) -> bool:
        return bool(self.dialect_files or self.dialects)


_NONE = Plugins()
_active = ContextVar("plugins", default=_NONE)
active = _active.get
_loaded: dict[str, tuple[str, bytes | None]] = {}
"""By name, the modules that are plugins or lie beside one, with their paths and contents."""


@contextmanager
def using(plugins: Plugins) -> Iterator[None]:
    token = _active.set(plugins)
    try:
        with importing_beside([*plugins.pass_files, *plugins.dialect_files]):
            yield
    finally:
        _active.reset(token)


def split_flags(steps: Iterable[str]) -> tuple[list[str], Plugins]:
    """The steps proper, and the plugins that the others load."""
    files: dict[str, list[str]] = {PASS_FLAG: [], DIALECT_FLAG: []}
    proper = []
    for step in steps:
        name, _, path = step.lstrip("-").partition("=")
        if name not in files:
            proper.append(step)
        elif not path:
            raise Error(f"--{name} needs a file, as in --{name}=FILE.py")
        else:
            files[name].append(path)
    return proper, Plugins(tuple(files[PASS_FLAG]), tuple(files[DIALECT_FLAG]))


@contextmanager
def importing_beside(paths: Iterable[str]) -> Iterator[None]:
    """Let these files import their neighbours, as scripts can."""
    folders = [os.path.dirname(os.path.realpath(path)) for path in paths]
    if not folders:
        yield
        return
    before, caching = set(sys.modules), sys.dont_write_bytecode
    added = [folder for folder in dict.fromkeys(folders) if folder not in sys.path]
    sys.path += added
    # Bytecode is trusted by a file's size and its time in seconds, so it can outlive a quick edit.
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = caching
        sys.path[:] = [entry for entry in sys.path if entry not in added]
        for name in sys.modules.keys() - before:
            path = getattr(sys.modules[name], "__file__", None) or ""
            if any(_is_beside(name, path, folder) for folder in folders):
                _loaded.setdefault(name, (path, _contents(path)))


def _is_beside(name: str, path: str, folder: str) -> bool:
    top = os.path.join(folder, name.partition(".")[0])
    is_library = name.partition(".")[0] in ("hloopt", "xdsl")
    return not is_library and (path == top + ".py" or path.startswith(top + os.sep))


def load(path: str) -> ModuleType:
    """The file as a module. It runs once, and again after it or a neighbour has changed.

    It has the name that `import` would give it, so that a pass which imports its dialect from
    another plugin gets the same classes.
    """
    real = os.path.realpath(path)
    _forget_stale(os.path.dirname(real))
    name = Path(real).stem
    known = getattr(sys.modules.get(name), "__file__", None)
    is_taken = name in sys.modules or name in sys.stdlib_module_names
    if is_taken and os.path.realpath(known or "") != real:
        name = f"hloopt_plugin_{name}"
    if name in sys.modules:
        return sys.modules[name]
    try:
        source = Path(real).read_bytes()
    except OSError as error:
        raise Error(f"cannot read the plugin '{path}': {error.strerror}") from None
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = real
    try:
        with importing_beside([real]):
            exec(compile(source, real, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as fault:
        del sys.modules[name]
        raise _failed_to_load(path, real, fault) from fault
    _loaded[name] = real, source
    return module


def _failed_to_load(path: str, real: str, fault: BaseException) -> Error:
    from traceback import extract_tb  # Slow to import, and only failures need it.

    lines = [frame.lineno for frame in extract_tb(fault.__traceback__) if frame.filename == real]
    notes = [f"it was raised at {path}:{line}" for line in lines[-1:]]
    message = f"the plugin failed to load: {type(fault).__name__}: {fault}"
    return Error(message, source=Source(path, ""), notes=notes)


def _forget_stale(folder: str) -> None:
    """Forget every plugin if one has changed, or has the name of another file in this folder."""

    def is_stale(name: str, path: str, contents: bytes | None) -> bool:
        rival = os.path.join(folder, name.removeprefix("hloopt_plugin_") + ".py")
        return _contents(path) != contents or (rival != path and os.path.exists(rival))

    if any(is_stale(name, *file) for name, file in _loaded.items()):
        for name in _loaded:
            sys.modules.pop(name, None)
        _loaded.clear()


def _contents(path: str) -> bytes | None:
    with suppress(OSError):
        return Path(path).read_bytes()
    return None
