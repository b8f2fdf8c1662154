"""Building StableHLO by writing formulas, with NumPy's operators and names.

A Python number becomes a splat, and operands broadcast as in NumPy.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import Any

import numpy as np

from hloopt.core import attributes, types
from hloopt.core.nodes import Block, Op, OpT, Region, Value
from hloopt.core.types import Shape, Type
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo

Operator = Callable[["Tensor", Any], "Tensor"]

u32, u64 = types.integer(32, "ui"), types.integer(64, "ui")


class Site:
    """Where new ops go: before the op that they replace, or at the end of a new block."""

    def __init__(self, op: Op) -> None:
        assert op.parent is not None
        self._op, self._block = op, op.parent
        self._splats: dict[int, Tensor] = {}

    def add(self, op: OpT) -> OpT:
        before = self._op if self._block is self._op.parent else None
        return self._block.insert(op.placed_like(self._op), before)

    def wrap(self, values: Iterable[Value]) -> list[Tensor]:
        return [Tensor(self, value) for value in values]

    def make_all(self, kind: type[Op], *operands: Any, **fields: Any) -> list[Tensor]:
        """Like `Op.build`, on tensors."""
        groups = [x.value if isinstance(x, Tensor) else [y.value for y in x] for x in operands]
        return self.wrap(self.add(kind.build(*groups, **fields)).results)

    def make(self, kind: type[Op], *operands: Any, **fields: Any) -> Tensor:
        return self.make_all(kind, *operands, **fields)[0]

    def full(self, shape: Sequence[int], value: Any, element: Type) -> Tensor:
        """A constant, from one number or from an array of the shape."""
        if isinstance(value, int) and types.kind_of(element) in "iu":
            value = attributes.wrap(value, element)
        dense = attributes.dense(value, types.tensor(shape, element))
        if id(dense) not in self._splats:
            self._splats[id(dense)] = self.make(hlo.Constant, types=[dense.type], value=dense)
        return self._splats[id(dense)]

    def iota(self, shape: Sequence[int], axis: int, element: Type = types.i32) -> Tensor:
        type_ = types.tensor(shape, element)
        return self.make(hlo.Iota, types=[type_], iota_dimension=axis % len(shape))

    def region(self, inputs: Iterable[Type], body: Callable[..., Sequence[Tensor]]) -> Region:
        """A region that returns what `body` makes of its arguments."""
        outer, block = (self._block, self._splats), Block(inputs)
        self._block, self._splats = block, {}
        self.make_all(hlo.Return, body(*self.wrap(block.args)))
        self._block, self._splats = outer
        return Region(block)

    def inline(self, block: Block, arguments: Sequence[Tensor]) -> list[Tensor]:
        """Copy a block's ops here, and give what it returns."""
        mapping: dict[Value, Value] = {a: x.value for a, x in zip(block.args, arguments)}
        for op in block.contents()[:-1]:
            self.add(op.copy(mapping)).placed_like(op)
        return self.wrap(mapping.get(value, value) for value in block.last.args)

    def repeat(
        self, count: int, step: Callable[..., Sequence[Tensor]], *state: Tensor
    ) -> list[Tensor]:
        """`for index in range(count): state = step(index, *state)`, as a loop."""
        if count == 0:
            return list(state)
        return self.loop(
            lambda index, *_: index < count,
            lambda index, *values: [index + 1, *step(index, *values)],
            self.full((), 0, types.i32),
            *state,
        )[1:]

    def loop(
        self, holds: Callable[..., Tensor], step: Callable[..., Sequence[Tensor]], *state: Tensor
    ) -> list[Tensor]:
        """`while holds(*state): state = step(*state)`."""
        carried = [x.value.type for x in state]
        condition = self.region(carried, lambda *values: [holds(*values)])
        return self.make_all(hlo.While, state, regions=[condition, self.region(carried, step)])


