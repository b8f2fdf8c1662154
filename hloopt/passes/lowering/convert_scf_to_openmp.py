# /// pass
# summary = "Share the iterations of each outermost scf.parallel among threads."
# stage = "lowering"
# accepts = "buffer"
# acts-on = ["scf.parallel"]
# ///

from hloopt.core.nodes import Op
from hloopt.dialects import omp, scf
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    # A loop with a reduction stays serial, so that its result does not depend on the threads.
    loops = [loop for loop in module.find(scf.Parallel) if not loop.results]
    changed = False
    for loop in loops:
        if not _in_team(loop):
            _share(loop)
            changed = True
    return changed


def _in_team(op: Op | None) -> bool:
    while op is not None and not isinstance(op, omp.Parallel):
        op = op.enclosing
    return op is not None


def _share(loop: scf.Parallel) -> None:
    assert loop.parent is not None
    loop.block.last.remove()
    loop.block.append(omp.Yield.build())
    team = omp.shared_loop(loop.lower_bound, loop.upper_bound, loop.step, *loop.take_regions())
    loop.parent.insert(team.placed_like(loop), loop)
    loop.remove()
