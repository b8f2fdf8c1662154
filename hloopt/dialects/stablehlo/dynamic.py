"""Ops whose shapes are values, as in a shape-polymorphic export."""

from collections.abc import Mapping, Sequence
from math import prod

from hloopt.core import types
from hloopt.core.codecs import INT, INTS
from hloopt.core.fields import Operand, Prop, optional
from hloopt.core.interning import spell
from hloopt.core.nodes import Op
from hloopt.core.types import DYNAMIC, Type, shapes_agree, without
from hloopt.dialects.stablehlo.base import HloOp, scalar
from hloopt.dialects.stablehlo.shape import (
    check_broadcast,
    check_reshape,
    padded_shape,
    written_integers,
)


class GetDimensionSize(HloOp):
    name = "stablehlo.get_dimension_size"
    per_axis = True
    syntax = "$operand, dim = $dimension $attrs : $signature"
    operand = Operand()
    dimension = Prop(INT)

    def infer(self) -> Sequence[Type]:
        return [scalar(types.i32)]

    def constrain(self) -> None:
        self.need_dimensions("dim", [self.dimension], self.operand.rank)


class SetDimensionSize(HloOp):
    name = "stablehlo.set_dimension_size"
    syntax = "$operand, $size, dim = $dimension $attrs : $signature"
    operand = Operand()
    size = Operand()
    dimension = Prop(INT)

    def constrain(self) -> None:
        pair = [self.operand, self.result]
        self.need_dimensions("dim", [self.dimension], min(value.rank for value in pair))
        self.need(self.size.type is scalar(types.i32), "a size of type tensor<i32>")
        self.need_same_element("operand and result", pair)
        kept = shapes_agree(*[without(value.shape, [self.dimension]) for value in pair])
        self.need(kept, "a result with the operand's other sizes")


def _check_written_shape(op: HloOp, shape: Sequence[int]) -> None:
    if not shapes_agree(shape, op.result.shape):
        raise op.error(f"is given the shape {list(shape)}, but gives {spell(op.result.type)}")


class _Shaped(HloOp):
    """Its last operand is the shape of its result."""

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        if (shape := written_integers(self.args[-1])) is not None:
            _check_written_shape(self, shape)


class DynamicIota(_Shaped):
    name = "stablehlo.dynamic_iota"
    syntax = "$output_shape, dim = $iota_dimension $attrs : $signature"
    output_shape = Operand()
    iota_dimension = Prop(INT)

    def constrain(self) -> None:
        self.need_index_vectors(self.result.rank, output_shape=self.output_shape)
        self.need_dimensions("dim", [self.iota_dimension], self.result.rank)


class DynamicReshape(_Shaped):
    name = "stablehlo.dynamic_reshape"
    per_axis = True
    syntax = "$operand, $output_shape $attrs : $signature"
    operand = Operand()
    output_shape = Operand()

    def constrain(self) -> None:
        self.need_index_vectors(self.result.rank, output_shape=self.output_shape)
        check_reshape(self, self.operand)

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        super().check_context(symbols)
        shape, given = written_integers(self.output_shape), self.operand.shape
        if shape is not None and DYNAMIC not in given and prod(shape) != prod(given):
            raise self.error(f"turns {prod(given)} elements into {prod(shape)}")


class DynamicBroadcastInDim(_Shaped):
    name = "stablehlo.dynamic_broadcast_in_dim"
    per_axis = True
    syntax = "$operand, $output_dimensions, dims = $broadcast_dimensions $attrs : $signature"
    operand = Operand()
    output_dimensions = Operand()
    broadcast_dimensions = Prop(INTS)
    known_expanding_dimensions = optional(INTS)
    known_nonexpanding_dimensions = optional(INTS)

    def constrain(self) -> None:
        self.need_index_vectors(self.result.rank, output_dimensions=self.output_dimensions)
        check_broadcast(self, self.operand, self.broadcast_dimensions)
        known = (self.known_expanding_dimensions or ()) + (self.known_nonexpanding_dimensions or ())
        self.need_dimensions("its known dimensions", known, self.operand.rank)


class _SameRank(HloOp):
    """Its last three operands hold an integer for each dimension."""

    operand = Operand()

    def constrain(self) -> None:
        vectors = {field.name: v for field, v in zip(self.operand_fields[-3:], self.args[-3:])}
        self.need_index_vectors(self.operand.rank, **vectors)
        self.need_same_element(", ".join(vectors), self.args[-3:])
        self.need(self.result.rank == self.operand.rank, "a result of the operand's rank")
        self.need_same_element("operand and result", [*self.args[:-3], self.result])


class RealDynamicSlice(_SameRank):
    name = "stablehlo.real_dynamic_slice"
    syntax = "$operand, $start_indices, $limit_indices, $strides $attrs : $signature"
    start_indices = Operand()
    limit_indices = Operand()
    strides = Operand()


class DynamicPad(_SameRank):
    name = "stablehlo.dynamic_pad"
    syntax = (
        "$operand, $padding_value, $edge_padding_low, $edge_padding_high, $interior_padding"
        " $attrs : $signature"
    )
    padding_value = Operand()
    edge_padding_low = Operand()
    edge_padding_high = Operand()
    interior_padding = Operand()

    def constrain(self) -> None:
        super().constrain()
        self.need(not self.padding_value.shape, "a scalar to pad with")

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        low, high, interior = map(written_integers, self.args[-3:])
        self.need(min(interior or [0]) >= 0, "interior padding that is not negative")
        if low and high and interior:
            _check_written_shape(self, padded_shape(self.operand.shape, low, high, interior))
