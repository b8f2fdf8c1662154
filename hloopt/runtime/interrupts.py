"""Python's side of Ctrl-C. A running program calls back, and Python's handler decides."""

import ctypes
import signal
from threading import get_ident, main_thread

_raised: list[BaseException] = []


def _on_interrupt() -> bool:
    """An exception cannot pass through native code, so it is kept until the program has stopped."""
    try:
        signal.raise_signal(signal.SIGINT)
    except BaseException as exception:
        _raised.append(exception)
        return True
    return False


_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int)(_on_interrupt)
CALLBACK = ctypes.cast(_FUNCTION, ctypes.c_void_p).value or 0


def callback() -> int:
    """For a call on this thread. Python runs signal handlers on its main thread alone."""
    return CALLBACK if get_ident() == main_thread().ident else 0


def reraise() -> None:
    """After a call has failed: raise what the handler raised, if that was the cause."""
    if _raised and callback():
        try:
            raise _raised[0]
        finally:
            _raised.clear()
