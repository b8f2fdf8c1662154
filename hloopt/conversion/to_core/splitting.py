"""Replacing each value of some types by several simpler ones, through control flow and calls."""

from collections.abc import Iterable, Sequence
from typing import Any

from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.nodes import Block, Op, Value, loose_value
from hloopt.core.types import Type
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.emit.hlo_builder import with_operands

Parts = Sequence[Value]


class Splitter:
    """A subclass says what the parts of a type are, and rewrites the ops that look inside."""

    carriers: tuple[type[Op], ...]
    """The ops that, unless rewritten, take the parts in place of the whole."""

    def __init__(self) -> None:
        self._changed = False
        self._parts: dict[Value, Parts] = {}

    def part_types(self, type_: Type) -> list[Type]:
        """`[type_]` for a type that stays."""
        raise NotImplementedError

    def rewrite(self, op: Op, *operands: Parts) -> Sequence[Parts] | None:
        """Add ops before `op`, and give the parts of each result; None if it cannot be done."""
        raise NotImplementedError

    def splits(self, values: Iterable[Value]) -> bool:
        return not all(self._stays(value.type) for value in values)

    def _stays(self, type_: Type) -> bool:
        parts = self.part_types(type_)
        return len(parts) == 1 and parts[0] is type_

    def parts(self, value: Value) -> Parts:
        return self._parts.get(value, (value,))

    def split(self, module: Op) -> bool:
        for function in module.find(func.Func):
            self._function(function)
        return self._changed

    def _function(self, function: func.Func) -> None:
        """Each part of an argument or result has the attributes of the whole."""
        whole = function.inputs, function.outputs
        entries = function.argument_attributes(), function.result_attributes()
        self._regions(function)
        if not all(map(self._stays, whole[0] + whole[1])):
            parts = [[p for type_ in group for p in self.part_types(type_)] for group in whole]
            self._changed = True
            function.update(function_type=types.function(*parts))
            function.set_argument_attributes(self._repeated(entries[0], whole[0]))
            function.set_result_attributes(self._repeated(entries[1], whole[1]))

    def _repeated(self, entries: Sequence[Any], whole: Sequence[Type]) -> list[Any]:
        return [entry for entry, type_ in zip(entries, whole) for _ in self.part_types(type_)]

    def block(self, block: Block) -> None:
        if self.splits(block.args):
            for value in block.args:
                if not self._stays(value.type):
                    self._parts[value] = [loose_value(t) for t in self.part_types(value.type)]
            groups = [self.parts(value) for value in block.args]
            if isinstance(block.enclosing, hlo.Sort):  # Its arguments come in pairs.
                groups = [p for pair in zip(groups[::2], groups[1::2]) for p in zip(*pair)]
            block.set_args([part for group in groups for part in group])  # type: ignore[misc]
        for op in block:
            if not (self.splits(op.args) or self.splits(op.results)):
                self._regions(op)
                continue
            for old, parts in zip(op.results, self._replacement(op), strict=True):
                if self._stays(old.type):
                    old.replace_uses(parts[0])
                else:
                    self._parts[old] = parts
            op.remove()
            self._changed = True

    def _regions(self, op: Op) -> None:
        for block in [block for region in op.regions for block in region]:
            self.block(block)

    def _replacement(self, op: Op) -> Sequence[Parts]:
        operands = [self.parts(value) for value in op.args]
        if (results := self.rewrite(op, *operands)) is not None:
            return results
        if not isinstance(op, self.carriers):
            culprit = next(v.type for v in (*op.args, *op.results) if not self._stays(v.type))
            raise op.error(f"cannot be compiled for {spell(culprit)}")
        self._regions(op)
        wanted = [self.part_types(value.type) for value in op.results]
        flat = [part for parts in operands for part in parts]
        made = iter(with_operands(op, flat, [type_ for group in wanted for type_ in group]).results)
        return [[next(made) for _ in group] for group in wanted]
