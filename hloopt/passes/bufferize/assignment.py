"""Assigning buffers to others, without a copy where the source can be computed in place."""

from collections.abc import Callable, Sequence

from hloopt.analysis.aliases import base_of
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import memref
from hloopt.dialects.common import layouts
from hloopt.dialects.common.shaped import Reassociation
from hloopt.emit import Builder
from hloopt.emit.buffers import (
    copy,
    duplicate,
)


def assign(
    b: Builder,
    pairs: Sequence[tuple[Value, Value]],
    is_owned: Callable[[Value], bool],
    *,
    targets_hold_values: bool,
) -> None:
    """Copy each source into its target, as if all at once.

    Where this block allocated a source and still owns it, the target takes its place, and so
    whatever computed it writes straight there.
    """
    moves = [(source, target) for source, target in pairs if source is not target]
    sources = [base_of(source) for source, _ in moves]
    read, written = set(sources), {base_of(target) for _, target in moves}
    moves = [(duplicate(b, s) if base in written else s, t) for (s, t), base in zip(moves, sources)]
    forwarded: dict[Value, Value] = {}
    for source, target in moves:
        source = forwarded.get(source, source)
        made = _allocation(source, b)
        if (
            made is not None
            and is_owned(made.result)
            and layouts.is_plain(target.type)
            and base_of(target) not in read
            and not (targets_hold_values and _is_used_from(made, base_of(target)))
        ):
            forwarded[made.result] = _in_place_of(made, target)
        else:
            copy(b, source, target)


def _allocation(buffer: Value, b: Builder) -> Op | None:
    while isinstance(buffer.op, Reassociation):
        buffer = buffer.op.args[0]
    made = buffer.made_by(memref.Alloc)
    return made if made and made.parent is b.block and not made.args else None


def _is_used_from(start: Op | None, base: Value) -> bool:
    while start is not None:
        for op in (start, *start.descendants()):
            if any(base_of(value) is base for value in op.args):
                return True
        start = start.following
    return False


def _in_place_of(allocation: Op, target: Value) -> Value:
    shape = allocation.result.shape
    if target.type is not allocation.result.type:
        view = memref.ReinterpretCast.of(target, 0, shape, types.row_major_strides(shape))
        target = Builder.before(allocation).add(view).result
    allocation.replace([target])
    return target
