"""Where our ops, values and blocks get the rest of xDSL's protocol.

Traits, `verify` and taking in xDSL's own ops need the dialects and the verifier, which are built on
`core`. So they are loaded on first use, and hloopt's own passes never load them.
"""

from importlib import import_module
from typing import Any


def protocol() -> Any:
    return import_module("hloopt.xdsl_bridge.protocol")


class Traits:
    """`traits` of an op's class."""

    def __get__(self, op: object, kind: type) -> Any:
        return protocol().traits_of(kind)


location: Any = property(
    lambda self: protocol().location_of(self), lambda self, new: protocol().locate(self, new)
)
"""xDSL's view of the field `loc`."""
