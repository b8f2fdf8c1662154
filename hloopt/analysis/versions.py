"""Which tensors are versions of one that a loop carries, and so should share its buffer."""

from collections.abc import Callable, Iterable

from hloopt.analysis.aliases import destination_of
from hloopt.analysis.signature import updates_of
from hloopt.core.nodes import Op, Value
from hloopt.dialects import func, scf


def carried_tensors(function: func.Func, ops: Iterable[Op]) -> list[tuple[Value, Value]]:
    """Each value that a block gets, and the one that must end up in its place. An argument that
    the function updates in place counts too."""
    pairs: list[tuple[Value, Value]] = []
    if not function.is_declaration and isinstance((body := function.block).last, func.Return):
        pairs += [(body.args[at], body.last.args[n]) for at, n in updates_of(function).items()]
    for op in ops:
        if isinstance(op, (scf.While, scf.For)):
            body = op.regions[-1].entry
            pairs += zip(body.args[len(body.args) - len(body.last.args) :], body.last.args)
    return pairs


def earlier_versions(result: Value) -> list[Value]:
    """Its destination, or what each region of a branch gives for it."""
    if result.op is not None and result.op.is_branch:
        return [block.last.args[result.index] for region in result.op.regions for block in region]
    return [] if (earlier := destination_of(result)) is None else [earlier]


def previous_versions(
    carried: Iterable[tuple[Value, Value]],
    candidates: Callable[[Value], Iterable[Value]] = earlier_versions,
) -> dict[Value, Value]:
    """For each value on the way from a carried tensor to its next value, the one before it."""
    previous: dict[Value, Value] = {}
    first: dict[Value, Value | None] = {}

    def leads_back(old: Value, new: Value) -> bool:
        if new is old or new.op is None or new.type is not old.type:
            return new is old
        if new not in first:
            first[new] = None
            for earlier in candidates(new):
                if leads_back(old, earlier):
                    first[new] = old
                    previous.setdefault(new, earlier)
        return first[new] is old

    for pair in carried:
        leads_back(*pair)
    return previous
