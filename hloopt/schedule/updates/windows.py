"""The part of an array that a `dynamic_update_slice` or a `scatter` changes."""

from typing import NamedTuple

from hloopt.analysis.cost import elements
from hloopt.core import types
from hloopt.core.attributes import Dense
from hloopt.core.nodes import Op, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.stablehlo.records import GatherDimensions
from hloopt.emit.hlo_builder import HloInserter
from hloopt.rewrite import constant_of

_LEAST_ELEMENTS = 128
"""A smaller array is copied in the time of a mispredicted branch."""
_LEAST_RATIO = 8
"""Saving and restoring a window takes several passes over it."""


def is_large(value: Value) -> bool:
    known = types.is_tensor(value.type) and types.is_static(value.type)
    return known and elements(value) >= _LEAST_ELEMENTS and bool(types.kind_of(value.type))


def is_zero(value: Value) -> bool:
    """Whether it is a constant of which no bit is set."""
    known = constant_of(value)
    return isinstance(known, Dense) and known.is_splat and not any(known.raw)


def is_large_sum(op: Op) -> bool:
    if not isinstance(op, hlo.Add) or op.attributes or not is_large(op.result):
        return False
    is_usual = op.result.element in (types.f16, types.bf16, types.f32, types.f64)
    alike = op.lhs.type is op.rhs.type is op.result.type
    return alike and (is_usual or types.kind_of(op.result.type) in "iu")


def is_small_part(part: Value, whole: Value) -> bool:
    return types.is_static(part.type) and 0 < elements(part) * _LEAST_RATIO <= elements(whole)


class Update(NamedTuple):
    """An op that changes a few elements, each according to its own old value at most."""

    op: Op
    old: Value
    news: Value

    @staticmethod
    def of(value: Value) -> "Update | None":
        op = value.op
        if isinstance(op, hlo.DynamicUpdateSlice):
            update = Update(op, op.operand, op.new_values)
        elif isinstance(op, hlo.Scatter) and len(op.results) == 1 and not op.attributes:
            update = Update(op, op.args[0], op.args[2])
        else:
            return None
        alike = update.old.type is value.type and update.news.element is value.element
        return update if alike and is_large(value) and is_small_part(update.news, value) else None

    @property
    def overwrites(self) -> bool:
        if not isinstance(self.op, hlo.Scatter):
            return True
        return self.op.block.last.args == self.op.block.args[1:]

    @property
    def adds(self) -> bool:
        return isinstance(self.op, hlo.Scatter) and self.op.combiner is hlo.Add

    @property
    def writes_zeros(self) -> bool:
        return self.overwrites and is_zero(self.news)

    def again(self, b: HloInserter, x: Value, news: Value | None = None) -> Value:
        """The same update of another array."""
        twin = b.add(self.op.copy({}))
        twin.set_arg(0, x)
        twin.set_arg(2 if isinstance(twin, hlo.Scatter) else 1, news or self.news)
        return twin.result

    def read(self, b: HloInserter, x: Value) -> Value:
        """The windows of an array of the same shape. One that sticks out is moved inside, where
        it covers all that the update changes."""
        if not isinstance(op := self.op, hlo.Scatter):
            return b.make(hlo.DynamicSlice, x, op.args[2:], slice_sizes=self.news.shape)
        numbers = GatherDimensions(*op.scatter_dimension_numbers)
        sizes = _window_of(op)
        return b.make(hlo.Gather, x, op.args[1], dimension_numbers=numbers, slice_sizes=sizes)

    def write(self, b: HloInserter, x: Value, news: Value) -> Value:
        """Overwrite the windows that `read` reads. Where they overlap, `news` must agree."""
        if not isinstance(op := self.op, hlo.Scatter):
            return self.again(b, x, news)
        second = b.region([hlo.scalar(x.element)] * 2, lambda _, new: [new])
        numbers, indices = op.scatter_dimension_numbers, _clamped_indices(b, op)
        return b.make(
            hlo.Scatter, [x], indices, [news], regions=[second], scatter_dimension_numbers=numbers
        )


def _window_of(op: hlo.Scatter) -> list[int]:
    numbers = op.scatter_dimension_numbers
    sizes = [op.updates[0].shape[axis] for axis in numbers.update_window_dims]
    for axis in sorted(numbers.inserted_window_dims + numbers.input_batching_dims):
        sizes.insert(axis, 1)
    return sizes


def _clamped_indices(b: HloInserter, op: hlo.Scatter) -> Value:
    numbers, indices, window = op.scatter_dimension_numbers, op.scatter_indices, _window_of(op)
    bits = types.bit_width(indices.element) - (types.kind_of(indices.type) != "u")
    room = [op.result.shape[axis] - window[axis] for axis in numbers.scatter_dims_to_operand_dims]
    limits = [min(most, 2**bits - 1) for most in room]
    if len(limits) > 1:
        vector = b.full(limits, types.tensor([len(limits)], indices.element))
        greatest = b.broadcast(vector, indices.shape, [numbers.index_vector_dim])
    else:
        greatest = b.full(sum(limits), indices.type)
    return b.make(hlo.Minimum, b.make(hlo.Maximum, indices, b.full(0, indices.type)), greatest)
