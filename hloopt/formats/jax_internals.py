"""The private parts of JAX that we use. Each is looked up when a feature first needs it, so that
a version of JAX that has dropped one still serves the other features."""

import inspect
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from hloopt.errors import Error

TESTED = "0.10.1 to 0.12.2"


def missing(what: str, feature: str, *notes: str) -> Error:
    version = resolve_name("jaxlib.version.__version__")
    return Error(
        f"{feature} needs {what}, which jax {version} does not have;"
        f" it is tested with jax {TESTED}",
        notes=list(notes),
    )


def private(name: str, feature: str) -> Any:
    """The object with this dotted name."""
    try:
        return resolve_name(name)
    except (ImportError, AttributeError):
        raise missing(name, feature) from None


def replace(name: str, needed: list[str], wrap: Callable[[Any], Any], feature: str) -> None:
    """Put a wrapper in the place of a function, which must have the `needed` parameters."""
    function = private(name, feature)
    if not inspect.signature(function).parameters.keys() >= set(needed):
        raise missing(f"{name}({', '.join(needed)}, ...)", feature)
    module, _, attribute = name.rpartition(".")
    setattr(private(module, feature), attribute, wrap(function))
