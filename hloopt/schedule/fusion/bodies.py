"""One linalg op's body, computed inside the op that reads its result."""

from hloopt.core.affine import Map
from hloopt.core.nodes import Block, Value
from hloopt.dialects import linalg
from hloopt.emit import Builder


def is_permutation(index: Map) -> bool:
    loops = sorted(-1 if expr.dim is None else expr.dim for expr in index.results)
    return loops == [*range(index.dims)]


def is_inlinable(op: linalg.Structured) -> bool:
    """Whether each element of its one result follows from an element of each input alone."""
    if len(op.results) != 1 or op.block.args[-1].used:
        return False
    written = op.indexing_maps[-1]
    moving = [
        expr for expr, size in zip(written.results, op.result.shape) if expr.terms or size != 1
    ]
    if not is_permutation(Map(written.dims, tuple(moving))):
        return False
    *body, _ = op.block
    return not any(one.effects or one.regions or isinstance(one, linalg.Index) for one in body)


def inline_producer(
    op: linalg.Structured, position: int, made: linalg.Structured
) -> linalg.Generic | None:
    """Replace `op` by one that reads the inputs of `made`, which makes its input at `position`."""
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
