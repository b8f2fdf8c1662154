"""Deciding, before anything is rewritten, which ops may overwrite their destination.

A tensor may be overwritten by the last op to use it or any view of it, if that op stands in the
block that made it, and so runs no more often.
"""

from collections.abc import Collection

from hloopt.core import types
from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import scf, tensor


def window_read_by(insert: tensor.SliceInsertion) -> tensor.ExtractSlice | None:
    """The slice of the same window that the inserted tensor was computed in, if it was."""
    value, serial = insert.source, isinstance(insert, tensor.InsertSlice)
    while not (serial and value.only_user is None):
        if (part := value.made_by(tensor.ExtractSlice)) is not None:
            same = part.source is insert.dest and value.type is insert.source.type
            # An insertion that runs more often than the slice is taken must keep the whole.
            beside = not serial or part.parent is insert.parent
            return part if same and beside and _window(part) == _window(insert) else None
        if value.op is None or (earlier := value.op.destination(value)) is None:
            break
        value = earlier
    return None


def _window(op: tensor.ExtractSlice | tensor.SliceInsertion) -> object:
    return op.mixed_offsets, op.mixed_sizes, op.mixed_strides


class InPlace:
    def __init__(self, function: Op, updated: Collection[Value] = ()) -> None:
        """`updated` has the arguments that the function may write."""
        self._updated = set(updated)
        self._function, ops = function, function.descendants()
        self._position = {op: number for number, op in enumerate(ops)}
        self._last_uses: dict[Value, tuple[int, int]] = {}
        self._updates: dict[Op, Op] = {
            part: op
            for op in ops
            if isinstance(op, tensor.SliceInsertion) and (part := window_read_by(op)) is not None
        }
        self._windows: dict[Op, bool] = {}
        self._put_back = {op for part, op in self._updates.items() if self._owns_window(part)}
        self._allowed = {
            (op, value)
            for op in ops
            for value in (op.args if isinstance(op, scf.While) else map(op.destination, op.results))
            if value is not None and types.is_tensor(value.type) and self._decide(op, value)
        }

    def allows(self, op: Op, value: Value) -> bool:
        """Whether `op` may write into the buffer of `value`, one of its operands."""
        return (op, value) in self._allowed

    def updates_window(self, insert: tensor.InsertSlice) -> bool:
        """Whether it puts back a slice that was updated where it lay."""
        return insert in self._put_back

    def _decide(self, op: Op, value: Value) -> bool:
        while value.op is not None and value.op.is_view and not self._owns_window(value.op):
            value = value.op.args[0]
        if value.op is None and isinstance(value.home.enclosing, scf.Forall):
            return False  # Other threads have the rest of it.
        return self._is_writable(value, op) and self._last_use(value) == (self._position[op], 1)

    def _owns_window(self, part: Op) -> bool:
        """Whether a slice is taken, updated and put back while nothing else needs the whole."""
        if part not in self._windows:
            insert, whole = self._updates.get(part), part.args[0]
            owns = insert is not None and self._is_writable(whole, part)
            if insert is not None and owns:
                others = [user for user in whole.users if user is not part and user is not insert]
                uses = [self._use(user, whole)[0] for user in others]
                owns = max(uses, default=-1) < self._position[part]
            self._windows[part] = owns
        return self._windows[part]

    def _is_writable(self, value: Value, op: Op) -> bool:
        if value.home is not op.parent:
            return False
        if value in self._updated:
            return True
        if value.op is None:
            region = value.home.parent
            return not (region and region.entry is value.home and region.parent is self._function)
        if value.op.is_view:
            return self._owns_window(value.op)
        return not (value.op.is_constant or value.op.borrows_memory)

    def _last_use(self, value: Value) -> tuple[int, int]:
        """The last op of its block that needs it, and how many times over."""
        if value not in self._last_uses:
            uses = [self._use(user, value) for user in value.users]
            last = max((at for at, _ in uses), default=-1)
            self._last_uses[value] = last, sum(count for at, count in uses if at == last)
        return self._last_uses[value]

    def _use(self, user: Op, value: Value) -> tuple[int, int]:
        if isinstance(user, (tensor.Dim, tensor.Rank)):
            return -1, 0
        is_view = user.is_view and user.args[0] is value
        if is_view and user.parent is value.home and user.result.used:
            return self._last_use(user.result)
        return self._position[_within(value.home, user)], 1


def _within(block: Block, op: Op) -> Op:
    """The op of `block` that is or holds `op`."""
    while op.parent is not block:
        assert op.enclosing is not None
        op = op.enclosing
    return op
