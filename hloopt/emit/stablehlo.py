"""Formulas on tensors, with NumPy's operators and names: a notation for `HloBuilder`.

A Python number becomes a splat, and operands broadcast as in NumPy.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import Any

import numpy as np

from hloopt.analysis.windows import Span, Window
from hloopt.core import types
from hloopt.core.nodes import Block, Op, Region, Value
from hloopt.core.types import Shape, Type
from hloopt.dialects import stablehlo as hlo
from hloopt.emit.hlo_builder import HloInserter

Operator = Callable[["Tensor", Any], "Tensor"]

u32, u64 = types.integer(32, "ui"), types.integer(64, "ui")


def wrap(b: HloInserter, values: Iterable[Value]) -> list[Tensor]:
    return [Tensor(b, value) for value in values]


def unwrap(tensors: Iterable[Tensor]) -> list[Value]:
    return [x.value for x in tensors]


def make_all(kind: type[Op], *operands: Any, **fields: Any) -> list[Tensor]:
    """Like `Op.build`, on tensors."""
    groups = [[x] if isinstance(x, Tensor) else x for x in operands]
    b = groups[0][0].builder
    return wrap(b, b.add(kind.build(*map(unwrap, groups), **fields)).results)


def make(kind: type[Op], *operands: Any, **fields: Any) -> Tensor:
    return make_all(kind, *operands, **fields)[0]


def region(b: HloInserter, inputs: Iterable[Type], body: Callable[..., Sequence[Tensor]]) -> Region:
    return b.region(inputs, lambda *arguments: unwrap(body(*wrap(b, arguments))))


def inline(b: HloInserter, block: Block, arguments: Sequence[Tensor]) -> list[Tensor]:
    return wrap(b, b.inline(block, unwrap(arguments)))


def repeat(
    b: HloInserter, count: int, step: Callable[..., Sequence[Tensor]], *state: Tensor
) -> list[Tensor]:
    """`for index in range(count): state = step(index, *state)`, as a loop."""
    if count == 0:
        return list(state)
    return loop(
        lambda index, *_: index < count,
        lambda index, *values: [index + 1, *step(index, *values)],
        Tensor(b, b.full(0, hlo.scalar(types.i32))),
        *state,
    )[1:]


def loop(
    holds: Callable[..., Tensor], step: Callable[..., Sequence[Tensor]], *state: Tensor
) -> list[Tensor]:
    """`while holds(*state): state = step(*state)`."""
    b, carried = state[0].builder, [x.value.type for x in state]
    condition = region(b, carried, lambda *values: [holds(*values)])
    return make_all(hlo.While, state, regions=[condition, region(b, carried, step)])


def apply(kind: type[Op], *operands: Any, **fields: Any) -> Tensor:
    """An elementwise op. Numbers take the type of the last tensor."""
    like = [x for x in operands if isinstance(x, Tensor)][-1]
    shape = _common_shape(operands)
    return make(kind, *[like.like(x, shape) for x in operands], **fields)


def _common_shape(operands: Iterable[Any]) -> Shape:
    shapes = {x.shape for x in operands if isinstance(x, Tensor)}
    return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)


def _function(kind: type[Op], **fields: Any) -> Callable[..., Tensor]:
    return lambda *operands: apply(kind, *operands, **fields)


def _operators(kind: type[Op]) -> tuple[Operator, Operator]:
    return _function(kind), lambda right, left: apply(kind, left, right)


def _comparison(direction: str) -> Operator:
    return _function(hlo.Compare, comparison_direction=direction)


class Tensor:
    """A value of static shape. Every operation on it adds ops through its builder."""

    __array_ufunc__ = None  # So that a NumPy scalar on the left leaves the work to us.

    def __init__(self, builder: HloInserter, value: Value) -> None:
        self.builder, self.value = builder, value
        self.shape, self.element = value.shape, value.element
        self.rank, self.kind = len(self.shape), types.kind_of(self.element)

    __add__, __radd__ = _operators(hlo.Add)
    __sub__, __rsub__ = _operators(hlo.Subtract)
    __mul__, __rmul__ = _operators(hlo.Multiply)
    __truediv__, __rtruediv__ = _operators(hlo.Divide)
    __mod__, __rmod__ = _operators(hlo.Remainder)
    __pow__, __rpow__ = _operators(hlo.Power)
    __and__, __rand__ = _operators(hlo.And)
    __or__, __ror__ = _operators(hlo.Or)
    __xor__, __rxor__ = _operators(hlo.Xor)
    __lshift__, __rlshift__ = _operators(hlo.ShiftLeft)
    __rshift__, __rrshift__ = _operators(hlo.ShiftRightLogical)
    __eq__, __ne__ = map(_comparison, ("EQ", "NE"))  # type: ignore[assignment]
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("LT", "LE", "GT", "GE"))

    def __neg__(self) -> Tensor:
        return apply(hlo.Negate, self)

    def __invert__(self) -> Tensor:
        return apply(hlo.Not, self)

    def __abs__(self) -> Tensor:
        return apply(hlo.Abs, self)

    def __bool__(self) -> bool:
        raise TypeError("a tensor has no value until the program runs")

    def new_full(self, shape: Sequence[int], numbers: Any, element: Type) -> Tensor:
        """A constant for the same formula, from one number or from an array of the shape."""
        return self._wrap(self.builder.full(numbers, types.tensor(shape, element)))

    def new_iota(self, shape: Sequence[int], axis: int, element: Type = types.i32) -> Tensor:
        return self._wrap(self.builder.iota(shape, axis % len(shape), element))

    def _wrap(self, value: Value) -> Tensor:
        return self if value is self.value else Tensor(self.builder, value)

    def like(self, x: Any, shape: Sequence[int] | None = None) -> Tensor:
        """Numbers as a constant of its type, or a tensor broadcast; in its shape by default."""
        shape = self.shape if shape is None else shape
        if isinstance(x, Tensor):
            return x.broadcast(shape)
        if np.size(x) == 1:
            return self.new_full(shape, x, self.element)
        return self.new_full(np.shape(x), x, self.element).broadcast(shape)

    # Elements

    def astype(self, element: Type) -> Tensor:
        return self._wrap(self.builder.convert(self.value, element))

    def view(self, element: Type, shape: Sequence[int] | None = None) -> Tensor:
        """The same bits. Elements of another width need the new shape."""
        if element is self.element:
            return self
        type_ = types.tensor(self.shape if shape is None else shape, element)
        return make(hlo.BitcastConvert, self, types=[type_])

    def at_least(self, narrowest: Type) -> Tensor:
        """With floats, or the parts of complex numbers, widened to a type."""
        if types.bit_width(types.part_of(self.element)) >= types.bit_width(narrowest):
            return self
        return self.astype(types.complex_of(narrowest) if self.kind == "c" else narrowest)

    @property
    def real(self) -> Tensor:
        return apply(hlo.Real, self) if self.kind == "c" else self

    @property
    def imag(self) -> Tensor:
        return apply(hlo.Imag, self)

    def conj(self) -> Tensor:
        return complex_from(self.real, -self.imag) if self.kind == "c" else self

    # Shapes

    def reshape(self, *shape: int) -> Tensor:
        return self._wrap(self.builder.reshape(self.value, shape))

    def broadcast(self, shape: Sequence[int], axes: Iterable[int] | None = None) -> Tensor:
        """Axis `i` becomes `axes[i]`; by default they become the last ones."""
        axes = tuple(range(len(shape) - self.rank, len(shape)) if axes is None else axes)
        return self._wrap(self.builder.broadcast(self.value, shape, axes))

    def transpose(self, *axes: int) -> Tensor:
        return self._wrap(self.builder.transpose(self.value, axes))

    def moveaxis(self, source: int, target: int) -> Tensor:
        axes = list(range(self.rank))
        axes.insert(target % self.rank, axes.pop(source))
        return self.transpose(*axes)

    @property
    def mT(self) -> Tensor:
        return self.moveaxis(-1, -2)

    def flip(self, *axes: int) -> Tensor:
        return make(hlo.Reverse, self, dimensions=tuple(a % self.rank for a in axes))

    def cut(self, axis: int, start: int, stop: int) -> Tensor:
        """A static slice along one axis."""
        window = Window.whole(self.shape).along(axis % self.rank, Span(start, stop - start))
        return self._wrap(self.builder.slice(self.value, window))

    def padded(self, low: Sequence[int], high: Sequence[int], fill: float = 0) -> Tensor:
        if not any((*low, *high)):
            return self
        window = Window(map(Span, low, self.shape))
        shape = [span.stop + after for span, after in zip(window, high)]
        return self._wrap(self.builder.pad(self.value, self.like(fill, ()).value, window, shape))

    def extended(self, axis: int, size: int, fill: float = 0) -> Tensor:
        """Padded at the end of an axis."""
        none = (0,) * self.rank
        return self.padded(none, replaced(none, axis, size - self.shape[axis]), fill)

    def layer(self, axis: int, index: Tensor) -> Tensor:
        """The slice of size 1 at an index that is known at run time."""
        starts = replaced([index.like(0)] * self.rank, axis, index)
        sizes = replaced(self.shape, axis, 1)
        return make(hlo.DynamicSlice, self, starts, slice_sizes=sizes)

    def with_layer(self, axis: int, index: Tensor, layer: Tensor) -> Tensor:
        starts = replaced([index.like(0)] * self.rank, axis, index)
        layer = layer.reshape(*replaced(self.shape, axis, 1))
        return make(hlo.DynamicUpdateSlice, self, layer, starts)

    def positions(self, axis: int) -> Tensor:
        """Each element's index along an axis."""
        return self.new_iota(self.shape, axis)

    # Sums

    def reduce(self, kind: type[Op], initial: float, *axes: int) -> Tensor:
        if not axes:
            return self
        dimensions = tuple(sorted(axis % self.rank for axis in axes))
        start, body = self.like(initial, ()), hlo.combining(kind, self.element)
        return make(hlo.Reduce, [self], [start], regions=[body], dimensions=dimensions)

    def sum(self, *axes: int) -> Tensor:
        return self.reduce(hlo.Add, 0, *axes)

    def mean(self, *axes: int) -> Tensor:
        return self.sum(*axes) / prod(self.shape[axis] for axis in axes)

    def __matmul__(self, other: Tensor) -> Tensor:
        batch = tuple(range(self.rank - 2))
        return dot(self, other, hlo.DotDimensions(batch, batch, (self.rank - 1,), (self.rank - 2,)))


