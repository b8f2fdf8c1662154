"""What hloopt's Python code needs from the operating system: cores and floating-point state."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from math import ceil
from typing import Any

MOST_THREADS = 256
MOST_BYTES = 1 << 62
"""No buffer is this large, so sums of sizes and offsets stay within 64 bits."""


def available_cores() -> int:
    """Those that this process may run on, within its container's share."""
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(allowed) or os.cpu_count() or 1, _quota())


@cache
def _quota() -> int:
    with suppress(OSError, ValueError, ZeroDivisionError), open("/sys/fs/cgroup/cpu.max") as file:
        allowance, period = map(int, file.read().split())
        return min(ceil(allowance / period), MOST_THREADS)
    return MOST_THREADS


@contextmanager
def default_float_state() -> Iterator[None]:
    """Round to nearest and keep subnormals. XLA's threads, for one, flush them to zero."""
    if os.name != "posix":
        yield
        return
    libm, default = _float_environment()
    callers = (ctypes.c_uint64 * 8)()
    libm.fegetenv(callers)
    try:
        libm.fesetenv(default)
        yield
    finally:
        libm.fesetenv(callers)


@cache
def _float_environment() -> tuple[ctypes.PyDLL, Any]:
    """The C library, and its `FE_DFL_ENV`. These calls are too short to give up the GIL for."""
    libm = ctypes.PyDLL(None)
    if sys.platform == "darwin":
        return libm, ctypes.byref(ctypes.c_char.in_dll(libm, "_FE_DFL_ENV"))
    return libm, ctypes.c_void_p(-1)
