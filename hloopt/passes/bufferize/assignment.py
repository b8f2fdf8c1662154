"""Assigning buffers to others, without a copy where the source can be computed in place."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence

from hloopt.analysis.aliases import base_of, unreshaped
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import memref
from hloopt.dialects.common import layouts
from hloopt.emit import Builder
from hloopt.emit.buffers import copy, duplicate


def assign(
    b: Builder, moves: Sequence[tuple[Value, Value]], may_replace: Callable[[Op, Value], bool]
) -> list[int]:
    """Copy each source into its target, as if all at once. Returns which moves took a copy.

    Where this block allocated a source, and `may_replace` agrees, the target takes its place, and
    so whatever computed it writes straight there.
    """
    sources = {at: move[0] for at, move in enumerate(moves) if not _are_same(*move)}
    forwarded: dict[Value, Value] = {}
    copied = []
    for at in _in_order(b, sources, [base_of(target) for _, target in moves]):
        source, target = forwarded.get(sources[at], sources[at]), moves[at][1]
        made = _allocation(source, b)
        if made is not None and layouts.is_plain(target.type) and may_replace(made, target):
            forwarded[made.result] = _in_place_of(made, target)
        else:
            copy(b, source, target)
            copied.append(at)
    return copied


def _in_order(b: Builder, sources: dict[int, Value], targets: list[Value]) -> Iterator[int]:
    """Each move after those that read its target. A duplicate of a source breaks a cycle."""
    bases = {at: base_of(source) for at, source in sources.items()}
    readers, waiting = Counter(bases.values()), defaultdict(list)
    ready = deque(at for at in sources if not readers[targets[at]])
    for at in sources:
        if readers[targets[at]]:
            waiting[targets[at]].append(at)

    def release(at: int) -> None:
        if (base := bases.pop(at, None)) is not None:
            readers[base] -= 1
            ready.extend(() if readers[base] else waiting[base])

    for stuck in (None, *sources):
        if stuck in bases and bases[stuck] in waiting:
            sources[stuck] = duplicate(b, sources[stuck])
            release(stuck)
        while ready:
            yield (at := ready.popleft())
            release(at)


def _are_same(source: Value, target: Value) -> bool:
    return unreshaped(source) is unreshaped(target)


def _allocation(buffer: Value, b: Builder) -> Op | None:
    made = unreshaped(buffer).made_by(memref.Alloc)
    return made if made and made.parent is b.block and not made.args else None


def _in_place_of(allocation: Op, target: Value) -> Value:
    shape = allocation.result.shape
    if target.type is not allocation.result.type:
        view = memref.ReinterpretCast.of(target, 0, shape, types.row_major_strides(shape))
        target = Builder.before(allocation).add(view).result
    allocation.replace([target])
    return target
