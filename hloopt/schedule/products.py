"""Contractions as named matrix products, with loops around them where they need those."""

from collections.abc import Sequence
from typing import Any

from hloopt.analysis.strides import is_regular
from hloopt.core.affine import Map
from hloopt.core.nodes import Value
from hloopt.core.types import Shape
from hloopt.dialects import linalg, tensor
from hloopt.dialects.linalg.contractions import Contraction
from hloopt.emit import Builder
from hloopt.schedule.short_sums import widen_sums
from hloopt.schedule.tiling.loops import Cut, tile_ops


def is_plain_product(op: linalg.Structured) -> bool:
    """Whether a named op multiplies two tensors of static shape, by its usual body."""
    return (
        len(op.args) == 3
        and bool(op.results)
        and all(map(is_regular, op.args))
        and op.fits_syntax()
    )


def product(
    b: Builder, operands: Sequence[tuple[Value, Sequence[int]]], cast: str = "cast_signed"
) -> Value:
    """The best-known named op for two factors and a sum, each with a loop for each dimension."""
    values, indices = zip(*operands)
    for kind in (linalg.Matmul, linalg.BatchReduceMatmul):
        for order in ((0, 1, 2), (1, 0, 2)):
            op: Contraction = kind.raw((), ())
            usual = [[expr.dim for expr in one.results] for one in op.indexing_maps]
            if _numbered(usual) == _numbered([indices[side] for side in order]):
                return b.add(kind.of(*(values[side] for side in order), cast=cast)).result
    numbered = _numbered(indices)
    maps = [Map.picking(1 + max(map(max, numbered)), loops) for loops in numbered]
    return b.add(linalg.Contract.of(*values, indexing_maps=maps, cast=cast)).result


def _numbered(indices: Sequence[Sequence[Any]]) -> list[list[int]]:
    """With the loops numbered as they first appear, from the result on."""
    order = list(dict.fromkeys(loop for loops in (indices[-1], *indices) for loop in loops))
    return [[order.index(loop) for loop in loops] for loops in indices]


def tile_into_products(
    op: linalg.Structured, parallel: Sequence[int], summed: int | None = None
) -> None:
    """Make scf loops of these loops. Every index must depend on at most one of those that stay."""
    b, cast = Builder.before(op), getattr(op, "cast", "cast_signed")
    cuts = [Cut({op: loop}, [1], parallel=True, drop=True) for loop in parallel]
    ((op,),) = tile_ops(b, [op], cuts)
    if summed is not None:
        op = widen_sums(op) or op  # The steps share one rounding.
        summed -= sum(loop < summed for loop in parallel)
        ((op,),) = tile_ops(b, [op], [Cut({op: summed}, [1], drop=True)])
    b.move_before(op)
    operands = [_strided(b, *pair, op.loop_sizes()) for pair in zip(op.args, op.indexing_maps)]
    op.replace([product(b, operands, cast)])


def _strided(b: Builder, value: Value, index: Map, sizes: Shape) -> tuple[Value, list[int]]:
    """A slice that has one element for each iteration, and the loop along each dimension."""
    loops = [min(expr.dims()) for expr in index.results]
    strides = [expr.coefficient(loop) for expr, loop in zip(index.results, loops)]
    if (shape := tuple(sizes[loop] for loop in loops)) != value.shape:
        value = b.add(tensor.ExtractSlice.of(value, [0] * value.rank, shape, strides)).result
    return value, loops
