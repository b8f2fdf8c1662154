"""Drafting ops off to the side, for the driver to commit or to throw away."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hloopt.analysis import remarks
from hloopt.analysis.effects import Effects
from hloopt.core.nodes import Op, OpT, Value
from hloopt.rewrite.assumptions import EXACT, Assumptions, has_floats


class AssumptionMissing(Exception):
    """Ends a draft that could not be committed, and of which nobody wants to hear."""


class Context(NamedTuple):
    """What the rules of one run share."""

    granted: Assumptions
    fold_limit: int
    """The most elements in a constant that folding may make, unless all are equal."""
    effects: Effects
    memo: dict[Any, Any]
    """For answers that are costly and depend only on their key."""


class Builder:
    """What a rule builds with. Drafted ops end up just before `root`, the op that matched."""

    assumed = EXACT
    """What the draft relies on beyond the rule's `needs`."""

    def __init__(self, root: Op, context: Context) -> None:
        self.root, self.context = root, context
        self.drafted: list[Op] = []
        self.replaced: dict[Op, Sequence[Value]] = {}

    def draft(self, op: OpT) -> OpT:
        """Take on an op that is in no block."""
        if op.origin is None:
            op.placed_like(self.root)
        self.drafted.append(op)
        return op

    def make(self, kind: type[Op], *operands: Any, **properties: Any) -> Value:
        """Draft an op with one result, from the arguments of `Op.build`."""
        return self.draft(kind.build(*operands, **properties)).result

    def assume(self, assumptions: Assumptions, about: Op | None = None) -> None:
        """Rely on some of the rule's `may_need`, if the root, or `about`, has floats."""
        if assumptions and has_floats(about or self.root):
            self.assumed |= assumptions
            if assumptions not in self.context.granted and not remarks.listening():
                raise AssumptionMissing

    def replace(self, op: Op, values: Sequence[Value]) -> None:
        """Replace another op along with the root. All its users must come after the root."""
        self.replaced[op] = values

    def keep_results(self, op: Op, kept: Sequence[int], args: Sequence[Value]) -> None:
        """For an unguarded rule: give an op's regions to one that has only some of its results."""
        narrower = self.draft(op.copy_with(args, [op.results[at].type for at in kept]))
        narrower.set_regions(op.take_regions())
        values: list[Value] = list(op.results)
        for at, result in zip(kept, narrower.results):
            values[at] = result
        self.replace(op, values)

    def prune(self) -> None:
        """Drop the drafted ops that the outcome does not need."""
        wanted = {value.op for values in self.replaced.values() for value in values}
        kept = []
        for op in reversed(self.drafted):
            if op in wanted or not op.results or any(result.used for result in op.results):
                kept.append(op)
            else:
                op.remove()
        self.drafted = kept[::-1]

    def discard(self) -> None:
        while self.drafted:
            self.drafted.pop().remove()
