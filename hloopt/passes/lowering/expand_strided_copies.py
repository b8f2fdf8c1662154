# /// pass
# summary = "Turn each memref.copy that has gaps into loops over its contiguous runs."
# stage = "lowering"
# accepts = "buffer"
# acts-on = ["memref.copy"]
# ///

from collections.abc import Sequence

from hloopt.analysis.strides import contiguous_rank
from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import memref
from hloopt.dialects.builtin import Module
from hloopt.emit import Index
from hloopt.emit.expander import Expander


def run(module: Module) -> bool:
    return Expander(module, {memref.Copy: _copy}).run()


def _copy(e: Expander, op: memref.Copy) -> Sequence[Value] | None:
    b, source, target = e.b, op.source, op.target
    if not (types.is_ranked(source.type) and types.is_ranked(target.type)):
        return None
    run_rank = min(contiguous_rank(source.type), contiguous_rank(target.type))
    if not (outer := source.rank - run_rank):
        return None
    sizes: list[Index] = [
        b(memref.Dim, source, b.constant(dim)) if size == types.DYNAMIC else size
        for dim, size in enumerate(source.shape)
    ]
    if types.DYNAMIC in (*source.shape[outer + 1 :], *target.shape[outer + 1 :]):
        outer = source.rank - 1  # A view's strides would no longer show that the rest is dense.
    with b.loops(sizes[:outer]) as nest:
        if run_rank:
            window = [*nest.indices, *[0] * len(sizes[outer:])], [*[1] * outer, *sizes[outer:]]
            views = [b.add(memref.Subview.of(side, *window)).result for side in (source, target)]
            b.add(memref.Copy.build(*views))
        else:
            at = [*map(b.index, nest.indices)]
            b.add(memref.Store.build(b(memref.Load, source, at), target, at))
    return []
