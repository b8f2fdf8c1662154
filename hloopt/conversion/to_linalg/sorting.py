"""A stable merge sort. Each input has two copies, and each round merges one into the other."""

from collections.abc import Callable, Sequence
from math import prod

from hloopt.conversion.to_linalg.encodings import encoding_of
from hloopt.conversion.to_linalg.nest_builder import NestBuilder, Tensors
from hloopt.core import affine
from hloopt.core.nodes import Value
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects import tensor
from hloopt.emit import Index, Term
from hloopt.emit.structured import copied, empty, reshaped, sliced


def lower_sort(tensors: Tensors, op: hlo.Sort) -> list[Value]:
    """Each row takes its own slice, so that `--parallelize-loops` can give it to a thread."""
    b, shape = tensors.b, op.result.shape
    dim = op.dimension % len(shape)
    length, sources = shape[dim], [tensors.tensor(value) for value in op.inputs]
    if length < 2 or not prod(shape):
        return sources
    rounds, own = (length - 1).bit_length(), (1, 2, length)
    rows, places = prod(shape) // length, [*range(dim), len(shape) - 1, *range(dim, len(shape) - 1)]
    moved = (*shape[:dim], *shape[dim + 1 :], length)
    loops = [affine.dim(i) for i in range(len(shape))]
    permuted = [loops[i] for i in places]

    def as_pairs(x: Value) -> Value:
        lines = copied(b, moved, (x, permuted), (empty(b, moved, x.element), loops))
        halves = reshaped(b, lines, (rows, 1, length)), empty(b, (rows, 2, length), x.element)
        return b.add(tensor.InsertSlice.of(*halves, [0, 0, 0], (rows, 1, length))).result

    def from_pairs(x: Value) -> Value:
        lines = reshaped(b, sliced(b, x, [0, rounds % 2, 0], (rows, 1, length)), moved)
        return copied(b, moved, (lines, loops), (empty(b, shape, x.element), permuted))

    def swaps(heads: Sequence[Sequence[Term]]) -> Term:
        formats = [encoding_of(value.element) for value in op.inputs]
        numbers = [form.from_storage(x) for form, both in zip(formats, heads) for x in both]
        return NestBuilder(tensors).call(op.comparator, numbers)[0]

    with b.loop(0, rows, carried=[*map(as_pairs, sources)]) as row:
        start = [row.index, 0, 0]
        parts = [b.add(tensor.ExtractSlice.of(x, start, own)).result for x in row.carried]
        with b.loop(0, rounds, carried=parts) as loop:
            loop.carried = merge_runs(length, swaps, loop.carried, Term(b, b.index(loop.index)))
        pairs = zip(loop.carried, row.carried)
        row.carried = [b.add(tensor.InsertSlice.of(*pair, start, own)).result for pair in pairs]
    return [*map(from_pairs, row.carried)]


def merge_runs(
    length: Index,
    swaps: Callable[[Sequence[Sequence[Term]]], Term],
    pairs: Sequence[Value],
    round_: Term,
) -> list[Value]:
    """Merge neighbouring sorted runs. Whatever the comparator says, each element is taken once.

    `swaps` gets the right and the left head of each input, and says whether the right goes first.
    """
    b = round_.builder
    last = length - 1 if isinstance(length, int) else round_.like(length) - 1
    run, half = round_.like(1) << round_, round_ & 1

    def at(copy: Term, position: Term) -> list[Value]:
        return [b.index(0), copy.value, position.value]

    with b.loop(0, length, carried=[b.index(0), b.index(0), *pairs]) as loop:
        slot, pairs = Term(b, b.index(loop.index)), loop.carried[2:]
        start = slot & -(run * 2)
        middle, end = (start + run).min(length), (start + run * 2).min(length)
        left = slot.eq(start).select(start, loop.carried[0])
        right = slot.eq(start).select(middle, loop.carried[1])
        places = [at(half, cursor.min(last)) for cursor in (right, left)]
        heads = [[Term(b, b(tensor.Extract, pair, place)) for place in places] for pair in pairs]
        is_swapped = swaps(heads)
        takes_right = (right < end) & ((left >= middle) | is_swapped)
        loop.carried = [
            takes_right.select(left, left + 1).value,
            takes_right.select(right + 1, right).value,
            *(
                b(tensor.Insert, takes_right.select(*both).value, pair, at(half ^ 1, slot))
                for both, pair in zip(heads, pairs)
            ),
        ]
    return loop.carried[2:]
