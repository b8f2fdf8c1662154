"""The loops of an LLVM function, and how long each may run."""

from collections.abc import Callable
from typing import NamedTuple

from hloopt.analysis.dominance import reverse_postorder
from hloopt.core import attributes, types
from hloopt.core.nodes import Block, Region, Value
from hloopt.dialects import llvm

LONG = 1 << 24
"""Work is counted in instructions, up to this many: some milliseconds' worth."""


class InductionVariable(NamedTuple):
    """A loop that ends with `if (counter += step) < bound: repeat`."""

    position: int
    """Among the arguments of the loop's header."""
    step: int
    test: llvm.ICmp


class NaturalLoop(NamedTuple):
    header: Block
    entries: list[Block]
    latches: list[Block]
    """The blocks that branch back to the header."""
    iteration: int
    """The work of one iteration."""
    counter: InductionVariable | None


def llvm_integer_of(value: Value) -> int | None:
    op = value.made_by(llvm.Constant)
    return None if op is None else int(attributes.number_of(op.value))


def long_loops(
    body: Region, work_in: Callable[[Block], int], iterations_of: Callable[[NaturalLoop], int]
) -> tuple[list[NaturalLoop], int]:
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
    found = []
    for header in reversed(order):
        if not (latches := [block for block in sources[header] if rank[block] >= rank[header]]):
            continue
        pending, one_entrance = [*latches], True
        while pending:
            block = pending.pop()
            while block in merged:
                block = merged[block]
            if rank[block] < rank[header]:
                one_entrance = False
            elif block is not header:
                merged[block] = header
                work[header] += work.pop(block)
                pending += sources[block]
        entries = [block for block in sources[header] if rank[block] < rank[header]]
        counter = _counter(header, latches, rank) if one_entrance else None
        loop = NaturalLoop(header, entries, latches, work[header], counter)
        work[header] = min(iterations_of(loop) * loop.iteration, LONG)
        if work[header] == LONG:
            found.append(loop)
    return found, min(sum(work.values()), LONG)


def _counter(
    header: Block, latches: list[Block], rank: dict[Block, int]
) -> InductionVariable | None:
    branch = latches[0].last
    if latches[1:] or not isinstance(branch, llvm.CondBr) or branch.targets[1] is header:
        return None
    test = branch.condition.made_by(llvm.ICmp)
    if test is None or test.predicate not in ("slt", "ult") or rank[test.rhs.home] >= rank[header]:
        return None
    if (increment := test.lhs.made_by(llvm.Add)) is None or types.bit_width(test.lhs.type) < 32:
        return None
    step = llvm_integer_of(increment.rhs) or 0
    for position, (argument, passed) in enumerate(zip(header.args, branch.yes)):
        if argument is increment.lhs and passed is test.lhs and step > 0:
            return InductionVariable(position, step, test)
    return None


def most_iterations(loop: NaturalLoop) -> int:
    """`LONG` unless its bounds say otherwise."""
    if (counter := loop.counter) is None:
        return LONG
    most = 1
    for block in loop.entries:
        branch = block.last
        assert isinstance(branch, llvm.Branch)
        for target, values in zip(branch.targets, branch.edges()):
            if target is loop.header:
                if (span := _most_between(values[counter.position], counter.test.rhs)) is None:
                    return LONG
                most = max(most, -(-span // counter.step))
    return most


def _most_between(start: Value, bound: Value) -> int | None:
    """Besides constant bounds, it knows the loop over a block of a long sum, and that over what a
    vectorised loop has left."""
    first, last = llvm_integer_of(start), llvm_integer_of(bound)
    if first is not None and last is not None:
        return last - first if last >= 0 else None
    if least := bound.made_by(llvm.INTRINSICS["smin"]):
        if first == 0:
            return llvm_integer_of(least.args[1])
        end = least.args[0].made_by(llvm.Add)
        return llvm_integer_of(end.rhs) if end and end.lhs is start else None
    size, unit = _rounded_down(start)
    return unit if size is bound or size is _rounded_down(bound)[0] else None


def _rounded_down(value: Value) -> tuple[Value, int]:
    """`n` and `2 ** k`, if the value is `(n >> k) * 2 ** k`."""
    if (product := value.made_by(llvm.Mul)) and (shift := product.lhs.op) is not None:
        unit = llvm_integer_of(product.rhs) or 0
        bits = llvm_integer_of(shift.args[1]) if shift.name in ("llvm.ashr", "llvm.lshr") else None
        if bits is not None and 0 <= bits < 63 and unit == 1 << bits:
            return shift.args[0], unit
    return value, 1
