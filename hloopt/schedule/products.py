"""Turning some loops of a contraction into scf loops, around a matrix product of slices."""

from collections.abc import Sequence
from typing import Any

from hloopt.analysis.combiners import accumulator
from hloopt.analysis.strides import is_regular
from hloopt.core.affine import Map
from hloopt.core.nodes import Value
from hloopt.dialects import linalg, scf, tensor
from hloopt.dialects.linalg.contractions import Contraction
from hloopt.emit import Builder, Index
from hloopt.emit.temporaries import converted_into, temporary_like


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


def peel(op: linalg.Structured, parallel: Sequence[int], summed: int | None = None) -> None:
    """Every index must depend on at most one of the loops that stay."""
    b, sizes = Builder.before(op), op.loop_sizes()
    forall = b.add(scf.Forall.of([sizes[loop] for loop in parallel], op.outputs))
    fixed: dict[int, Index] = dict(zip(parallel, forall.counters))

    def window(index: Map) -> tuple[list[Index], list[int], list[int], list[int | None]]:
        kept = [next((loop for loop in e.dims() if loop not in fixed), None) for e in index.results]
        start = [fixed.get(loop, 0) for loop in range(len(sizes))]
        return (
            [b.evaluate(expr, start) for expr in index.results],
            [1 if loop is None else sizes[loop] for loop in kept],
            [
                1 if loop is None else expr.coefficient(loop)
                for expr, loop in zip(index.results, kept)
            ],
            kept,
        )

    def part(value: Value, index: Map) -> tuple[Value, list[int]]:
        offsets, shape, strides, kept = window(index)
        drop = [dim for dim, loop in enumerate(kept) if loop is None]
        taken = b.add(tensor.ExtractSlice.of(value, offsets, shape, strides, drop=drop)).result
        return taken, [loop for loop in kept if loop is not None]

    (whole,), written = forall.shared_outputs, op.indexing_maps[-1]
    with b.inside(forall.block, forall.block.last):
        total, loops = part(whole, written)
        narrow, element = total, total.element if summed is None else accumulator(total.element)
        if element is not total.element:  # The steps share one rounding.
            total = converted_into(b, total, temporary_like(b, total, element))
        with b.loop(0, 1 if summed is None else sizes[summed], carried=[total]) as step:
            fixed.update({} if summed is None else {summed: step.index})
            factors = [*map(part, op.inputs, op.indexing_maps)]
            cast = getattr(op, "cast", "cast_signed")
            step.carried = [product(b, [*factors, (step.carried[0], loops)], cast)]
        done = step.carried[0] if total is narrow else converted_into(b, step.carried[0], narrow)
        insert = tensor.ParallelInsertSlice.of(done, whole, *window(written)[:3])
        forall.block.last.block.append(insert.placed_like(op))
    op.replace(forall.results)
