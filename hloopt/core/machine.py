"""What hloopt's Python code needs from the operating system: cores, caches and float state."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from math import ceil
from pathlib import Path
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


def cache_sizes(folder: str = "/sys/devices/system/cpu/cpu0/cache") -> dict[str, int]:
    """The bytes of `l1`, `l2`, `l3` and a `line`, as far as Linux tells them."""
    sizes: dict[str, int | None] = {}
    for entry in sorted(Path(folder).glob("index*")):
        with suppress(OSError):
            kind, level, size, line = (
                (entry / name).read_text().strip()
                for name in ("type", "level", "size", "coherency_line_size")
            )
            if kind != "Instruction":
                sizes |= {f"l{level}": parse_size(size), "line": parse_size(line)}
    found = {name: size for name, size in sizes.items() if size}
    return {"l3": 0} | found if "l2" in found else found


def parse_size(text: str) -> int | None:
    """`64`, `32K` or `1MiB`, in powers of 1,024."""
    match = re.fullmatch(r"([0-9]{1,18})(?:([KMG])(?:I?B)?)?", text.upper())
    return int(match[1]) << {None: 0, "K": 10, "M": 20, "G": 30}[match[2]] if match else None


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
