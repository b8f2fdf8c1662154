"""The named ops of a module."""

from collections.abc import Container

from xdsl.dialects.builtin import StringAttr

from hloopt.core.nodes import Op


def symbol_name(op: Op) -> str | None:
    name = op.properties.get("sym_name") or op.attributes.get("sym_name")
    return name.data if type(name) is StringAttr else None


def symbol_table(module: Op) -> dict[str, Op]:
    """The symbols directly in a module, in order."""
    table: dict[str, Op] = {}
    for op in module.block:
        if (name := symbol_name(op)) is not None and table.setdefault(name, op) is not op:
            raise op.error(f"redefines the symbol @{name}")
    return table


class Namer:
    """Gives names such as `kernel_3` that are not yet `taken`."""

    def __init__(self, taken: Container[str]) -> None:
        self._taken = taken
        self._next: dict[str, int] = {}

    def fresh(self, stem: str) -> str:
        number = self._next.get(stem, 0)
        while f"{stem}_{number}" in self._taken:
            number += 1
        self._next[stem] = number + 1
        return f"{stem}_{number}"
