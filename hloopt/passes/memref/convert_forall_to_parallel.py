# /// pass
# summary = "Rewrite scf.forall on buffers as scf.parallel."
# stage = "memref"
# accepts = "buffer"
# acts-on = ["scf.forall"]
# ///

from hloopt.core.nodes import Region
from hloopt.dialects import scf
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder


def run(module: Module) -> bool:
    loops = module.find(scf.Forall)
    for loop in loops:
        b, body = Builder.before(loop), loop.block
        bounds = loop.mixed_lower_bound, loop.mixed_upper_bound, loop.mixed_step
        body.last.remove()
        if bounds == ((0,), (1,), (1,)):
            body.args[0].replace_uses(b.index(0))
            for op in body:
                b.add(op)
        else:
            body.append(scf.Reduce.build(()))
            operands = [[b.index(bound) for bound in group] for group in bounds]
            b.add(scf.Parallel.build(*operands, (), regions=[Region(*loop.body.take_blocks())]))
        loop.remove()
    return bool(loops)
