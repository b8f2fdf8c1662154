# /// pass
# summary = "Share each large linalg.copy between threads."
# stage = "memref"
# accepts = "buffer"
# acts-on = ["linalg.copy"]
# ///
"""The bufferizer adds its copies after tiling, such as the one that ends each turn of a loop."""

from math import prod

from hloopt.analysis.aliases import base_of
from hloopt.analysis.loops import is_inside
from hloopt.analysis.strides import is_regular
from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import linalg, memref, scf
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.targets.target import target_of

_TASK = 64 << 10
"""The bytes that pay for handing a part to another thread."""
_MOST_TASKS = 4
"""For each core."""


def run(module: Module) -> bool:
    changed = False
    for op in filter(_is_alone, module.find(linalg.Copy)):
        shape = op.args[-1].shape
        size = prod(shape) * types.byte_width(op.args[-1].type)
        wanted = range(2, min(size // _TASK, _MOST_TASKS * target_of(module).cores) + 1)
        cuts = [
            (dim, n) for dim, extent in enumerate(shape) for n in wanted[::-1] if extent % n == 0
        ]
        if cuts:
            _tile(op, *cuts[0])
            changed = True
    return changed


def _is_alone(op: linalg.Copy) -> bool:
    """Whether it copies between two buffers while no other thread is at work."""
    alone = not is_inside(op, scf.Forall, scf.Parallel)
    plain = all(types.is_memref(value.type) and is_regular(value) for value in op.args)
    return alone and plain and base_of(op.args[0]) is not base_of(op.args[1])


def _tile(op: linalg.Copy, dim: int, count: int) -> None:
    b, sizes = Builder.before(op), list(op.args[-1].shape)
    sizes[dim] //= count
    loop = b.add(scf.Forall.of([count], []))
    with b.inside(loop.block, loop.block.last):
        start = b.offset([(loop.counters[0], sizes[dim])])
        offsets = [start if at == dim else 0 for at in range(len(sizes))]
        parts: list[Value] = [b.add(memref.Subview.of(x, offsets, sizes)).result for x in op.args]
        op.set_args(parts)
        loop.block.insert(op, loop.block.last)
