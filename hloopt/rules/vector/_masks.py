"""A mask as the bounds of the box of lanes that are on."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import arith, vector
from hloopt.dialects.common.shaped import Size
from hloopt.rewrite import Builder, splat_of

MASKS = (vector.CreateMask, vector.ConstantMask)
_ALL = 2**63 - 1
"""The bound of a scalable dimension that is wholly on."""


def _bound(value: Value, size: int) -> Size:
    if (number := splat_of(value)) is not None:
        return max(0, int(number) if size == DYNAMIC else min(int(number), size))
    if size == DYNAMIC and (scaled := value.made_by(arith.MulI)):
        for scale, factor in (scaled.args, scaled.args[::-1]):
            is_scale = isinstance(scale.op, vector.VScale)
            if is_scale and types.least_sizes([size])[0] <= (splat_of(factor) or 0) < 2**32:
                return _ALL
    return value


def bounds_of(mask: Op) -> list[Size]:
    shape = mask.result.shape or (1,)
    if isinstance(mask, vector.ConstantMask):
        sizes = zip(mask.mask_dim_sizes, shape, types.least_sizes(shape))
        return [_ALL if n == DYNAMIC and at == least else at for at, n, least in sizes]
    return [_bound(value, size) for value, size in zip(mask.args, shape)]


def constant_mask_of(b: Builder, bounds: Sequence[Size]) -> Value | None:
    """Draft a mask of the root's type that has no operands, if there is one."""
    shape, type_ = b.root.result.shape, b.root.result.type
    numbers = [bound for bound in bounds if isinstance(bound, int)]
    if min(numbers, default=1) <= 0:
        return b.draft(arith.Constant.of(False, type_)).result
    if len(numbers) < len(bounds) or any(n == DYNAMIC and x < _ALL for x, n in zip(numbers, shape)):
        return None
    whole = types.least_sizes(shape)
    sizes = tuple(map(min, numbers, whole))
    if sizes == whole:
        return b.draft(arith.Constant.of(True, type_)).result
    return b.make(vector.ConstantMask, types=[type_], mask_dim_sizes=sizes)


def mask_of(b: Builder, bounds: Sequence[Size]) -> Value:
    """Draft a mask of the root's type."""
    if constant := constant_mask_of(b, bounds):
        return constant
    values = [
        b.draft(arith.Constant.of(x, types.index)).result if isinstance(x, int) else x
        for x in bounds
    ]
    return b.make(vector.CreateMask, values, types=[b.root.result.type])
