"""The algebra that tensors and memrefs share."""

from collections.abc import Sequence

from xdsl.ir import Attribute

from hloopt.core import attributes, types
from hloopt.core.attributes import Dense
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import arith
from hloopt.dialects.common.elementwise import category_of
from hloopt.dialects.common.shaped import Collapse, Expand, Groups, Reassociation, Size, Slice
from hloopt.rewrite import Builder, constant_of, splat_of
from hloopt.rules._scalars import has_constants, number, unsigned


def known(items: Sequence[Size]) -> list[Size]:
    """The list with numbers in place of constants."""
    numbers = [arith.constant_of(item) if isinstance(item, Value) else item for item in items]
    return [item if n in (None, DYNAMIC) else n for item, n in zip(items, numbers)]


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


def is_whole(op: Slice) -> bool:
    """Whether the types and the static lists show that a window is all there is."""
    same = op.whole.type is op.part.type and types.is_static(op.whole.type)
    return same and set(op.static_offsets) <= {0} and set(op.static_strides) <= {1}


def undoes(outer: Reassociation, inner: Reassociation) -> bool:
    """Whether two reshapes give back the first one's source."""
    shape = outer.result.shape
    if outer.result.type is not inner.src.type:
        return False
    if shape.count(DYNAMIC) <= 1:
        return True
    return (
        isinstance(inner, Expand)
        and isinstance(outer, Collapse)
        and inner.reassociation == outer.reassociation
    )


def nest(coarse: Groups, fine: Groups) -> Groups:
    """The groups of two collapses, or of two expansions, as one."""
    return [[dim for middle in group for dim in fine[middle]] for group in coarse]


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
    if isinstance(held, Dense):
        raw = held.raw
    else:
        bits = held.bits if isinstance(held, attributes.Float) else splat_of(x)
        raw = unsigned(bits, target).to_bytes(types.byte_width(target), "little")
    return b.make(arith.Constant, value=attributes.dense_from_bytes(raw, target))
