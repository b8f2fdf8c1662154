"""Operands and results that a linalg.generic can do without."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import linalg
from hloopt.rewrite import Builder, Is, rule
from hloopt.rules._shaped_examples import MATRIX, from_matrix

_SAME = "affine_map<(i, j) -> (i, j)>"


def _is_static_map(op: linalg.Generic) -> bool:
    """A contraction needs both its factors, and dynamic sizes are checked against each other."""
    parallel = "reduction" not in op.iterator_types and op.library_call is None
    return parallel and all(types.is_static(value.type) for value in op.args)


def _needed(op: linalg.Generic) -> list[int]:
    """The positions of the operands that are read first, or written for someone to see."""
    count, scalars, seen = len(op.inputs), op.block.args, set()
    kept = []
    for at, key in enumerate(zip(op.args[:count], op.indexing_maps)):
        if scalars[at].used and key not in seen:
            kept.append(at)
            seen.add(key)
    for at in range(count, len(op.args)):
        if not op.results or op.results[at - count].used or scalars[at].used:
            kept.append(at)
    return kept


@rule(
    Is(linalg.Generic, when=_is_static_map, op="op"),
    guarded=False,  # It has fewer operands.
    example=from_matrix(
        MATRIX,
        f"%r = linalg.generic {{indexing_maps = [{_SAME}, {_SAME}, {_SAME}],"
        ' iterator_types = ["parallel", "parallel"]}'
        f" ins(%x, %x : {MATRIX}, {MATRIX}) outs(%x : {MATRIX}) {{",
        "^bb0(%a: f32, %b: f32, %old: f32):",
        "  %0 = arith.mulf %a, %b : f32",
        "  linalg.yield %0 : f32",
        f"}} -> {MATRIX}",
    ),
)
def needless_operands(b: Builder, op: linalg.Generic) -> Sequence[Value] | None:
    """Drop the unused and repeated inputs and the unused results of a parallel op."""
    kept = _needed(op)
    if len(kept) == len(op.args):
        return None
    count, block, maps = len(op.inputs), op.block, op.indexing_maps
    inputs, outputs = [at for at in kept if at < count], [at for at in kept if at >= count]
    sized = {expr.dim for at in kept for expr in maps[at].results}
    if not outputs or not sized >= set(range(len(op.iterator_types))):
        return None
    first = {(op.args[at], maps[at]): block.args[at] for at in inputs}
    for scalar, key in zip(block.args[:count], zip(op.args, maps)):
        scalar.replace_uses(first.get(key, scalar))
    block.set_args([block.args[at] for at in kept])
    block.last.set_args([block.last.args[at - count] for at in outputs])
    args = [[op.args[at] for at in group] for group in (inputs, outputs)]
    new = b.draft(
        op.build(
            *args,
            regions=op.take_regions(),
            indexing_maps=[maps[at] for at in kept],
            iterator_types=op.iterator_types,
            doc=op.doc,
        )
    )
    new.attributes = op.attributes
    results = dict(zip(outputs, new.results))
    return [results.get(at, old) for at, old in enumerate(op.results, count)]
