"""Long sums of floats as sums of sums, whose rounding error grows far more slowly."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil

from hloopt.core.nodes import Value
from hloopt.dialects import arith
from hloopt.emit.builder import Builder, Index, Loop
from hloopt.emit.term import Term

TERMS = 64
"""How many terms a sum of floats may add in a row."""
_DYNAMIC_BLOCKS = (TERMS**3, TERMS**2, TERMS)


def has_sum(combiners: Sequence[arith.Combiner]) -> bool:
    return any(isinstance(op, arith.AddF) for op in combiners)


def neutral(
    b: Builder, combiners: Sequence[arith.Combiner], totals: Sequence[Value]
) -> list[Value]:
    """What parts of these reductions start from."""
    idle = [op.neutral for op in combiners]
    return [total if n is None else b.constant(n, total.type) for total, n in zip(totals, idle)]


def block_sizes(count: Index, terms: int = TERMS) -> list[int]:
    """The sizes of nested blocks, largest first, that leave no loop much over `terms` steps."""
    if not isinstance(count, int):
        return list(_DYNAMIC_BLOCKS)
    sizes: list[int] = []
    size = terms
    while count > 2 * size:
        sizes.insert(0, size)
        size *= terms
    return sizes


def block_end(b: Builder, start: Index, size: int, count: Index) -> Index:
    """Where a block of a loop of `count` steps stops. Only the last may be short."""
    stop = b.offset([(start, 1)], size)
    whole = isinstance(count, int) and count % size == 0
    return stop if whole else Term(b, b.index(stop)).min(b.index(count)).value


@contextmanager
def partial_sums(b: Builder, combiners: Sequence[arith.Combiner], loop: Loop) -> Iterator[None]:
    """Inside, `loop.carried` starts afresh. Afterwards it is added to what it was before."""
    totals, loop.carried = loop.carried, neutral(b, combiners, loop.carried)
    yield
    loop.carried = [b(type(op), *pair) for op, *pair in zip(combiners, totals, loop.carried)]


def even_blocks(count: int, combiners: Sequence[arith.Combiner]) -> tuple[int, list[int]]:
    """The steps rounded up to equal blocks, and the sizes of those if a sum needs any. The loops
    then have constant bounds, which Vulkan needs."""
    if count <= 2 * TERMS or not has_sum(combiners):
        return count, []
    blocks = ceil(count / TERMS)
    size, (blocks, outer) = ceil(count / blocks), even_blocks(blocks, combiners)
    return blocks * size, [*(size * each for each in outer), size]


@contextmanager
def summing_loop(
    b: Builder,
    count: Index,
    sizes: Sequence[int],
    combiners: Sequence[arith.Combiner],
    totals: Sequence[Value],
    step: int = 1,
) -> Iterator[Loop]:
    """`b.loop(0, count, step, totals)` in nested blocks of these sizes, largest first."""
    if not sizes:
        with b.loop(0, count, step, totals) as loop:
            yield loop
        return
    size, *smaller = sizes
    with b.loop(0, count, size, totals) as outer, partial_sums(b, combiners, outer):
        length: Index = size
        if not isinstance(count, int) or count % size:
            left = b.offset([(count, 1), (outer.index, -1)])
            length = Term(b, b.index(left)).min(b.index(size)).value
        with summing_loop(b, length, smaller, combiners, outer.carried, step) as loop:
            loop.index = b.offset([(outer.index, 1), (loop.index, 1)])
            yield loop
        outer.carried = loop.carried
    loop.carried = outer.carried
