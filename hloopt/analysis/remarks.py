"""How a pass tells `--explain` what it decided. It costs nothing while nobody listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from hloopt.analysis.cost import FREE, Cost
from hloopt.core.nodes import Op


class Remark(NamedTuple):
    op: Op
    """Where it happened. The op may have been erased since."""
    subject: str
    """The rule, or the kind of decision: remarks are grouped by it."""
    detail: str = ""
    saved: Cost = FREE
    wants: tuple[str, ...] = ()
    """The assumptions for want of which it did not happen."""
    unpaid: bool = False
    """Whether it did not happen because the result would cost no less."""
    cause: Op | None = None
    """Another op that the detail speaks of."""


_listeners: ContextVar[tuple[Callable[[Remark], None], ...]] = ContextVar("listeners", default=())


def listening() -> bool:
    """Whether a remark is worth the work of wording it."""
    return bool(_listeners.get())


def remark(op: Op, subject: str, detail: str = "", **fields: Any) -> None:
    """The arguments are `Remark`'s."""
    for listener in _listeners.get():
        listener(Remark(op, subject, detail, **fields))


@contextmanager
def listen(listener: Callable[[Remark], None], *, unpaid: bool = False) -> Iterator[None]:
    """Hear the remarks made in this thread while the context lasts; `unpaid` ones only if asked."""

    def hear(made: Remark) -> None:
        if unpaid or not made.unpaid:
            listener(made)

    token = _listeners.set((*_listeners.get(), hear))
    try:
        yield
    finally:
        _listeners.reset(token)
