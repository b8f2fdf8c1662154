"""Threads take turns on the devices, and memory is given back between their turns."""

import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import RLock

from hloopt.errors import Error

_lock = RLock()
_depth = 0
"""A program may call Python, which may run another."""
_chores: deque[Callable[[], object]] = deque()


@contextmanager
def turn() -> Iterator[None]:
    global _depth
    with _lock:
        _depth += 1
        try:
            yield
        finally:
            try:
                while _depth == 1 and _chores:
                    with suppress(Error):  # A device that has failed may refuse, which is no news.
                        _chores.popleft()()
            finally:
                _depth -= 1


def between_turns(chore: Callable[[], object]) -> None:
    """Do it when no program is running. It does not wait, so the collector may call it."""
    _chores.append(chore)
    if _lock.acquire(blocking=False):
        try:
            with turn():
                pass
        finally:
            _lock.release()


def after_death(owner: object, chore: Callable[[], object]) -> None:
    weakref.finalize(owner, between_turns, chore).atexit = False
