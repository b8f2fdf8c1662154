"""Ops that read or write at indices which a tensor holds."""

from collections.abc import Mapping, Sequence

from hloopt.core import types
from hloopt.core.codecs import BOOL, INT, INTS
from hloopt.core.fields import Body, Operand, Operands, Prop
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC, Shape, Type, shapes_agree, sizes_agree, without
from hloopt.dialects.stablehlo.base import (
    DataMovement,
    Foldable,
    HloOp,
    common_shape,
    fits_in,
)
from hloopt.dialects.stablehlo.elementwise import Add
from hloopt.dialects.stablehlo.records import (
    GATHER_DIMENSIONS,
    SCATTER_DIMENSIONS,
    GatherDimensions,
    ScatterDimensions,
)
from hloopt.dialects.stablehlo.reduction import Reducing
from hloopt.dialects.stablehlo.shape import written_integers


def _check_numbers(
    op: HloOp, numbers: GatherDimensions | ScatterDimensions, operand: Value, indices: Value
) -> None:
    """Gather and scatter have the same constraints, under other names."""
    window, dropped, batching, index_batching, index_map, vector_dim = numbers
    names = numbers._fields
    op.need_kind("its indices", indices, "iu")
    op.need(0 <= vector_dim <= indices.rank, "an index_vector_dim within the indices' rank")
    if len(window) + len(dropped) + len(batching) != operand.rank:
        raise op.error(f"needs {operand.rank} entries in {names[0]}, {names[1]} and {names[2]}")
    for name, dimensions in zip(names, (window, dropped, batching)):
        op.need(list(dimensions) == sorted(dimensions), f"{name} in order")
    op.need_dimensions(names[0], window, len(window) + len(without(indices.shape, [vector_dim])))
    op.need_dimensions(f"{names[1]} and {names[2]}", dropped + batching, operand.rank)
    op.need_dimensions(f"{names[4]} and {names[2]}", index_map + batching, operand.rank)
    op.need_dimensions(names[3], index_batching, indices.rank)
    op.need(vector_dim not in index_batching, f"an index_vector_dim outside {names[3]}")
    sizes = [operand.shape[d] for d in batching], [indices.shape[d] for d in index_batching]
    op.need(shapes_agree(*sizes), "the same batch sizes in its operand and its indices")
    length = (*indices.shape, 1)[vector_dim]
    op.need(sizes_agree(length, len(index_map)), f"{length} entries in {names[4]}")


class _Gathering(HloOp):
    operand = Operand()
    start_indices = Operand()
    dimension_numbers = Prop(GATHER_DIMENSIONS)
    indices_are_sorted = Prop(BOOL, False)

    def _type(self, slice_sizes: Shape) -> Type:
        numbers = self.dimension_numbers
        shape = list(without(self.start_indices.shape, [numbers.index_vector_dim]))
        offsets = without(slice_sizes, numbers.collapsed_slice_dims + numbers.operand_batching_dims)
        for dimension, size in zip(numbers.offset_dims, offsets):
            shape.insert(dimension, size)
        return types.tensor(shape, self.operand.element)

    def constrain(self) -> None:
        _check_numbers(self, self.dimension_numbers, self.operand, self.start_indices)

    def _check_sizes(self, sizes: Shape) -> None:
        numbers = self.dimension_numbers
        self.need_lengths(self.operand.rank, slice_sizes=sizes)
        inside = min(sizes, default=0) >= 0 and all(map(fits_in, sizes, self.operand.shape))
        self.need(inside, "slice_sizes within its operand's shape")
        for dimension in numbers.collapsed_slice_dims + numbers.operand_batching_dims:
            self.need(sizes[dimension] <= 1, f"a slice size of at most 1 in dimension {dimension}")


class Gather(_Gathering, DataMovement):
    name = "stablehlo.gather"
    work = "gather"
    slice_sizes = Prop(INTS)

    def infer(self) -> Sequence[Type]:
        return [self._type(self.slice_sizes)]

    def constrain(self) -> None:
        super().constrain()
        self._check_sizes(self.slice_sizes)


class DynamicGather(_Gathering):
    name = "stablehlo.dynamic_gather"
    slice_sizes = Operand()

    def infer(self) -> Sequence[Type]:
        return [self._type((DYNAMIC,) * self.operand.rank)]

    def constrain(self) -> None:
        super().constrain()
        self.need_index_vectors(self.operand.rank, slice_sizes=self.slice_sizes)

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        if (sizes := written_integers(self.slice_sizes)) is not None:
            self._check_sizes(sizes)
            shape = types.shape_of(self._type(sizes))
            self.need(shapes_agree(shape, self.result.shape), "a result with its slice_sizes")


class Scatter(Reducing, Foldable):
    name = "stablehlo.scatter"
    inputs = Operands()
    scatter_indices = Operand()
    updates = Operands()
    scatter_dimension_numbers = Prop(SCATTER_DIMENSIONS)
    indices_are_sorted = Prop(BOOL, False)
    unique_indices = Prop(BOOL, False)
    update_computation = Body()
    result_count = None

    @property
    def rounds_freely(self) -> bool:  # type: ignore[override]
        """The order of the updates is open, and that shows in a sum of floats."""
        return self.combiner is Add and types.is_float(self.result.type)

    def infer(self) -> Sequence[Type]:
        return self._combined(common_shape(self.inputs))

    def constrain(self) -> None:
        inputs, indices, updates = self.inputs, self.scatter_indices, self.updates
        self._check_reducer(inputs)
        self._check_reducer(updates)
        self.need_same_shape("its inputs", inputs)
        self.need_same_shape("its updates", updates)
        _check_numbers(self, numbers := self.scatter_dimension_numbers, inputs[0], indices)
        shape, window = updates[0].shape, numbers.update_window_dims
        places = without(indices.shape, [numbers.index_vector_dim])
        self.need_lengths(len(places) + len(window), **{"the shape of its updates": shape})
        self.need(shapes_agree(without(shape, window), places), "an update for each index")
        room = without(inputs[0].shape, numbers.inserted_window_dims + numbers.input_batching_dims)
        self.need(
            all(map(fits_in, [shape[d] for d in window], room)), "updates that fit its inputs"
        )


class TorchIndexSelect(HloOp):
    """`dim` and `batch_dims` may be negative, and then count from the end."""

    name = "stablehlo.torch_index_select"
    operand = Operand()
    indices = Operand()
    dim = Prop(INT)
    batch_dims = Prop(INT)

    def infer(self) -> Sequence[Type]:
        shape, dim = self.operand.shape, self.dim % self.operand.rank
        picked = self.indices.shape[self.batch_dims :]
        return [types.tensor(shape[:dim] + picked + shape[dim + 1 :], self.operand.element)]

    def constrain(self) -> None:
        self.need_kind("its indices", self.indices, "iu")
        self.need(-self.operand.rank <= self.dim < self.operand.rank, "a dim of its operand")
        self.need(abs(self.batch_dims) <= self.indices.rank, "batch_dims within its indices' rank")
