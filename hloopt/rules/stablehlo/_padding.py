"""Pads as rules see them, and the one mechanism that finds a pad behind a reshape."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from hloopt.analysis.windows import Window
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Shape
from hloopt.dialects import stablehlo as hlo
from hloopt.rewrite import Either, Is, Rule
from hloopt.rewrite.patterns import Bindings, Pattern
from hloopt.rewrite.rules import Outcome, RuleCase
from hloopt.rules.stablehlo._builder import Builder, rule
from hloopt.rules.stablehlo._patterns import Plain, Reshape, source


class Padding(NamedTuple):
    """`data` in a window of a tensor that is otherwise `fill`."""

    data: Value
    fill: Value
    window: Window
    shape: Shape

    @staticmethod
    def of(value: Value) -> "Padding | None":
        """A pad that crops does not count: it first becomes a slice and a plain pad."""
        op = source(value, hlo.Pad)
        if op is None or op.crops:
            return None
        return Padding(op.operand, op.padding_value, Window.of_pad(op), value.shape)

    @property
    def axes(self) -> list[int]:
        """Those that are padded."""
        return self.window.partial_axes(self.shape)

    def around(self, b: Builder, data: Value, fill: Value | None = None) -> Value:
        """The same padding of other data."""
        return b.pad(data, fill or self.fill, self.window, self.shape)

    def reshaped(self, b: Builder, shape: Shape) -> Value | None:
        """A pad that equals its reshape, if the data still forms a window."""
        window = self.window.reshaped(self.shape, shape)
        if window is None:
            return None
        return b.pad(b.reshape(self.data, window.shape), self.fill, window, shape)


class Padded(Pattern):
    """A pad whose fill fits a pattern. `name` is bound to its `Padding`."""

    def __init__(self, name: str = "", fill: Pattern | None = None) -> None:
        self.name, self.fill = name, fill or Pattern()

    def may_match(self, value: Value) -> bool:
        return type(value.op) is hlo.Pad

    def match(self, value: Value, found: Bindings) -> bool:
        padding = Padding.of(value)
        if self.name:
            found[self.name] = padding
        return padding is not None and self.fill.match(padding.fill, found)


def pad_rule(pattern: Is | Either, **options: Any) -> Callable[[Callable[..., Outcome]], Rule]:
    """Like `rule`, for one that also works where a reshape stands between a pad and its user.

    Such a rule may be shown a stand-in for the root, so it must not look at `b.root`.
    """

    def define(function: Callable[..., Outcome]) -> Rule:
        made = rule(pattern, **options)(function)
        kinds = tuple({kind: None for case in made.cases for kind in case.pattern.kinds})
        operand: Pattern = Reshape(Padded())
        if any(isinstance(inner, Is) for case in made.cases for inner in case.pattern.operands):
            operand = Either(operand, Plain(kinds, some=operand))  # Its pads lie one op deeper.
        hidden = Plain(kinds, some=operand, op="op")
        made.also(hidden)(partial(_behind_reshape, list(made.cases)))
        return made

    return define


def _behind_reshape(cases: list[RuleCase], b: Builder, op: Op) -> Value | None:
    for stand_in in _stand_ins(b, op):
        for _, pattern, function in cases:
            found: Bindings = {}
            if pattern.match(stand_in.result, found) and (value := function(b, **found)):
                assert isinstance(value, Value)
                return b.reshape(value, op.result.shape)
    return None


def _hidden_pads(op: Op) -> dict[Value, Padding]:
    reshapes = filter(None, [source(value, hlo.Reshape) for value in op.args])
    return {r.result: padding for r in reshapes if (padding := Padding.of(r.operand))}


def _stand_ins(b: Builder, op: Op) -> Iterator[Op]:
    """Ops that give the same elements as `op`, and read its pads directly."""
    chained = [value.op for value in op.args if type(value.op) is type(op) and value.op]
    chained = [inner for inner in chained if source(inner.result, Op) and _hidden_pads(inner)]
    hidden = {value: p for each in (op, *chained) for value, p in _hidden_pads(each).items()}
    moved = {value: pad for value, p in hidden.items() if (pad := p.reshaped(b, value.shape))}
    if moved:  # The reshape goes before the pad.
        for each in (*chained, op):
            stand_in = b.draft(each.copy(moved))
        yield stand_in
    if not isinstance(op, hlo.Elementwise):
        return

    def as_padded(shape: Shape, x: Value) -> Value:
        return (
            b.each(x.op, partial(b.reshape, shape=shape))
            if x.op in chained
            else b.reshape(x, shape)
        )

    whole = [padding for value, padding in hidden.items() if value.rank == op.result.rank]
    for shape in dict.fromkeys(padding.shape for padding in whole):  # Not a scalar operand's.
        if after := b.each(op, partial(as_padded, shape)).op:  # The reshape goes after the op.
            yield after
