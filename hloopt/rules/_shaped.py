"""The algebra that tensors and memrefs share."""

from collections.abc import Sequence

from xdsl.ir import Attribute

from hloopt.core import attributes, types
from hloopt.core.attributes import Dense
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC, Shape
from hloopt.dialects import arith
from hloopt.dialects.common.elementwise import category_of
from hloopt.dialects.common.shaped import Dimension, Expand, Size, Slice
from hloopt.rewrite import Builder, constant_of, splat_of
from hloopt.rules._scalars import has_constants, number, unsigned


def known(items: Sequence[Size]) -> list[Size]:
    """The list with numbers in place of constants."""
    numbers = [arith.constant_of(item) if isinstance(item, Value) else item for item in items]
    return [item if n in (None, DYNAMIC) else n for item, n in zip(items, numbers)]


def known_sizes(items: Sequence[Size], shape: Shape | None = None) -> list[Size]:
    """Likewise, but for negative constants, and also with the numbers that a shape has."""
    sizes = [item if isinstance(n, int) and n < 0 else n for item, n in zip(items, known(items))]
    given = zip(sizes, shape or [DYNAMIC] * len(sizes))
    return [n if isinstance(size, Value) and n != DYNAMIC else size for size, n in given]


def known_size(b: Builder, value: Value, dim: int) -> Value | None:
    """One size of a tensor or memref, from its type or from the op that made it."""
    if not types.is_ranked(value.type) or not 0 <= dim < value.rank:
        return None
    size: Size = value.shape[dim]
    if size == DYNAMIC and (sizes := _sizes_given(value.op)):
        size = sizes[dim]
    if isinstance(size, Value):
        return size
    return None if size == DYNAMIC else number(b, size)


def _sizes_given(op: Op | None) -> Sequence[Size]:
    if isinstance(op, Slice):
        dropped = op.dropped_dims
        kept = [size for dim, size in enumerate(op.mixed_sizes) if dim not in dropped]
        return kept if op.part.op is op else ()
    return op.mixed_output_shape if isinstance(op, Expand) else getattr(op, "mixed_sizes", ())


def is_size_of(size: Size, value: Value, dim: int) -> bool:
    """Whether it is known to be the size of that dimension."""
    if not isinstance(size, Value):
        return size == value.shape[dim]
    if isinstance(op := size.op, Dimension) and op.source is value:
        return bool(arith.constant_of(op.dimension) == dim)
    sizes = _sizes_given(value.op)
    return bool(sizes) and sizes[dim] is size


def may_be_whole(op: Slice) -> bool:
    """Whether the types and the static lists allow that a window is all there is."""
    same = op.whole.shape == op.part.shape
    return same and set(op.static_offsets) <= {0} and set(op.static_strides) <= {1}


def is_whole(op: Slice) -> bool:
    sizes = enumerate(op.mixed_sizes)
    return may_be_whole(op) and all(is_size_of(size, op.whole, dim) for dim, size in sizes)


def has_static_window(op: Slice) -> bool:
    return len(op.args) == op.fixed_prefix


def nested_window(inner: Slice, outer: Slice) -> tuple[list[int], list[int], list[int], list[int]]:
    """The offsets, sizes, strides and dropped dimensions of a static window on another."""
    offsets, sizes = list(inner.static_offsets), list(inner.static_sizes)
    strides, dropped = list(inner.static_strides), list(inner.dropped_dims)
    for at, dim in enumerate(types.without(range(len(sizes)), dropped)):
        offsets[dim] += outer.static_offsets[at] * strides[dim]
        strides[dim] *= outer.static_strides[at]
        sizes[dim] = outer.static_sizes[at]
        dropped += [dim] * (at in outer.dropped_dims)
    return offsets, sizes, strides, sorted(dropped)


def element_of(b: Builder, held: Attribute | None, flat: int) -> Value | None:
    """Draft one element of a dense constant, bit for bit, if arith has scalars of its type."""
    if not isinstance(held, Dense) or not held.raw or not category_of(held.type):
        return None
    element, width = types.element_of(held.type), types.byte_width(held.type)
    start = 0 if held.is_splat else flat * width
    bits = int.from_bytes(held.raw[start : start + width], "little")
    make = attributes.float_from_bits if types.is_float(element) else attributes.integer
    return b.make(arith.Constant, value=make(bits, element))


def repeated(b: Builder, x: Value) -> Value | None:
    """Draft a constant of the root's type from another's elements, or its one to repeat."""
    held, target = constant_of(x), b.root.result.type
    if x.element is not b.root.result.element or not has_constants(target):
        return None
    if target is x.element:
        return element_of(b, held, 0)
    raw = held.raw if isinstance(held, Dense) else bytes_of(x, 0)
    return b.make(arith.Constant, value=attributes.dense_from_bytes(raw, target))


def bytes_of(x: Value, flat: int) -> bytes:
    """One element of a constant, as a dense constant stores it. Empty if it is not known."""
    held, width = constant_of(x), types.byte_width(x.type)
    if isinstance(held, Dense):
        return held.raw if held.is_splat else held.raw[flat * width : (flat + 1) * width]
    bits = held.bits if isinstance(held, attributes.Float) else splat_of(x)
    return b"" if bits is None else unsigned(bits, x.type).to_bytes(width, "little")
