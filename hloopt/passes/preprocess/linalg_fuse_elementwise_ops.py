# /// pass
# summary = "Fold transposes, broadcasts and elementwise linalg ops into the op that reads them."
# stage = "preprocess"
# acts-on = ["linalg."]
# options.max-buffers = { default = 64, help = "As for --fuse-producers." }
# ///
"""Front ends write one op for each step, and a transpose before each matmul. No arithmetic is
ever repeated: only a plain copy goes into several readers, or into one that reads it many times.
"""

from hloopt.core.affine import Map
from hloopt.core.nodes import Block, Value
from hloopt.dialects import linalg
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder

_LARGEST_BODY = 256
"""A long chain is cut, so that the time to fuse it stays linear."""


def run(module: Module, *, max_buffers: int) -> bool:
    changed = False
    for op in module.find(linalg.Structured):
        if not op.results or isinstance(op, linalg.Convolution):
            continue  # Later passes know convolutions by name.
        position = 0
        while position < len(op.inputs):
            if fused := _fused(op, position, max_buffers):
                op, changed = fused, True
            else:
                position += 1
    return changed


def _is_permutation(index: Map) -> bool:
    return sorted(-1 if expr.dim is None else expr.dim for expr in index.results) == [
        *range(index.dims)
    ]


def _producer(op: linalg.Structured, position: int) -> linalg.Structured | None:
    value, index = op.args[position], op.indexing_maps[position]
    made = value.op
    if not isinstance(made, linalg.Structured) or isinstance(made, linalg.Fill):
        return None
    if len(made.results) != 1 or made.parent is not op.parent or made.block.args[-1].used:
        return None
    *body, _ = made.block
    if not _is_permutation(made.indexing_maps[-1]) or len(body) > _LARGEST_BODY:
        return None
    if any(one.effects or one.regions or isinstance(one, linalg.Index) for one in body):
        return None
    return made if not body or (value.only_user and _is_permutation(index)) else None


def _fused(op: linalg.Structured, position: int, max_buffers: int) -> linalg.Generic | None:
    if (made := _producer(op, position)) is None:
        return None
    buffers = {*op.args, *made.inputs} - {made.result}
    if len(buffers) > max(max_buffers, len({*op.args})):
        return None
    *read, written = made.indexing_maps
    index, maps = op.indexing_maps[position], list(op.indexing_maps)
    loops = dict(zip((expr.dim for expr in written.results), index.results))
    inner = [loops[loop] for loop in range(written.dims)]
    maps[position : position + 1] = [
        Map(index.dims, tuple(expr.substitute(inner) for expr in one.results)) for one in read
    ]
    if {*range(index.dims)} - {expr.dim for one in maps for expr in one.results}:
        return None  # Only this operand gave some loop its size.
    before, after = op.block.args[:position], op.block.args[position + 1 :]
    kept = [*before, *made.block.args[:-1], *after]
    block = Block(scalar.type for scalar in kept)
    scalars: dict[Value, Value] = dict(zip(kept, block.args))
    *body, last = made.block
    for one in body:
        block.append(one.copy(scalars))
    scalars[op.block.args[position]] = scalars.get(last.args[0], last.args[0])
    for one in op.block:
        block.append(one.copy(scalars))
    inputs = [*op.inputs[:position], *made.inputs, *op.inputs[position + 1 :]]
    new = Builder.before(op).add(
        linalg.Generic.of(inputs, op.outputs, maps, op.iterator_types, block)
    )
    op.replace(new.results)
    if not made.result.used:
        made.remove()
    return new
