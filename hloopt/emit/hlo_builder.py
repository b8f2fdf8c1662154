"""The one builder of StableHLO ops. It infers their types, and leaves out those that do nothing."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from hloopt.analysis.windows import Window
from hloopt.core import attributes, types
from hloopt.core.nodes import Block, Op, OpT, Region, Value
from hloopt.core.types import Type
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo


class HloBuilder:
    """A subclass says where ops go: into a block, or into a rule's draft."""

    def add(self, op: OpT) -> OpT:
        raise NotImplementedError

    def make(self, kind: type[Op], *operands: Any, **properties: Any) -> Value:
        """An op with one result, from the arguments of `Op.build`."""
        return self.add(kind.build(*operands, **properties)).result

    def constant(self, value: attributes.Dense) -> Value:
        return self.add(hlo.Constant.raw((), (value.type,), {"value": value})).result

    def full(self, numbers: Any, type_: Type) -> Value:
        """A constant, from one number or from an array of the shape. An integer wraps."""
        if isinstance(numbers, int | float) and types.kind_of(type_) in "iu":
            numbers = attributes.wrap(int(numbers), type_)
        return self.constant(attributes.dense(numbers, type_))

    def scalar(self, number: float, like: Value) -> Value:
        return self.full(number, hlo.scalar(like.element))

    def iota(self, shape: Sequence[int], axis: int, element: Type) -> Value:
        return self.make(hlo.Iota, types=[types.tensor(shape, element)], iota_dimension=axis)

    def convert(self, x: Value, element: Type) -> Value:
        if x.element is element:
            return x
        return self.make(hlo.Convert, x, types=[types.tensor(x.shape, element)])

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        if x.shape == tuple(shape):
            return x
        return self.make(hlo.Reshape, x, types=[types.tensor(shape, x.element)])

    def broadcast(self, x: Value, shape: Sequence[int], places: Sequence[int] = ()) -> Value:
        """Axis `i` becomes `places[i]`."""
        if x.shape == tuple(shape) and list(places) == sorted(places):
            return x
        type_ = types.tensor(shape, x.element)
        return self.make(hlo.BroadcastInDim, x, types=[type_], broadcast_dimensions=places)

    def transpose(self, x: Value, order: Sequence[int]) -> Value:
        if list(order) == list(range(x.rank)):
            return x
        return self.make(hlo.Transpose, x, permutation=order)

    def slice(self, x: Value, window: Window) -> Value:
        if window.shape == x.shape:
            return x
        starts, _, steps = zip(*window)
        stops = [span.stop for span in window]
        return self.make(hlo.Slice, x, start_indices=starts, limit_indices=stops, strides=steps)

    def pad(self, x: Value, fill: Value, window: Window, shape: Sequence[int]) -> Value:
        """Put `x` in a window of a tensor that is otherwise `fill`."""
        if x.shape == tuple(shape) and not any(span.start for span in window):
            return x
        return self.make(
            hlo.Pad,
            x,
            fill,
            edge_padding_low=[span.start for span in window],
            edge_padding_high=[size - span.stop for span, size in zip(window, shape)],
            interior_padding=[span.step - 1 for span in window],
        )

    def concat(self, pieces: Sequence[Value], axis: int) -> Value:
        return pieces[0] if len(pieces) == 1 else self.make(hlo.Concatenate, pieces, dimension=axis)


class HloInserter(HloBuilder):
    """Puts ops just before `anchor`, or at the end of the region that it is building."""

    def __init__(self, anchor: Op) -> None:
        assert anchor.parent is not None
        self._anchor, self._block = anchor, anchor.parent
        self._constants: dict[int, Value] = {}

    def add(self, op: OpT) -> OpT:
        before = self._anchor if self._block is self._anchor.parent else None
        return self._block.insert(op.placed_like(self._anchor), before)

    def constant(self, value: attributes.Dense) -> Value:
        if id(value) not in self._constants:
            self._constants[id(value)] = super().constant(value)
        return self._constants[id(value)]

    def region(self, inputs: Iterable[Type], body: Callable[..., Sequence[Value]]) -> Region:
        """A region that returns what `body` makes of its arguments."""
        outer, block = (self._block, self._constants), Block(inputs)
        self._block, self._constants = block, {}
        self.add(hlo.Return.build(body(*block.args)))
        self._block, self._constants = outer
        return Region(block)

    def inline(self, block: Block, arguments: Sequence[Value]) -> list[Value]:
        """Copy a block's ops here, and give what it returns."""
        mapping: dict[Value, Value] = dict(zip(block.args, arguments))
        for op in block.contents()[:-1]:
            self.add(op.copy(mapping)).placed_like(op)
        return [mapping.get(value, value) for value in block.last.args]


def with_operands(
    op: Op, operands: Sequence[Value], result_types: Sequence[Type], regions: Sequence[Region] = ()
) -> Op:
    """The same op on other values, just before it. By default it takes over the regions."""
    new = HloInserter(op).add(op.copy_with(operands, result_types))
    new.set_regions(regions or op.take_regions())
    if isinstance(new, func.Call):
        new.update(arg_attrs=None, res_attrs=None)
    return new
