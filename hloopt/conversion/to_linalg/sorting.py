"""A stable merge sort. Each input has two copies, and each round merges one into the other."""

from collections.abc import Sequence
from math import prod

from hloopt.conversion.to_linalg.encodings import encoding_of
from hloopt.conversion.to_linalg.nest_builder import NestBuilder, Tensors
from hloopt.core.nodes import Value
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects import tensor
from hloopt.emit import Term
from hloopt.emit.structured import empty, reshaped, sliced


def lower_sort(tensors: Tensors, op: hlo.Sort) -> list[Value]:
    b, shape = tensors.b, op.result.shape
    dim = op.dimension % len(shape)
    length, sources = shape[dim], [tensors.tensor(value) for value in op.inputs]
    if length < 2 or not prod(shape):
        return sources
    rounds, origin = (length - 1).bit_length(), [0] * len(shape)
    pairs = [
        b.add(
            tensor.InsertSlice.of(x, empty(b, (2, *shape), x.element), [0, *origin], (1, *shape))
        ).result
        for x in sources
    ]
    with b.loops([*shape[:dim], *shape[dim + 1 :], rounds], pairs) as nest:
        *row, round_ = map(b.index, nest.indices)
        nest.carried = _merge_runs(tensors, op, nest.carried, row, Term(b, round_))
    return [
        reshaped(b, sliced(b, pair, [rounds % 2, *origin], (1, *shape)), shape)
        for pair in nest.carried
    ]


def _merge_runs(
    tensors: Tensors, op: hlo.Sort, pairs: Sequence[Value], row: list[Value], round_: Term
) -> list[Value]:
    """Merge neighbouring sorted runs. Whatever the comparator says, each element is taken once."""
    b, dim = tensors.b, op.dimension % op.result.rank
    length, run, half = op.result.shape[dim], round_.like(1) << round_, round_ & 1

    def at(copy: Term, position: Term) -> list[Value]:
        return [copy.value, *row[:dim], position.value, *row[dim:]]

    with b.loop(0, length, carried=[b.index(0), b.index(0), *pairs]) as loop:
        slot, pairs = Term(b, b.index(loop.index)), loop.carried[2:]
        start = slot & -(run * 2)
        middle, end = (start + run).min(length), (start + run * 2).min(length)
        left = slot.eq(start).select(start, loop.carried[0])
        right = slot.eq(start).select(middle, loop.carried[1])
        places = [at(half, cursor.min(length - 1)) for cursor in (right, left)]
        heads = [[Term(b, b(tensor.Extract, pair, place)) for place in places] for pair in pairs]
        formats = [encoding_of(value.element) for value in op.inputs]
        numbers = [form.from_storage(x) for form, both in zip(formats, heads) for x in both]
        (swaps,) = NestBuilder(tensors).call(op.comparator, numbers)
        takes_right = (right < end) & ((left >= middle) | swaps)
        loop.carried = [
            takes_right.select(left, left + 1).value,
            takes_right.select(right + 1, right).value,
            *(
                b(tensor.Insert, takes_right.select(*both).value, pair, at(half ^ 1, slot))
                for both, pair in zip(heads, pairs)
            ),
        ]
    return loop.carried[2:]
