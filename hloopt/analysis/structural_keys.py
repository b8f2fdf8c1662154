"""Keys that are equal when two ops' regions hold the same code."""

from typing import Any, NamedTuple

from hloopt.core.nodes import Block, Op, Value


class Structure(NamedTuple):
    pattern: int
    """The code with its values left out. Comparable within one `Structures`; never show it."""
    captures: tuple[Value, ...]
    """The values from outside, in order of first use."""


class Structures:
    """Remembers its answers, so nested regions are read once: do not edit what it has seen.

    An op's own form and operands are no part of its structure. So two functions can be merged
    if their structures, types and attributes are equal, whatever their names.
    """

    def __init__(self) -> None:
        self._patterns: dict[tuple[Any, ...], int] = {}
        self._known: dict[Op, Structure] = {}

    def of(self, op: Op) -> Structure:
        if (known := self._known.get(op)) is None:
            known = self._known[op] = self._describe(op)
        return known

    def _describe(self, owner: Op) -> Structure:
        text: list[Any] = []
        own: dict[Value | Block, int] = {}
        captured: dict[Value, int] = {}
        for region in owner.regions:
            blocks = [(block, block.contents()) for block in region]
            for block, ops in blocks:  # First, because a branch may lead to a later block.
                own[block] = len(own)
                for defined in (*block.args, *[result for op in ops for result in op.results]):
                    own[defined] = len(own)
            text.append(None)
            for block, ops in blocks:
                text.append(tuple([id(value.type) for value in block.args]))
                for op in ops:
                    pattern, captures = self.of(op) if op.regions else (-1, ())
                    text += op.form, pattern, *[own[target] for target in op.targets]
                    for value in op.args + captures:
                        number = own.get(value)
                        if number is None:
                            number = captured.setdefault(value, ~len(captured))
                        text.append(number)
        pattern = self._patterns.setdefault(tuple(text), len(self._patterns))
        return Structure(pattern, tuple(captured))
