"""The loops of an LLVM function, and how long each may run."""

from collections.abc import Callable
from typing import NamedTuple

from hloopt.core import attributes, types
from hloopt.core.nodes import Block, Region, Value
from hloopt.dialects import llvm
from hloopt.ir.dominance import reverse_postorder

LONG = 1 << 24
"""Work is counted in instructions, up to this many: some milliseconds' worth."""


class Counter(NamedTuple):
    """A loop that ends with `if (counter += step) < bound: repeat`."""

    position: int
    """Among the arguments of the loop's header."""
    step: int
    test: llvm.ICmp


class Loop(NamedTuple):
    header: Block
    entries: list[Block]
    latches: list[Block]
    """The blocks that branch back to the header."""
    iteration: int
    """The work of one iteration."""
    innermost: bool
    counter: Counter | None


def constant_of(value: Value) -> int | None:
    op = value.made_by(llvm.Constant)
    return None if op is None else int(attributes.number_of(op.value))


def long_loops(
    body: Region, work_in: Callable[[Block], int], iterations_of: Callable[[Loop], int]
) -> tuple[list[Loop], int]:
    """The loops that are not known to be short, and the work of the whole body."""
    order = reverse_postorder(body)
    rank = {block: position for position, block in enumerate(order)}
    sources: dict[Block, list[Block]] = {block: [] for block in order}
    for block in order:
        for target in dict.fromkeys(block.last.targets):
            sources[target].append(block)
    # Inner loops come first. Each is merged into its header, which takes over its work.
    work = {block: work_in(block) for block in order}
    merged: dict[Block, Block] = {}
    headers: set[Block] = set()
    found = []
    for header in reversed(order):
        if not (latches := [block for block in sources[header] if rank[block] >= rank[header]]):
            continue
        pending, innermost, one_entrance = [*latches], True, True
        while pending:
            block = pending.pop()
            while block in merged:
                block = merged[block]
            if rank[block] < rank[header]:
                one_entrance = False
            elif block is not header:
                merged[block] = header
                work[header] += work.pop(block)
                innermost &= block not in headers
                pending += sources[block]
        headers.add(header)
        entries = [block for block in sources[header] if rank[block] < rank[header]]
        counter = _counter(header, latches, rank) if one_entrance else None
        loop = Loop(header, entries, latches, work[header], innermost, counter)
        work[header] = min(iterations_of(loop) * loop.iteration, LONG)
        if work[header] == LONG:
            found.append(loop)
    return found, min(sum(work.values()), LONG)


def _counter(header: Block, latches: list[Block], rank: dict[Block, int]) -> Counter | None:
    branch = latches[0].last
    if latches[1:] or not isinstance(branch, llvm.CondBr) or branch.targets[1] is header:
        return None
    test = branch.condition.made_by(llvm.ICmp)
    if test is None or test.predicate not in ("slt", "ult") or rank[test.rhs.home] >= rank[header]:
        return None
    if (increment := test.lhs.made_by(llvm.Add)) is None or types.bit_width(test.lhs.type) < 32:
        return None
    step = constant_of(increment.rhs) or 0
    for position, (argument, passed) in enumerate(zip(header.args, branch.yes)):
        if argument is increment.lhs and passed is test.lhs and step > 0:
            return Counter(position, step, test)
    return None


def most_iterations(loop: Loop) -> int:
    """`LONG` unless its bounds are constants."""
    if (counter := loop.counter) is None:
        return LONG
    bound, most = constant_of(counter.test.rhs), 1
    for block in loop.entries:
        branch = block.last
        assert isinstance(branch, llvm.Branch)
        for target, values in zip(branch.targets, branch.edges()):
            if target is loop.header:
                start = constant_of(values[counter.position])
                if start is None or bound is None or bound < 0:
                    return LONG
                most = max(most, -((start - bound) // counter.step))
    return most
