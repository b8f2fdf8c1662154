"""Patterns for StableHLO ops, and the matching questions that rules ask by hand.

They see only ops on static, non-empty tensors of ordinary numbers, so that no rule has to mind
the others.
"""

from collections.abc import Callable
from functools import lru_cache, partial
from math import prod
from typing import NamedTuple

from xdsl.dialects.builtin import TensorType

from hloopt.analysis.windows import long_axes
from hloopt.core import types
from hloopt.core.attributes import Dense
from hloopt.core.interning import spell
from hloopt.core.nodes import Form, Op, OpT, Value
from hloopt.core.types import Type
from hloopt.dialects import stablehlo as hlo
from hloopt.rewrite import Is, constant_of
from hloopt.rewrite.patterns import Bindings, Pattern, has_foreign_attributes

_EXOTIC = {"f8E8M0FNU", "tf32", "f80", "f128"}
"""The first has no zero and no sign, and NumPy has none of the others."""


def is_ordinary(type_: Type) -> bool:
    """Whether it is a static tensor of numbers, perhaps empty."""
    return (
        type(type_) is TensorType
        and types.is_static(type_)
        and types.present(type_.encoding) is None
        and bool(types.kind_of(type_))
        and spell(types.element_of(type_)) not in _EXOTIC
    )


@lru_cache(maxsize=4096)
def _is_plain(form: Form) -> bool:
    every = form.operand_types + form.result_types
    return all(is_ordinary(type_) and 0 not in types.shape_of(type_) for type_ in every)


class Plain(Is):
    def admits(self, op: Op) -> bool:
        return isinstance(op, self.kinds) and _is_plain(op.form) and super().admits(op)


class _WithoutAlgorithm(Plain):
    """A dot's algorithm says how each operand is rounded, which rules know nothing of."""

    def admits(self, op: Op) -> bool:
        return super().admits(op) and "algorithm" not in op.properties


Add = partial(Plain, hlo.Add)
Broadcast = partial(Plain, hlo.BroadcastInDim)
Compare = partial(Plain, hlo.Compare)
Concat = partial(Plain, hlo.Concatenate)
Convert = partial(Plain, hlo.Convert)
Div = partial(Plain, hlo.Divide)
Dot = partial(_WithoutAlgorithm, hlo.DotGeneral)
Elementwise = partial(Plain, hlo.Elementwise)
Iota = partial(Plain, hlo.Iota)
Mul = partial(Plain, hlo.Multiply)
Neg = partial(Plain, hlo.Negate)
Not = partial(Plain, hlo.Not)
Reshape = partial(Plain, hlo.Reshape)
Select = partial(Plain, hlo.Select)
Slice = partial(Plain, hlo.Slice)
Sub = partial(Plain, hlo.Subtract)
Transpose = partial(Plain, hlo.Transpose)


def on(kinds: str) -> Callable[[Op], bool]:
    """A test that an op works on elements of these kinds, in NumPy's letters."""
    return lambda op: types.kind_of(op.args[-1].type) in kinds


REAL = on("biuf")
"""Most identities fail on complex numbers, where a product mixes infinities with zeros."""


def source(value: Value, kind: type[OpT]) -> OpT | None:
    """A value's op, if it is a `kind` that rules may look into."""
    op = value.op
    if not isinstance(op, kind) or not _is_plain(op.form):
        return None
    return None if op.attributes and has_foreign_attributes(op) else op


def size_of(value: Value) -> int:
    return prod(value.shape)


def is_splat(value: Value) -> bool:
    attribute = constant_of(value)
    return type(attribute) is Dense and attribute.is_splat


def same(first: Value, second: Value) -> bool:
    """Whether two values are one, or constants with the same bits."""
    known = constant_of(first)
    return first is second or (known is not None and known is constant_of(second))


class View(NamedTuple):
    """A tensor whose axes are rearranged or repeated."""

    source: Value
    axes: dict[int, int]
    """The axis of the result for each of the source's that is longer than one."""


def view_of(value: Value) -> View | None:
    """A broadcast, a transpose, or a reshape that only adds or drops axes of size one."""
    kind = type(value.op)
    if kind is hlo.BroadcastInDim and (broadcast := source(value, hlo.BroadcastInDim)):
        x, places = broadcast.operand, broadcast.broadcast_dimensions
        return View(x, {axis: places[axis] for axis in long_axes(x.shape)})
    if kind is hlo.Transpose and (transpose := source(value, hlo.Transpose)):
        x, order = transpose.operand, transpose.permutation
        return View(x, {axis: order.index(axis) for axis in long_axes(x.shape)})
    if kind is hlo.Reshape and (reshape := source(value, hlo.Reshape)):
        x = reshape.operand
        if [size for size in x.shape if size != 1] == [size for size in value.shape if size != 1]:
            return View(x, dict(zip(long_axes(x.shape), long_axes(value.shape))))
    return None


def varying_axes(value: Value) -> set[int]:
    """The axes along which a value's elements may differ."""
    if is_splat(value):
        return set()
    if iota := source(value, hlo.Iota):
        return {iota.iota_dimension}
    view = view_of(value)
    return set(view.axes.values() if view else long_axes(value.shape))


class Repetitive(Pattern):
    """A splat, a broadcast or an iota: a value that may be held in a smaller tensor."""

    def __init__(self, name: str = "") -> None:
        self.name = name

    def may_match(self, value: Value) -> bool:
        return type(value.op) in (hlo.BroadcastInDim, hlo.Iota) or is_splat(value)

    def match(self, value: Value, found: Bindings) -> bool:
        if self.name:
            found[self.name] = value
        return self.may_match(value)


class Uniform(Repetitive):
    """A value whose elements are all the same, though perhaps not known."""

    def match(self, value: Value, found: Bindings) -> bool:
        return super().match(value, found) and not varying_axes(value)
