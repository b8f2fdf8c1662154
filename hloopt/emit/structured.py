"""Building linalg ops, and the tensors around them."""

from collections.abc import Sequence
from itertools import pairwise

from hloopt.analysis.windows import reshape_groups
from hloopt.core import affine, types
from hloopt.core.affine import Expr, Map
from hloopt.core.nodes import Block, Region, Value
from hloopt.core.types import Shape, Type
from hloopt.dialects import linalg, tensor
from hloopt.emit.builder import Builder, Index
from hloopt.emit.term import Term

Access = tuple[Value, Sequence[Expr]]
"""An operand, and where each point of the loops finds its element."""


def empty(b: Builder, shape: Sequence[int], element: Type) -> Value:
    return b(tensor.Empty, (), to=types.tensor(shape, element))


def filled(b: Builder, destination: Value, value: Value) -> Value:
    return b.add(linalg.Fill.of(value, destination)).result


def generic(
    b: Builder,
    sizes: Sequence[int],
    reductions: Sequence[int],
    inputs: Sequence[Access],
    outputs: Sequence[Access],
    body: Block,
) -> linalg.Generic:
    """A linalg.generic on tensors, whose `body` has an argument for each input and output.

    linalg takes a loop's size from an operand that the loop alone indexes. Where there is
    none, an empty tensor stands in, as the window of a pooling op does.
    """
    indexed = {expr.dim for _, exprs in (*inputs, *outputs) for expr in exprs}
    unsized = [loop for loop in range(len(sizes)) if loop not in indexed]
    if unsized:
        known, count = body.args, len(inputs)
        body.set_args([*known[:count], *(body.add_arg(types.i8) for _ in unsized), *known[count:]])
        sizers = [(empty(b, [sizes[loop]], types.i8), [affine.dim(loop)]) for loop in unsized]
        inputs = [*inputs, *sizers]
    op = linalg.Generic.build(
        [value for value, _ in inputs],
        [value for value, _ in outputs],
        regions=[Region(body)],
        types=[value.type for value, _ in outputs],
        indexing_maps=[Map(len(sizes), tuple(exprs)) for _, exprs in (*inputs, *outputs)],
        iterator_types=["reduction" if i in reductions else "parallel" for i in range(len(sizes))],
    )
    return b.add(op)


def reindexed(
    b: Builder,
    op: linalg.Structured,
    kept: Sequence[Value],
    loops: Sequence[Expr],
    symbols: Sequence[Value] = (),
) -> Block:
    """A copy of an op's body with the arguments `kept`, and each loop an expression of new ones."""
    with b.inside(Block(value.type for value in kept)) as body:
        mapping: dict[Value, Value] = dict(zip(kept, body.args))
        for inner in op.block:
            if isinstance(inner, linalg.Index):
                used = loops[inner.dim].dims()
                own = [
                    b(linalg.Index, dim=i) if i in used else 0
                    for i in range(max(used, default=0) + 1)
                ]
                mapping[inner.result] = b.index(b.evaluate(loops[inner.dim], own, symbols))
            else:
                body.append(inner.copy(mapping))
    return body


def copied(b: Builder, sizes: Sequence[int], source: Access, destination: Access) -> Value:
    """`destination` with the elements of `source`, widened if need be."""
    element = destination[0].element
    with b.inside(Block([source[0].element, element])) as body:
        b.add(linalg.Yield.build([Term(b, body.args[0]).to(element).value]))
    return generic(b, sizes, (), [source], [destination], body).result


def sliced(b: Builder, source: Value, offsets: Sequence[Index], sizes: Sequence[Index]) -> Value:
    if tuple(sizes) == source.shape and all(offset == 0 for offset in offsets):
        return source
    return b.add(tensor.ExtractSlice.of(source, offsets, sizes)).result


def cropped(b: Builder, source: Value, index: Sequence[Expr], sizes: Sequence[int]) -> Access:
    """The smallest slice that holds what loops of these sizes read, and the index into it."""
    bounds = [expr.bounds(sizes) for expr in index]
    part = sliced(b, source, [low for low, _ in bounds], [high - low + 1 for low, high in bounds])
    return part, [expr - low for expr, (low, _) in zip(index, bounds)]


def reshaped(b: Builder, source: Value, shape: Shape) -> Value:
    """The same elements in another shape, as a collapse and an expansion."""
    if source.shape == shape:
        return source
    runs = reshape_groups(source.shape, shape)
    if len(runs) < source.rank:
        groups = _groups([run[0][0] for run in runs], source.rank)
        source = b.add(tensor.CollapseShape.of(source, groups)).result
    if len(runs) < len(shape):
        groups = _groups([run[1][0] for run in runs], len(shape))
        source = b.add(tensor.ExpandShape.of(source, groups, shape)).result
    return source


def _groups(starts: list[int], rank: int) -> tuple[tuple[int, ...], ...]:
    edges = [0, *starts[1:], rank]
    return tuple(tuple(range(a, b)) for a, b in pairwise(edges)) if starts else ()


def generalize(op: linalg.Structured) -> linalg.Generic:
    """Put the equivalent linalg.generic in an op's place."""
    assert op.parent is not None
    maps, iterators = op.indexing_maps, op.iterator_types
    (body,) = op.body.take_blocks()
    generic = linalg.Generic.of(op.inputs, op.outputs, maps, iterators, body).placed_like(op)
    for name, attribute in op.attributes.items():
        generic.set_attribute(name, attribute)
    op.parent.insert(generic, op)
    op.replace(generic.results)
    return generic
