"""Which ops may still need a tensor when another op has run."""

from bisect import bisect_left

from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import tensor


class Liveness:
    """The uses of a view count as uses of its source. Those in another region of the same branch
    do not follow an op, because only one region runs.

    A value's uses are read once, when it is first asked about.
    """

    def __init__(self, function: Op) -> None:
        self.ops = function.descendants()
        self.position = {op: number for number, op in enumerate(self.ops)}
        self._ends: dict[Op, int] = {}
        self._outermost: dict[Block | None, Block | None] = {}
        """For each block of a branch, the first block around it that is not one."""
        holders = [op for op in self.ops if op.regions]
        for op in reversed(holders):
            if lasts := [block.last for region in op.regions for block in region if block.first]:
                self._ends[op] = self._end(lasts[-1])
        for op in holders:
            blocks = [region.entry for region in op.regions if not region.is_empty]
            if op.is_branch and all(block.next_block is None for block in blocks):
                outermost = self._outermost.get(op.parent, op.parent)
                self._outermost.update(dict.fromkeys(blocks, outermost))
        self._uses: dict[Value, list[int]] = {}
        self._after_branches: dict[tuple[Value, Op], Op | None] = {}

    def runs_once(self, op: Op, value: Value) -> bool:
        """Whether only branches lie between a value's block and an op that can see it."""
        outermost = self._outermost.get
        return outermost(op.parent, op.parent) is outermost(value.home, value.home)

    def is_inside(self, value: Value, op: Op) -> bool:
        """Whether another op in the regions of `op` defines the value."""
        return value.op is not None and self.position[op] < self.position[value.op] < self._end(op)

    def count(self, value: Value, first: Op, last: Op) -> int:
        """How often it is used from `first` to `last`, with all that they hold."""
        uses = self._uses_of(value)
        return bisect_left(uses, self._end(last)) - bisect_left(uses, self.position[first])

    def next_use(self, value: Value, op: Op) -> Op | None:
        """The first op that may use it once `op` has finished, in this iteration of any loop."""
        uses, block = self._uses_of(value), op.parent
        if (at := bisect_left(uses, self._end(op))) == len(uses):
            return None
        if block is None or block not in self._outermost or uses[at] < self._end(block.last):
            return self.ops[uses[at]]
        assert block.enclosing is not None
        if (key := (value, block.enclosing)) not in self._after_branches:
            self._after_branches[key] = self.next_use(*key)
        return self._after_branches[key]

    def is_last_use(self, value: Value, op: Op) -> bool:
        """Whether `op` uses it once, and nothing does afterwards."""
        once = self.runs_once(op, value) and self.count(value, op, op) == 1
        return once and self.next_use(value, op) is None

    def _end(self, op: Op) -> int:
        """The position after the op and all that it holds."""
        return self._ends.get(op) or self.position[op] + 1

    def _uses_of(self, value: Value) -> list[int]:
        if value not in self._uses:
            found: list[int] = []
            for user in value.users:
                if user.is_view and user.args[0] is value:
                    found += self._uses_of(user.result)
                elif not isinstance(user, (tensor.Dim, tensor.Rank)):
                    found.append(self.position[user])
            self._uses[value] = sorted(found)
        return self._uses[value]
