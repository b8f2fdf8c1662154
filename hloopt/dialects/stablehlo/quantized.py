"""The constraints that ops put on the scales and zero points of quantized tensors."""

from collections.abc import Callable

from hloopt.core.nodes import Value
from hloopt.core.quantization import quantization
from hloopt.dialects.stablehlo.base import HloOp


def check_moved(op: HloOp, operand: Value, goes_to: Callable[[int, int], bool]) -> None:
    """An op that only moves elements keeps their scales.

    `goes_to` says whether a dimension of the operand becomes that one of the result.
    """
    before, after = quantization(operand.type), quantization(op.result.type)
    if before is None or after is None:
        return
    steps = before.steps
    if before.axis is not None and after.axis is not None:
        op.need(goes_to(before.axis, after.axis), "the quantized dimension to move with its data")
        steps *= len(after.scales) if len(steps) == 1 else 1
    op.need(steps == after.steps, "the same scales and zero points in operand and result")


def check_contraction(op: HloOp, lhs: Value, rhs: Value) -> None:
    """Nothing is quantized, or only the weights in rhs, or everything."""
    left, right, result = (quantization(value.type) for value in (lhs, rhs, op.result))
    if not (left or right or result):
        return
    if right is None or (left is None) != (result is None):
        raise op.error("needs rhs to be quantized alone, or with both lhs and the result")
    expressed = [q.expressed if q else v.element for q, v in ((left, lhs), (result, op.result))]
    op.need(all(type_ is right.expressed for type_ in expressed), "one expressed type throughout")
    if left and result:
        op.need(left.axis is None, "an lhs that is quantized per tensor")
        op.need(left.bits == right.bits, "one storage type for lhs and rhs")
        fits = result.axis is None or right.axis is not None
        op.need(fits, "a result that is quantized per tensor, as rhs is")


def quantized_dimension(value: Value) -> int | None:
    found = quantization(value.type)
    return found.axis if found else None
