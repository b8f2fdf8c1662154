# /// pass
# summary = "Place temporary buffers in one arena, by when each is live."
# stage = "memref"
# accepts = "buffer"
# ///
"""An entry point's arena becomes its last argument, so that its caller can keep it between
calls. A kernel, and the body of a parallel loop, has its own on its thread's stack."""

from bisect import bisect_left
from heapq import heappop, heappush
from math import prod
from typing import NamedTuple

from hloopt.analysis.signature import record_signature
from hloopt.core import attributes, types
from hloopt.core.attribute_names import WORKSPACE
from hloopt.core.machine import MOST_BYTES
from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import func, memref
from hloopt.dialects.builtin import Module
from hloopt.dialects.common import layouts
from hloopt.emit import Builder
from hloopt.emit.buffers import ALIGNMENT, allocate
from hloopt.schedule.budgets import MOST_ON_STACK

_REVEAL = {
    "bufferization.dealloc",
    "memref.extract_aligned_pointer_as_index",
    "builtin.unrealized_conversion_cast",
    "scf.while",
}


class Lifetime(NamedTuple):
    first: int
    last: int
    size: int
    op: memref.Alloc


def run(module: Module) -> bool:
    called, changed = {op.callee for op in module.find(func.Call)}, False
    for function in module.find(func.Func):
        if any(WORKSPACE in entries for entries in function.argument_attributes()):
            continue
        is_entry = function.is_public and function.sym_name not in called
        for scope, lifetimes in _lifetimes(function).items():
            offsets, size = _place(lifetimes)
            if size >= MOST_BYTES:
                continue  # Each stays an allocation, which fails if it is reached.
            if scope is function and is_entry:
                arena = _workspace(function, size)
            elif size <= MOST_ON_STACK and not scope.find(func.Call):
                arena = _at_start(scope)(
                    memref.Alloca, (), (), to=_bytes(size), alignment=ALIGNMENT
                )
            elif len(lifetimes) > 1:
                arena = allocate(_at_start(scope), _bytes(size))
                Builder.before(scope.block.last).add(memref.Dealloc.build(arena))
            else:
                continue
            b = Builder(function.block)
            for lifetime, offset in zip(lifetimes, offsets):
                _move_into(b, lifetime.op, arena, offset)
            changed = True
    return changed


def _move_into(b: Builder, op: memref.Alloc, arena: Value, offset: int) -> None:
    for user in op.result.users:
        if isinstance(user, memref.Dealloc):
            user.remove()
    op.replace([b.move_before(op)(memref.View, arena, b.index(offset), (), to=op.result.type)])


def _lifetimes(function: Op) -> dict[Op, list[Lifetime]]:
    """The allocations that can be planned, by the function or parallel loop that they are in."""
    position = {op: number for number, op in enumerate(function.descendants())}
    found: dict[Op, list[Lifetime]] = {}
    for op in position:
        if (
            isinstance(op, memref.Alloc)
            and _is_plain(op)
            and (users := _users(op.result)) is not None
        ):
            last = max(position[_end_of(user, op.parent)] for user in (op, *users))
            size = prod(op.result.shape) * types.byte_width(op.result.type)
            lifetime = Lifetime(position[op], last, -(-size // ALIGNMENT) * ALIGNMENT, op)
            found.setdefault(_scope_of(op), []).append(lifetime)
    return found


def _is_plain(op: memref.Alloc) -> bool:
    """Whether it is a dense array of numbers, where the order of the text is that of time."""
    type_, outer = op.result.type, op.parent
    while outer is not None and outer.parent is not None and outer.enclosing is not None:
        if outer.parent.entry.next_block is not None:
            return False
        outer = outer.enclosing.parent
    dense = not op.args and layouts.is_plain(type_) and not layouts.space_of(type_)
    return dense and bool(types.kind_of(type_))


def _end_of(user: Op, block: Block | None) -> Op:
    """The last op of whatever in `block` is or holds `user`: a loop may come back to it."""
    while user.parent is not block and user.enclosing is not None:
        user = user.enclosing
    while ends := [inner.last for region in user.regions for inner in region if inner.first]:
        user = ends[-1]
    return user


def _scope_of(op: Op) -> Op:
    while not (op.is_parallel or isinstance(op, func.Func)) and op.enclosing is not None:
        op = op.enclosing
    return op


def _users(buffer: Value) -> list[Op] | None:
    """The ops that use it or a view of it; None if it may be kept under another name."""
    found: list[Op] = []
    for user in buffer.users:
        if user.is_view or isinstance(user, memref.ExtractStridedMetadata):
            if (more := _users(user.result)) is None:
                return None
            found += more
        elif _lets_escape(user, buffer):
            return None
        elif not isinstance(user, memref.Dealloc):
            found.append(user)
    return found


def _lets_escape(op: Op, buffer: Value) -> bool:
    if op.terminator or op.name in _REVEAL or any(types.is_memref(r.type) for r in op.results):
        return True
    return isinstance(op, memref.Store) and op.value is buffer


def _place(lifetimes: list[Lifetime]) -> tuple[list[int], int]:
    """The lowest offset that is free for each, so that memory is reused while still cached."""
    offsets, size = [], 0
    holes: list[tuple[int, int]] = [(0, 1 + sum(lifetime.size for lifetime in lifetimes))]
    live: list[tuple[int, int, int]] = []
    for lifetime in lifetimes:
        while live and live[0][0] < lifetime.first:
            _release(holes, *heappop(live)[1:])
        at = next(i for i, (start, end) in enumerate(holes) if end - start >= lifetime.size)
        start, end = holes[at]
        holes[at : at + 1] = [(start + lifetime.size, end)] * (end - start > lifetime.size)
        heappush(live, (lifetime.last, start, start + lifetime.size))
        offsets.append(start)
        size = max(size, start + lifetime.size)
    return offsets, size


def _release(holes: list[tuple[int, int]], start: int, end: int) -> None:
    at = bisect_left(holes, (start, end))
    first = at - (at > 0 and holes[at - 1][1] == start)
    last = at + (at < len(holes) and holes[at][0] == end)
    touching = [(start, end), *holes[first:last]]
    holes[first:last] = [(min(low for low, _ in touching), max(high for _, high in touching))]


def _bytes(size: int) -> types.Type:
    return types.memref([size], types.i8)


def _at_start(scope: Op) -> Builder:
    return Builder(scope.block, scope.block.first, scope)


def _workspace(entry: func.Func, size: int) -> Value:
    record_signature(entry)
    entry.set_argument_attributes([*entry.argument_attributes(), {WORKSPACE: attributes.unit}])
    arena = entry.block.add_arg(_bytes(size))
    entry.refresh_type()
    return arena
