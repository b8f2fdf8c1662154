"""Padding without a copy: an op writes inside a larger tensor, and then the border is filled."""

from collections.abc import Callable, Sequence

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import bufferization, tensor
from hloopt.emit import Builder
from hloopt.emit.structured import filled


def bordered(
    b: Builder,
    shape: Sequence[int],
    lows: Sequence[int],
    sizes: Sequence[int],
    fill: Value,
    compute: Callable[[Value], Value],
) -> Value:
    """A tensor of `fill`, but for a box at `lows`, which `compute` writes into its argument."""
    # Unlike an empty tensor, this stays one buffer for the slice and its insertion.
    whole = b(bufferization.AllocTensor, (), None, None, to=types.tensor(shape, fill.type))
    whole = _updated(b, whole, lows, sizes, [1] * len(shape), compute)
    for dim, (low, size) in enumerate(zip(lows, sizes)):
        high, strides = shape[dim] - low - size, [1] * len(shape)
        sides = [(0, low), (low + size, high)]
        if low == high == 1:
            sides, strides[dim] = [(0, 2)], size + 1
        for start, width in (side for side in sides if side[1]):
            offsets = [*lows[:dim], start, *[0] * (len(shape) - dim - 1)]
            extents = [*sizes[:dim], width, *shape[dim + 1 :]]
            whole = _updated(b, whole, offsets, extents, strides, lambda to: filled(b, to, fill))
    return whole


def _updated(
    b: Builder,
    whole: Value,
    offsets: Sequence[int],
    sizes: Sequence[int],
    strides: Sequence[int],
    compute: Callable[[Value], Value],
) -> Value:
    if tuple(sizes) == whole.shape:
        return compute(whole)
    part = compute(b.add(tensor.ExtractSlice.of(whole, offsets, sizes, strides)).result)
    return b.add(tensor.InsertSlice.of(part, whole, offsets, sizes, strides)).result
