"""The private parts of JAX that we use. Each is looked up when a feature first needs it, so that
a version of JAX that has dropped one still serves the other features."""

from pkgutil import resolve_name
from typing import Any

from hloopt.errors import Error

TESTED = "0.10.1 to 0.12.1"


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
