"""The first few of each row by repeated maxima. These are reductions, so a GPU can run them."""

from math import isqrt

from hloopt.core import types
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor, where

_INDEX_BITS = 31
_BELOW_ALL = -(1 << 63)


def first_by_maxima(rows: Tensor, k: int, descending: bool) -> Tensor:
    """The positions of the first `k` of rows of i32 or f32, in a stable sort."""
    length, order = rows.shape[1], ordered_bits(rows) if rows.kind == "f" else rows
    # A key for each element, all different: its order, then how far it is from the end.
    high = (order if descending else ~order).astype(types.i64) << _INDEX_BITS
    keys = high | (length - rows.positions(1)).astype(types.i64)
    return _index(_largest(_candidates(keys, k), k), length)


def ordered_bits(x: Tensor) -> Tensor:
    """Integers that are in the floats' total order."""
    bits = x.view(types.integer(width := types.bit_width(x.element)))
    return where(bits < 0, bits ^ (1 << width - 1) - 1, bits)


def _index(keys: Tensor, length: int) -> Tensor:
    return length - (keys & (1 << _INDEX_BITS) - 1).astype(types.i32)


def _largest(keys: Tensor, k: int) -> Tensor:
    def step(rank: Tensor, found: Tensor, last: Tensor) -> list[Tensor]:
        rest = where(keys < last.broadcast(keys.shape, [0]), keys, _BELOW_ALL)
        best = rest.reduce(hlo.Maximum, _BELOW_ALL, 1)
        return [found.with_layer(1, rank, best), best]

    rows = keys.shape[0]
    return xp.repeat(
        keys.builder, k, step, keys.like(0, (rows, k)), keys.like(~_BELOW_ALL, [rows])
    )[0]


def _candidates(keys: Tensor, k: int) -> Tensor:
    """Of a long row, the `k` chunks with the largest maxima, which hold its `k` largest keys."""
    rows, length = keys.shape
    width = isqrt(length // k)
    if width < 8 or rows == 0:
        return keys
    count = -(-length // width)
    chunks = keys.extended(1, count * width, _BELOW_ALL).reshape(rows, count, width)
    winners = _index(_largest(chunks.reduce(hlo.Maximum, _BELOW_ALL, 2), k), length) / width
    numbers = hlo.GatherDimensions((2,), (1,), (0,), (0,), (1,), 2)
    chosen = xp.make(
        hlo.Gather, chunks, winners, dimension_numbers=numbers, slice_sizes=(1, 1, width)
    )
    return chosen.reshape(rows, k * width)
