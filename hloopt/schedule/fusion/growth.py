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
    captured: dict[Op, list[Value]] = {}
    """Found from the uses, because searching each op's regions is quadratic in a deep nest."""

    def close(values: Iterable[Value]) -> None:
        for group in filter(None, map(open_.get, values)):
            for result in (result for op in group.ops for result in op.results):
                open_.pop(result, None)

    for op in block:
        close(captured.get(op, ()))
        group = place(op, open_)
        close(op.args)
        if group:
            for result in op.results:
                for user in result.users:
                    if user.parent is not block and (holder := _holder_in(block, user)):
                        captured.setdefault(holder, []).append(result)
            group_of.update(dict.fromkeys(group.ops, group))
            open_.update({result: group for member in group.ops for result in member.results})
    return [group for op, group in group_of.items() if op is group.ops[-1]]


def _holder_in(block: Block, op: Op | None) -> Op | None:
    while op is not None and op.parent is not block:
        op = op.enclosing
    return op
