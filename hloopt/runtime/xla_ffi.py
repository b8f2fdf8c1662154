"""Making a kernel callable from an XLA program, through the handler in `runtime_library`."""

import ctypes
import mmap
import signal
import threading
import weakref
from array import array as words
from collections.abc import Callable, Iterator
from functools import cache
from hashlib import sha256
from itertools import count
from math import prod
from traceback import format_exception

import numpy as np

from hloopt.codegen.image import FFI_SLOTS
from hloopt.errors import Error
from hloopt.runtime import buffers, interrupts, linker
from hloopt.runtime.kernel import Kernel, raise_failure

_RUN = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)
_LARGE = 4 << 20
_FAILED = ctypes.create_string_buffer(b"interrupted")

_table = memoryview(buffers.new_block(FFI_SLOTS * 8)).cast("Q")
_new_slots = count()
_free_slots: list[int] = []
_this_thread = threading.local()


@cache
def handler() -> int:
    """The address of the one handler, which finds each kernel by its `Binding.key`."""
    support = linker.support()
    start = ctypes.addressof(ctypes.c_char.from_buffer(_table))
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(support["hloopt_ffi_use_table"])(start)
    return support["hloopt_ffi_handler"]


class Binding:
    """XLA can call the kernel for as long as this lives.

    The key is a slot in the table, and a digest of `identity`. So an executable from another
    process is refused, unless that slot holds the same program here.
    """

    def __init__(self, kernel: Kernel, identity: str, devices: int) -> None:
        slot, support = _take_slot(), linker.support()
        digest = int.from_bytes(sha256(identity.encode()).digest()[:5])
        self.key = digest * FFI_SLOTS + slot
        call = kernel._native_call()
        size = call.workspace + -call.workspace % 64
        blocks = [np.frombuffer(buffers.new_block(size), np.uint8) for _ in range(devices) if size]
        run = _RUN(_guarded(call.in_python) if call.in_python else support["hloopt_run_on_arrays"])
        large, bound = words("Q", _large_results(kernel)), words("Q", call.bound)
        record = self._record = words(
            "Q",
            [
                self.key,
                False,
                *call.header,
                interrupts.CALLBACK if call.may_be_long else 0,
                threading.main_thread().ident or 0,
                *(ctypes.cast(f, ctypes.c_void_p).value or 0 for f in (run, _EXPLAIN)),
                len(kernel.inputs),
                len(kernel.outputs),
                len(bound),
                bound.buffer_info()[0],
                len(large) // 3,
                large.buffer_info()[0],
                size,
                len(blocks),
                *(block.ctypes.data for block in blocks),
            ],
        )
        _table[slot] = record.buffer_info()[0]
        weakref.finalize(
            self, _free_slot, slot, (record, large, bound, blocks, run, kernel)
        ).atexit = False

    def set_alone(self) -> None:
        """Say that XLA runs nothing but this call."""
        self._record[1] = True


def _large_results(kernel: Kernel) -> Iterator[int]:
    """The words of a `LargeResult` for each that should have huge pages."""
    for position, slot in enumerate(kernel.outputs):
        size = prod(n or 0 for n in slot.shape) * slot.element.itemsize
        if size >= _LARGE and hasattr(mmap, "MADV_HUGEPAGE"):
            yield from (position, size, mmap.MADV_HUGEPAGE)


def _take_slot() -> int:
    try:
        return _free_slots.pop()
    except IndexError:
        if (slot := next(_new_slots)) >= FFI_SLOTS:
            raise Error(f"more than {FFI_SLOTS:,} compiled functions are alive") from None
        return slot


def _free_slot(slot: int, _kept_until_now: object) -> None:
    _table[slot] = 0
    _free_slots.append(slot)


def _guarded(in_python: Callable[[int, int], None]) -> Callable[[int, int], int]:
    def run(record: int, arrays: int) -> int:
        try:
            in_python(record, arrays)
        except BaseException as exception:
            _this_thread.exception = exception
            return ctypes.addressof(_FAILED)
        return 0

    return run


def _explain(message: int) -> int:
    """The text of XLA's error. After Ctrl-C there is none, and the handler raises SIGINT again."""
    is_interrupt = True
    try:
        interrupts.reraise()
        is_interrupt = False
        if message == ctypes.addressof(_FAILED):
            raise vars(_this_thread).pop("exception")
        raise_failure(message)
    except BaseException as raised:
        exception = raised
    if is_interrupt or (isinstance(exception, KeyboardInterrupt) and interrupts.callback()):
        _raise_at_next_signal(exception)
        return 0
    text = exception.message if type(exception) is Error else "".join(format_exception(exception))
    _this_thread.message = ctypes.create_string_buffer(text.encode(errors="replace"))
    return ctypes.addressof(_this_thread.message)


_EXPLAIN = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(_explain)


def _raise_at_next_signal(exception: BaseException) -> None:
    """XLA cannot carry an exception, but a signal handler can raise it once the call returns."""

    def once(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        raise exception

    usual = signal.signal(signal.SIGINT, once)
