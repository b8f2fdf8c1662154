"""CHLO's ops that broadcast their operands."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.codecs import INTS
from hloopt.core.fields import Operand, Prop, optional
from hloopt.core.nodes import Value
from hloopt.core.types import DYNAMIC, Shape, Type, sizes_agree
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.chlo.elementwise import ChloOp, NextAfter, Polygamma, Zeta
from hloopt.dialects.stablehlo.records import COMPARE_TYPES, DIRECTIONS, Dims, words


class Broadcasting(ChloOp):
    """`plain` on operands that are first broadcast to one shape, as in NumPy."""

    syntax = "$lhs, $rhs $attrs : $signature"
    plain: type[hlo.Elementwise]

    def placement(self, value: Value) -> Dims:
        """The dimension of the result that each dimension of an operand becomes."""
        rank = max(operand.rank for operand in self.args)
        given: Dims | None = getattr(self, "broadcast_dimensions", None)
        return given if given and value.rank < rank else tuple(range(rank - value.rank, rank))

    def _shape(self) -> Shape:
        shape = [1] * max(value.rank for value in self.args)
        for value in self.args:
            for dimension, size in zip(self.placement(value), value.shape):
                if size != 1 and shape[dimension] in (1, DYNAMIC):
                    shape[dimension] = size
        return tuple(shape)

    def infer(self) -> Sequence[Type]:
        element = self.args[-1].element
        if self.plain.gives != "same":
            element = types.i1 if self.plain.gives == "boolean" else types.complex_of(element)
        return [types.tensor(self._shape(), element)]

    def constrain(self) -> None:
        self.need_kind("its operand", self.args[0], self.plain.takes)
        self.need_same_element("its operands", self.args[-2:])
        rank = max(value.rank for value in self.args)
        for value in self.args:
            self.need_lengths(value.rank, broadcast_dimensions=self.placement(value))
            self.need_dimensions("broadcast_dimensions", self.placement(value), rank)
        shape = self._shape()
        for value in self.args:
            for dimension, size in zip(self.placement(value), value.shape):
                self.need(size == 1 or sizes_agree(size, shape[dimension]), "shapes that broadcast")


class BroadcastBinary(Broadcasting):
    lhs = Operand()
    rhs = Operand()
    broadcast_dimensions = optional(INTS)


class BroadcastAdd(BroadcastBinary):
    name = "chlo.broadcast_add"
    plain = hlo.Add


class BroadcastAnd(BroadcastBinary):
    name = "chlo.broadcast_and"
    plain = hlo.And


class BroadcastAtan2(BroadcastBinary):
    name = "chlo.broadcast_atan2"
    work = "compound"
    plain = hlo.Atan2


class BroadcastComplex(BroadcastBinary):
    name = "chlo.broadcast_complex"
    plain = hlo.Complex


class BroadcastDivide(BroadcastBinary):
    name = "chlo.broadcast_divide"
    work = "division"
    plain = hlo.Divide


class BroadcastMaximum(BroadcastBinary):
    name = "chlo.broadcast_maximum"
    plain = hlo.Maximum


class BroadcastMinimum(BroadcastBinary):
    name = "chlo.broadcast_minimum"
    plain = hlo.Minimum


class BroadcastMultiply(BroadcastBinary):
    name = "chlo.broadcast_multiply"
    plain = hlo.Multiply


class BroadcastOr(BroadcastBinary):
    name = "chlo.broadcast_or"
    plain = hlo.Or


class BroadcastPower(BroadcastBinary):
    name = "chlo.broadcast_power"
    work = "compound"
    plain = hlo.Power


class BroadcastRemainder(BroadcastBinary):
    name = "chlo.broadcast_remainder"
    work = "remainder"
    plain = hlo.Remainder


class BroadcastShiftLeft(BroadcastBinary):
    name = "chlo.broadcast_shift_left"
    plain = hlo.ShiftLeft


class BroadcastShiftRightArithmetic(BroadcastBinary):
    name = "chlo.broadcast_shift_right_arithmetic"
    plain = hlo.ShiftRightArithmetic


class BroadcastShiftRightLogical(BroadcastBinary):
    name = "chlo.broadcast_shift_right_logical"
    plain = hlo.ShiftRightLogical


class BroadcastSubtract(BroadcastBinary):
    name = "chlo.broadcast_subtract"
    plain = hlo.Subtract


class BroadcastXor(BroadcastBinary):
    name = "chlo.broadcast_xor"
    plain = hlo.Xor


class BroadcastNextAfter(BroadcastBinary):
    name = "chlo.broadcast_next_after"
    plain = NextAfter


class BroadcastPolygamma(BroadcastBinary):
    name = "chlo.broadcast_polygamma"
    work = "compound"
    plain = Polygamma


class BroadcastZeta(BroadcastBinary):
    name = "chlo.broadcast_zeta"
    work = "compound"
    plain = Zeta


class BroadcastCompare(BroadcastBinary):
    name = "chlo.broadcast_compare"
    plain = hlo.Compare
    comparison_direction = Prop(words("comparison_direction", DIRECTIONS, "chlo"))
    compare_type = optional(words("comparison_type", COMPARE_TYPES, "chlo"))


class BroadcastSelect(Broadcasting):
    name = "chlo.broadcast_select"
    syntax = "$pred, $on_true, $on_false $attrs : $signature"
    plain = hlo.Select
    pred = Operand()
    on_true = Operand()
    on_false = Operand()
