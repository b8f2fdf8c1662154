"""Growing groups of ops from the first op of a block to the last."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

from hloopt.core.nodes import Block, Op, Value


class GrowingGroup(Protocol):
    @property
    def ops(self) -> Sequence[Op]: ...


G = TypeVar("G", bound=GrowingGroup)


def grow_groups(block: Block, place: Callable[[Op, Mapping[Value, G]], G | None]) -> list[G]:
    """`place` gives the group that an op ends, if any. It may take in groups that are still open,
    which it finds by their results. A group moves down to its last op, so it closes at the first
    outside use of a result: no use is ever passed, and no cycle can form."""
    group_of: dict[Op, G] = {}
    open_: dict[Value, G] = {}

    def close(values: Iterable[Value]) -> None:
        for group in filter(None, map(open_.get, values)):
            for result in (result for op in group.ops for result in op.results):
                open_.pop(result, None)

    for op in block:
        close(op.captures() if op.regions else ())
        group = place(op, open_)
        close(op.args)
        if group:
            group_of.update(dict.fromkeys(group.ops, group))
            open_.update({result: group for member in group.ops for result in member.results})
    return [group for op, group in group_of.items() if op is group.ops[-1]]
