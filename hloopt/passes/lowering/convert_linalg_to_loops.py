# /// pass
# summary = "Rewrite linalg ops on buffers as plain scalar loops."
# stage = "lowering"
# accepts = "buffer"
# acts-on = ["linalg."]
# ///

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import linalg, memref
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.emit.shapes import checked_loop_sizes


def run(module: Module) -> bool:
    ops = module.find(linalg.Structured)
    for op in ops:
        _expand(op)
        op.remove()
    return bool(ops)


def _expand(op: linalg.Structured) -> None:
    b = Builder.before(op)
    operands = list(zip(op.args, op.indexing_maps))
    with b.loops(checked_loop_sizes(b, op)) as nest:
        places = [[b.index(b.evaluate(e, nest.indices)) for e in f.results] for _, f in operands]
        scalars: dict[Value, Value] = {
            scalar: b(memref.Load, value, place) if types.is_memref(value.type) else value
            for scalar, value, place in zip(op.block.args, op.args, places)
            if scalar.used
        }
        *body, last = op.block
        for inner in body:
            if isinstance(inner, linalg.Index):
                scalars[inner.result] = b.index(nest.indices[inner.dim])
            else:
                b.add(inner.copy(scalars))
        for value, buffer, place in zip(last.args, op.outputs, places[len(op.inputs) :]):
            b.add(memref.Store.build(scalars.get(value, value), buffer, place))
