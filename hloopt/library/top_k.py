"""The largest elements of each row: by repeated maxima if they are few, else by sorting."""

from math import isqrt, prod

from hloopt.core import types
from hloopt.dialects import chlo
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor, where
from hloopt.library.expansion_table import expands

_INDEX_BITS = 31
_BELOW_ALL = -(1 << 63)
_MAXIMA_PER_MERGE = 16
"""How many vectorised maxima of a row cost as much as one level of a merge sort."""


@expands(chlo.TopK)
def top_k(op: chlo.TopK, x: Tensor) -> list[Tensor]:
    """Floats are in total order, and of equal elements the first comes first."""
    length, bits = x.shape[-1], types.bit_width(x.element)
    packable = bits in (16, 32) or (x.kind != "f" and bits < 32)
    if not packable or not 0 < op.k <= _MAXIMA_PER_MERGE * length.bit_length():
        return [column.cut(-1, 0, op.k) for column in _sorted(x)]
    # A key for each element, all different: its order, then how far it is from the end.
    rows, signed = x.reshape(prod(x.shape[:-1]), length), types.integer(bits)
    order = _ordered(rows.view(signed)) if x.kind == "f" else rows
    keys = order.astype(types.i64) << _INDEX_BITS | (length - rows.positions(1)).astype(types.i64)
    best = _largest(_candidates(keys, op.k), op.k).reshape(*op.result.shape)
    order = xp.apply(hlo.ShiftRightArithmetic, best, _INDEX_BITS).astype(order.element)
    return [_ordered(order).view(x.element) if x.kind == "f" else order, _index(best, length)]


def _ordered(bits: Tensor) -> Tensor:
    """The bits of floats as integers in the same order, and back."""
    return where(bits < 0, bits ^ (1 << types.bit_width(bits.element) - 1) - 1, bits)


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


def _sorted(x: Tensor) -> list[Tensor]:
    order = "TOTALORDER" if x.kind == "f" else None

    def greater(a: Tensor, b: Tensor, *_: Tensor) -> list[Tensor]:
        return [xp.apply(hlo.Compare, a, b, comparison_direction="GT", compare_type=order)]

    inputs = [x, x.positions(-1)]
    comparator = xp.region(
        x.builder, [hlo.scalar(y.element) for y in inputs for _ in "ab"], greater
    )
    return xp.make_all(hlo.Sort, inputs, regions=[comparator], dimension=x.rank - 1, is_stable=True)
