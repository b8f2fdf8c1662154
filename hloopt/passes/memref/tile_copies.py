# /// pass
# summary = "Share each large linalg.copy between threads."
# stage = "memref"
# accepts = "buffer"
# acts-on = ["linalg.copy"]
# ///
"""The bufferizer adds its copies after tiling, such as the one that ends the body of a loop."""

from math import prod

from hloopt.analysis.aliases import base_of
from hloopt.analysis.loops import is_inside
from hloopt.analysis.strides import is_regular
from hloopt.core import types
from hloopt.dialects import linalg, scf
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.schedule.budgets import TASK_BYTES, budgets_of
from hloopt.schedule.tiling.loops import Cut, tile_ops
from hloopt.targets.target import target_of


def run(module: Module) -> bool:
    changed = False
    for op in filter(_is_alone, module.find(linalg.Copy)):
        size = prod(op.loop_sizes()) * types.byte_width(op.args[-1].type)
        if size < 2 * TASK_BYTES:
            continue
        tasks = min(size // TASK_BYTES, budgets_of(target_of(module)).enough_tasks)
        # The outermost loop, so that each task copies one stretch of memory.
        loop, extent = next(pair for pair in enumerate(op.loop_sizes()) if pair[1] > 1)
        tasks = next((n for n in range(tasks, 1, -1) if extent % n == 0), tasks)
        tile_ops(Builder.before(op), [op], [Cut({op: loop}, [extent // tasks], parallel=True)])
        changed = True
    return changed


def _is_alone(op: linalg.Copy) -> bool:
    """Whether it copies between two buffers while no other thread is at work."""
    alone = not is_inside(op, scf.Forall, scf.Parallel)
    plain = all(types.is_memref(value.type) and is_regular(value) for value in op.args)
    return alone and plain and base_of(op.args[0]) is not base_of(op.args[1])