def apply(kind: type[Op], *operands: Any, **fields: Any) -> Tensor:
    """An elementwise op. Numbers take the type of the last tensor."""
    like = [x for x in operands if isinstance(x, Tensor)][-1]
    shape = _common_shape(operands)
    return like.site.make(kind, *[like.like(x, shape) for x in operands], **fields)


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
    """A value of static shape. Every operation on it adds ops at its site."""

    __array_ufunc__ = None  # So that a NumPy scalar on the left leaves the work to us.

    def __init__(self, site: Site, value: Value) -> None:
        self.site, self.value = site, value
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

    def like(self, x: Any, shape: Sequence[int] | None = None) -> Tensor:
        """Numbers as a constant of its type, or a tensor broadcast; in its shape by default."""
        shape = self.shape if shape is None else shape
        if isinstance(x, Tensor):
            return x.broadcast(shape)
        if np.size(x) == 1:
            return self.site.full(shape, x, self.element)
        return self.site.full(np.shape(x), x, self.element).broadcast(shape)

    # Elements

    def astype(self, element: Type) -> Tensor:
        if element is self.element:
            return self
        return self.site.make(hlo.Convert, self, types=[types.tensor(self.shape, element)])

    def view(self, element: Type, shape: Sequence[int] | None = None) -> Tensor:
        """The same bits. Elements of another width need the new shape."""
        if element is self.element:
            return self
        type_ = types.tensor(self.shape if shape is None else shape, element)
        return self.site.make(hlo.BitcastConvert, self, types=[type_])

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
        if shape == self.shape:
            return self
        return self.site.make(hlo.Reshape, self, types=[types.tensor(shape, self.element)])

    def broadcast(self, shape: Sequence[int], axes: Iterable[int] | None = None) -> Tensor:
        """Axis `i` becomes `axes[i]`; by default they become the last ones."""
        axes = tuple(range(len(shape) - self.rank, len(shape)) if axes is None else axes)
        if tuple(shape) == self.shape and axes == tuple(range(self.rank)):
            return self
        type_ = types.tensor(shape, self.element)
        return self.site.make(hlo.BroadcastInDim, self, types=[type_], broadcast_dimensions=axes)

    def transpose(self, *axes: int) -> Tensor:
        if axes == tuple(range(self.rank)):
            return self
        return self.site.make(hlo.Transpose, self, permutation=axes)

    def moveaxis(self, source: int, target: int) -> Tensor:
        axes = list(range(self.rank))
        axes.insert(target % self.rank, axes.pop(source))
        return self.transpose(*axes)

    @property
    def mT(self) -> Tensor:
        return self.moveaxis(-1, -2)

    def flip(self, *axes: int) -> Tensor:
        return self.site.make(hlo.Reverse, self, dimensions=tuple(a % self.rank for a in axes))

    def cut(self, axis: int, start: int, stop: int) -> Tensor:
        """A static slice along one axis."""
        if (start, stop) == (0, self.shape[axis]):
            return self
        return self.site.make(
            hlo.Slice,
            self,
            start_indices=replaced([0] * self.rank, axis, start),
            limit_indices=replaced(self.shape, axis, stop),
            strides=(1,) * self.rank,
        )

    def padded(self, low: Sequence[int], high: Sequence[int], fill: int = 0) -> Tensor:
        if not any((*low, *high)):
            return self
        edges = {"edge_padding_low": tuple(low), "edge_padding_high": tuple(high)}
        none = (0,) * self.rank
        return self.site.make(hlo.Pad, self, self.like(fill, ()), interior_padding=none, **edges)

    def extended(self, axis: int, size: int, fill: int = 0) -> Tensor:
        """Padded at the end of an axis."""
        none = (0,) * self.rank
        return self.padded(none, replaced(none, axis, size - self.shape[axis]), fill)

    def layer(self, axis: int, index: Tensor) -> Tensor:
        """The slice of size 1 at an index that is known at run time."""
        starts = replaced([index.like(0)] * self.rank, axis, index)
        sizes = replaced(self.shape, axis, 1)
        return self.site.make(hlo.DynamicSlice, self, starts, slice_sizes=sizes)

    def with_layer(self, axis: int, index: Tensor, layer: Tensor) -> Tensor:
        starts = replaced([index.like(0)] * self.rank, axis, index)
        layer = layer.reshape(*replaced(self.shape, axis, 1))
        return self.site.make(hlo.DynamicUpdateSlice, self, layer, starts)

    def positions(self, axis: int) -> Tensor:
        """Each element's index along an axis."""
        return self.site.iota(self.shape, axis)

    # Sums

    def reduce(self, kind: type[Op], initial: float, *axes: int) -> Tensor:
        if not axes:
            return self
        dimensions = tuple(sorted(axis % self.rank for axis in axes))
        start, body = self.like(initial, ()), hlo.combining(kind, self.element)
        return self.site.make(hlo.Reduce, [self], [start], regions=[body], dimensions=dimensions)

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
    shape = [lhs.shape[axis] for axis in numbers.lhs_batching_dimensions]
    for x, batching, summed in zip((lhs, rhs), numbers[:2], numbers[2:]):
        shape += [size for axis, size in enumerate(x.shape) if axis not in (*batching, *summed)]
    type_ = types.tensor(shape, element or lhs.element)
    return lhs.site.make(hlo.DotGeneral, lhs, rhs, types=[type_], dot_dimension_numbers=numbers)


def concatenate(pieces: Sequence[Tensor], axis: int) -> Tensor:
    return pieces[0].site.make(hlo.Concatenate, pieces, dimension=axis % pieces[0].rank)


def stack(pieces: Sequence[Tensor], axis: int) -> Tensor:
    axis %= pieces[0].rank + 1
    return concatenate([x.reshape(*x.shape[:axis], 1, *x.shape[axis:]) for x in pieces], axis)


def where(condition: Tensor, on_true: Any, on_false: Any) -> Tensor:
    like = on_true if isinstance(on_true, Tensor) else on_false
    shape = _common_shape([condition, on_true, on_false])
    operands = [like.like(x, shape) for x in (condition, on_true, on_false)]
    return condition.site.make(hlo.Select, *operands)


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


def with_operands(
    op: Op, operands: Sequence[Value], result_types: Sequence[Type], regions: Sequence[Region] = ()
) -> Op:
    """The same op on other values, just before it. By default it takes over the regions."""
    assert op.parent is not None
    new = op.parent.insert(op.copy_with(operands, result_types), op)
    new.set_regions(regions or op.take_regions())
    if isinstance(new, func.Call):
        new.update(arg_attrs=None, res_attrs=None)
    return new
