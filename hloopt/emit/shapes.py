"""Building on tensors and memrefs whose sizes may be known only when the program runs."""

from collections.abc import Callable, Sequence

from hloopt.core import types
from hloopt.core.affine import Map
from hloopt.core.nodes import Value
from hloopt.core.types import DYNAMIC, Type
from hloopt.dialects import cf, linalg, memref, tensor
from hloopt.emit.builder import Builder, Index
from hloopt.emit.term import Term


def dim_size(b: Builder, value: Value, dim: int) -> Index:
    if value.shape[dim] != DYNAMIC:
        return value.shape[dim]
    return b(tensor.Dim if types.is_tensor(value.type) else memref.Dim, value, b.index(dim))


def dim_sizes(b: Builder, value: Value) -> list[Index]:
    return [dim_size(b, value, dim) for dim in range(value.rank)]


def checked_loop_sizes(
    b: Builder, op: linalg.Structured, shapes: Sequence[Value] = ()
) -> list[Index]:
    """The trips of each loop. The program stops if the operands disagree about one.

    `shapes` stand in for the operands."""
    sizes: list[Index] = list(op.loop_sizes())
    for value, function in zip(shapes or op.args, op.indexing_maps):
        for dim, expr in enumerate(function.results):
            if expr.dim is not None and value.shape[dim] == DYNAMIC:
                size = dim_size(b, value, dim)
                if sizes[expr.dim] == DYNAMIC:
                    sizes[expr.dim] = size
                else:
                    agrees = Term(b, b.index(size)).eq(sizes[expr.dim]).value
                    b.add(
                        cf.Assert.build(agrees, msg=f"the sizes of {op.name}'s operands disagree")
                    )
    return sizes


def blank(b: Builder, sizes: Sequence[Index], element: Type) -> Value:
    return b.add(tensor.Empty.of(sizes, element)).result


def cast(b: Builder, value: Value, type_: Type) -> Value:
    """The same tensor or memref, in a type that knows more or less about it."""
    if value.type is type_:
        return value
    return b(tensor.Cast if types.is_tensor(type_) else memref.Cast, value, to=type_)


def computed(
    b: Builder,
    rank: int,
    inputs: Sequence[tuple[Value, Sequence[int]]],
    output: tuple[Value, Sequence[int]],
    body: Callable[..., Term],
) -> Value:
    """A linalg.generic whose operands are each indexed by some of its loops.

    `body` gets a term for each operand. Returns the result, or the output if that is a memref.
    """
    maps = [Map.picking(rank, loops) for _, loops in (*inputs, output)]
    kinds = ["parallel" if loop in output[1] else "reduction" for loop in range(rank)]
    op = b.add(linalg.Generic.of([value for value, _ in inputs], output[:1], maps, kinds))
    with b.inside(op.block):
        b.add(linalg.Yield.build([body(*(Term(b, scalar) for scalar in op.block.args)).value]))
    return op.result if op.results else output[0]


def generated(b: Builder, output: Value, element: Callable[[list[Value]], Value]) -> Value:
    """Every element of `output`, from its indices."""
    loops = range(output.rank)

    def body(old: Term) -> Term:
        return old.like(element([b(linalg.Index, dim=loop) for loop in loops]))

    return computed(b, output.rank, (), (output, loops), body)
