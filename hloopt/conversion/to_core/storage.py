"""Tuples become their members, tokens nothing, and quantized tensors the integers they store."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import TupleType

from hloopt.conversion.to_core.splitting import Parts, Splitter
from hloopt.core import types
from hloopt.core.nodes import Op
from hloopt.core.types import Type
from hloopt.dialects import check, func, sdy
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.hlo_builder import HloInserter, with_operands
from hloopt.emit.stablehlo import Tensor
from hloopt.interpreter.boundary import leaves
from hloopt.interpreter.quantized import expressed_type, scheme_of
from hloopt.interpreter.table import MEANINGS


class StorageSplitter(Splitter):
    carriers = (
        *(hlo.HloOp, hlo.Return, func.Call, func.Return),
        *(sdy.NamedComputation, sdy.Return, check.Check),
    )

    def part_types(self, type_: Type) -> list[Type]:
        return leaves(type_)

    def rewrite(self, op: Op, *operands: Parts) -> Sequence[Parts] | None:
        if isinstance(op, hlo.Tuple | hlo.AfterAll | hlo.CreateToken):
            return [[part for parts in operands for part in parts]]
        if isinstance(op, hlo.GetTupleElement):
            members = cast(TupleType, op.operand.type).types.data
            start = len(leaves(*members[: op.position]))
            return [operands[0][start : start + len(leaves(op.result.type))]]
        if op.name not in MEANINGS or not MEANINGS[op.name].arithmetic:
            return None
        b = HloInserter(op)
        numbers = [_dequantize(Tensor(b, x), old.type) for [x], old in zip(operands, op.args)]
        if not isinstance(op, hlo.UniformQuantize | hlo.UniformDequantize):
            expressed = [expressed_type(value.type) for value in op.results]
            numbers = xp.wrap(b, with_operands(op, [x.value for x in numbers], expressed).results)
        return [[_quantize(x, old.type).value] for x, old in zip(numbers, op.results)]


def _dequantize(x: Tensor, type_: Type) -> Tensor:
    if (scheme := scheme_of(type_)) is None:
        return x
    scales, zero_points = scheme.parameters(x.rank)
    steps = x.astype(types.i32 if types.bit_width(x.element) < 32 else types.i64) - zero_points
    return steps.astype(scheme.expressed) * scales


def _quantize(x: Tensor, type_: Type) -> Tensor:
    if (scheme := scheme_of(type_)) is None:
        return x.astype(types.element_of(type_))
    scales, zero_points = scheme.parameters(x.rank)
    steps = x.astype(scheme.expressed) / scales + zero_points
    exact = steps.at_least(types.f32 if types.bit_width(scheme.storage) <= 24 else types.f64)
    low, high = scheme.limits
    return xp.rint(xp.minimum(xp.maximum(exact, low), high)).astype(scheme.storage)
