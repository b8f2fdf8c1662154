"""Recognising a comparator that orders elements by one key after another."""

from typing import NamedTuple

from hloopt.core import types
from hloopt.core.nodes import Block, Value
from hloopt.dialects import stablehlo as hlo


class Key(NamedTuple):
    value: Value
    """In the comparator. It is computed from the left element alone."""
    descending: bool
    total: bool
    """Whether floats are compared in total order, and not as numbers."""


def keys_of(comparator: Block) -> list[Key] | None:
    """The most significant first. `a < b or (a == b and c < d)` has the keys `a` and `c`."""
    if not all(isinstance(op, _SCALAR) or op.terminator for op in comparator):
        return None
    match, keys = _Matcher(comparator), list[Key]()
    rest: Value | None = comparator.last.args[0]
    while rest is not None:
        if (step := match.first_key(rest)) is None:
            return None
        keys.append(step[0])
        rest = step[1]
    return keys


_SCALAR = (hlo.Elementwise, hlo.Constant, hlo.BitcastConvert)


class _Matcher:
    def __init__(self, comparator: Block) -> None:
        self._block = comparator
        self._mirrors: dict[tuple[Value, Value], bool] = {}

    def first_key(self, precedes: Value) -> tuple[Key, Value | None] | None:
        """A key, and the comparison that breaks its ties."""
        if key := self._comparison(precedes, "LT", "GT"):
            return key, None
        if either := precedes.made_by(hlo.Or):
            for less, tie in (either.args, either.args[::-1]):
                if (key := self._comparison(less, "LT", "GT")) and (both := tie.made_by(hlo.And)):
                    for equal, rest in (both.args, both.args[::-1]):
                        if self._tests(equal, "EQ", key):
                            return key, rest
        if choice := precedes.made_by(hlo.Select):
            test, *arms = choice.args
            for direction, (less, rest) in (("NE", arms), ("EQ", arms[::-1])):
                if (key := self._comparison(less, "LT", "GT")) and self._tests(
                    test, direction, key
                ):
                    return key, rest
        return None

    def _tests(self, test: Value, direction: str, key: Key) -> bool:
        found = self._comparison(test, direction)
        return found is not None and found.value is key.value and found.total == key.total

    def _comparison(self, test: Value, *directions: str) -> Key | None:
        op = test.made_by(hlo.Compare)
        if op is None or op.comparison_direction not in directions or op.lhs.shape:
            return None
        kind = types.kind_of(op.lhs.type)
        is_tiny_float = kind == "f" and types.bit_width(op.lhs.type) < 16  # Their NaNs vary.
        for left, right, falling in ((op.lhs, op.rhs, "GT"), (op.rhs, op.lhs, "LT")):
            if kind != "c" and not is_tiny_float and self._mirrored(left, right):
                total = kind != "f" or op.compare_type == "TOTALORDER"
                return Key(left, op.comparison_direction == falling, total)
        return None

    def _mirrored(self, left: Value, right: Value) -> bool:
        """Whether `right` is to the right element what `left` is to the left one."""
        if left.shape:
            return False
        if left.home is not self._block or right.home is not self._block:
            return left is right
        if left.op is None or right.op is None:
            return left.op is right.op and left.index % 2 == 0 and right.index == left.index + 1
        if (left, right) not in self._mirrors:
            self._mirrors[left, right] = left.op.form is right.op.form and all(
                map(self._mirrored, left.op.args, right.op.args)
            )
        return self._mirrors[left, right]