def replaced(items: Sequence[Any], position: int, item: Any) -> tuple[Any, ...]:
    changed = list(items)
    changed[position] = item
    return tuple(changed)


def dot(
    lhs: Tensor, rhs: Tensor, numbers: hlo.DotDimensions, element: Type | None = None
) -> Tensor:
    product = lhs.builder.make(hlo.DotGeneral, lhs.value, rhs.value, dot_dimension_numbers=numbers)
    product.retype(types.tensor(product.shape, element or lhs.element))
    return Tensor(lhs.builder, product)


def concatenate(pieces: Sequence[Tensor], axis: int) -> Tensor:
    b = pieces[0].builder
    return Tensor(b, b.concat(unwrap(pieces), axis % pieces[0].rank))


def stack(pieces: Sequence[Tensor], axis: int) -> Tensor:
    axis %= pieces[0].rank + 1
    return concatenate([x.reshape(*x.shape[:axis], 1, *x.shape[axis:]) for x in pieces], axis)


def where(condition: Tensor, on_true: Any, on_false: Any) -> Tensor:
    like = on_true if isinstance(on_true, Tensor) else on_false
    shape = _common_shape([condition, on_true, on_false])
    operands = [like.like(x, shape) for x in (condition, on_true, on_false)]
    return make(hlo.Select, *operands)


def sign_bit(x: Tensor) -> Tensor:
    return x.view(types.integer(types.bit_width(x.element))) < 0


def copysign(x: Tensor, sign: Tensor) -> Tensor:
    size = abs(x)
    return where(sign_bit(sign), -size, size)


atan2, complex_from = _function(hlo.Atan2), _function(hlo.Complex)
cos, sin, tan, tanh = map(_function, (hlo.Cosine, hlo.Sine, hlo.Tan, hlo.Tanh))
exp, expm1 = _function(hlo.Exponential), _function(hlo.ExponentialMinusOne)
floor, rint = _function(hlo.Floor), _function(hlo.RoundNearestEven)
log, log1p = _function(hlo.Log), _function(hlo.LogPlusOne)
maximum, minimum = _function(hlo.Maximum), _function(hlo.Minimum)
rsqrt, sqrt, isfinite = map(_function, (hlo.Rsqrt, hlo.Sqrt, hlo.IsFinite))
