"""Values and their uses: xDSL's classes, with the hot paths made cheap (see `nodes`)."""

from __future__ import annotations

import builtins
from abc import ABCMeta
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar, cast

from xdsl import ir

from hloopt.core import protocol
from hloopt.core.interning import spell
from hloopt.core.locations import Location
from hloopt.core.types import Shape, Type

if TYPE_CHECKING:
    from hloopt.core.blocks import Block
    from hloopt.core.nodes import Op

OpT = TypeVar("OpT", bound="Op")
_MANY_OPERANDS = 64


class PlainMeta(ABCMeta):
    """Plain classes below xDSL's abstract ones. `ABCMeta` is slow to make a class, and its
    `issubclass` asks every subclass in turn."""

    if not TYPE_CHECKING:
        __new__ = type.__new__
    __instancecheck__ = type.__instancecheck__
    __subclasscheck__ = type.__subclasscheck__


def alias(name: str) -> Any:
    """One of xDSL's private fields, kept in a public field of ours."""
    return property(attrgetter(name), lambda self, value: setattr(self, name, value))


class Use:
    """A link in a value's list of uses. It stands in for xDSL's, at half the size."""

    __slots__ = ("_next_use", "_prev_use", "index", "operation")

    operation: Op
    index: int
    _prev_use: Use | None
    _next_use: Use | None


class Value(ir.SSAValue, metaclass=PlainMeta):
    """An op's result or a block's argument."""

    __slots__ = ("first_use", "index", "op", "type")
    __hash__ = object.__hash__
    __eq__ = object.__eq__
    if not TYPE_CHECKING:
        __init__ = object.__init__
    _type = alias("type")

    type: Type
    first_use: Use | None  # type: ignore[assignment]
    index: int
    op: Op | None
    """The op that defines it; None for a block's argument."""

    if TYPE_CHECKING:
        shape: Shape
        element: Type
    else:
        shape = property(attrgetter("type.dims"))
        element = property(attrgetter("type.scalar"))

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def used(self) -> bool:
        return self.first_use is not None

    @property
    def users(self) -> list[Op]:
        """An op for each use. The order is an accident of history: never let it show."""
        found, use = [], self.first_use
        while use is not None:
            found.append(use.operation)
            use = use._next_use
        return found

    @property
    def only_user(self) -> Op | None:
        """The op that uses it, if there is exactly one use."""
        use = self.first_use
        return None if use is None or use._next_use else use.operation

    @property
    def home(self) -> Block:
        """The block that defines it."""
        return cast("Block", cast(Any, self).block if self.op is None else self.op.parent)

    def made_by(self, kind: builtins.type[OpT]) -> OpT | None:
        """Its defining op, if that is a `kind`."""
        return self.op if isinstance(self.op, kind) else None

    def replace_uses(self, new: Value, where: Callable[[Op], bool] | None = None) -> None:
        use = None if new is self else self.first_use
        while use is not None:
            following, user = use._next_use, use.operation
            if where is None or where(user):
                user.set_arg(use.index, new)
            use = following

    def retype(self, type_: Type) -> None:
        self.type = type_
        for op in (self.op, *self.users):
            if op is not None:
                op.known_form = None


class Result(Value, ir.OpResult):
    op: Op

    if TYPE_CHECKING:

        def __init__(self) -> None: ...


class Argument(Value, ir.BlockArgument):
    block: Block
    loc: Location | None = None
    location = protocol.location

    if TYPE_CHECKING:

        def __init__(self) -> None: ...


class Replacements:
    """Replaces many values, but edits each terminator once, in `finish`. Setting one operand
    copies them all, and a function may return thousands."""

    def __init__(self) -> None:
        self._new: dict[Value, Value] = {}
        self._terminators: dict[Op, None] = {}

    def add(self, olds: Iterable[Value], news: Iterable[Value]) -> None:
        for old, new in zip(olds, news, strict=True):
            self._new[old] = new
            old.replace_uses(new, self._is_edited_now)

    def _is_edited_now(self, user: Op) -> bool:
        if is_late := user.terminator and len(user.args) > _MANY_OPERANDS:
            self._terminators[user] = None
        return not is_late

    def finish(self) -> None:
        for op in self._terminators:
            op.set_args([*map(self._latest, op.args)])

    def _latest(self, value: Value) -> Value:
        while value in self._new:
            value = self._new[value]
        return value


def loose_value(type_: Type) -> Argument:
    """A value that belongs nowhere yet, to stand in for another."""
    value = Argument()
    value.type, value.first_use, value.op, value.index = type_, None, None, 0
    return value


def types_of(values: Iterable[Value]) -> list[Type]:
    return [value.type for value in values]


def spell_types(values: Iterable[Value]) -> str:
    return ", ".join([spell(value.type) for value in values])
