"""Tensors that hold one value everywhere."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.attributes import Dense
from hloopt.core.nodes import Op, Value
from hloopt.dialects import arith, linalg, tensor
from hloopt.rewrite import Builder, constant_of


def only_copies(op: Op) -> bool:
    """Whether a linalg op's body hands on its first input unchanged."""
    last = op.block.last
    return op.block.first is last and last.args == op.block.args[:1]


def filling(value: Value) -> Value | None:
    """The scalar that a linalg.fill wrote, if that made this tensor."""
    op = value.made_by(linalg.Fill)
    return op.inputs[0] if op and only_copies(op) and not op.inputs[0].rank else None


def border(op: tensor.Pad) -> Value | None:
    """The one scalar that a pad adds: a value from outside, or a constant."""
    (value,) = op.block.last.args
    return value if value.home is not op.block or constant_of(value) is not None else None


def are_same(one: Value | None, other: Value | None) -> bool:
    """Whether two scalars are known to have the same bits."""
    if one is None or other is None:
        return False
    return one is other or (constant_of(one) is not None and constant_of(one) is constant_of(other))


def filled(b: Builder, scalar: Value, dest: Value) -> Value:
    return b.draft(linalg.Fill.of(scalar, dest)).result


def filled_like_root(b: Builder, scalar: Value) -> Value | None:
    type_ = b.root.result.type
    if not types.is_static(type_):
        return None
    return filled(b, scalar, b.make(tensor.Empty, (), types=[type_]))


def element_bytes(value: Value) -> bytes | None:
    """Of a constant scalar, or of every element of a constant tensor."""
    held = constant_of(value)
    if isinstance(held, Dense):
        return held.raw if held.is_splat else None
    bits = getattr(held, "bits", None) if types.is_float(value.type) else arith.constant_of(value)
    if bits is None:
        return None
    masked: int = bits & (1 << types.bit_width(value.type)) - 1
    return masked.to_bytes(types.byte_width(value.type), "little")


def have_same_bytes(values: Sequence[Value]) -> bool:
    found = set(map(element_bytes, values))
    return len(found) == 1 and None not in found
