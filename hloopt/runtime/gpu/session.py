"""The routines that a program's host code calls, and the device memory that it keeps."""

import ctypes
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from threading import RLock
from typing import Any

from hloopt.errors import Error
from hloopt.runtime.gpu.device import Device

_ROUTINES = {
    "open": 2,
    "allocate": 1,
    "release": 1,
    "upload": 3,
    "download": 4,
    "launch": 8,
    "wait": 0,
}
"""How many words each takes. Each returns one."""
_turns = RLock()


@cache
def open_device(backend: str) -> Device:
    """The process's device for cuda or vulkan."""
    if backend == "cuda":
        from hloopt.runtime.gpu.cuda import Cuda

        return Cuda()
    from hloopt.runtime.gpu.vulkan import Vulkan

    return Vulkan()


class DeviceSession:
    """An exception cannot pass through native code. So the first is kept, the routines then do
    nothing, and `wait` tells the program to stop."""

    def __init__(self) -> None:
        self._state = state = _State()
        self._callbacks = {
            name: ctypes.CFUNCTYPE(*[ctypes.c_uint64] * (1 + words))(state.guarded(name))
            for name, words in _ROUTINES.items()
        }
        self.routines = {
            f"hloopt_gpu_{name}": ctypes.cast(callback, ctypes.c_void_p).value or 0
            for name, callback in self._callbacks.items()
        }
        weakref.finalize(self, state.close).atexit = False

    @property
    def failure(self) -> BaseException | None:
        return self._state.failure

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One run of the program."""
        with _turns:
            try:
                yield
            except BaseException:
                self._state.close()
                raise


class _State:
    """A buffer outlives its release, to serve the next request of its size. The queue's order
    makes that safe, and a second run allocates nothing."""

    device: Device

    def __init__(self) -> None:
        self.failure: BaseException | None = None
        self._buffers: list[tuple[Any, int]] = []
        """Each with its size, by handle."""
        self._idle: dict[int, list[int]] = defaultdict(list)
        self._modules: dict[int, Any] = {}
        self._kernels: dict[tuple[int, int], Any] = {}

    def guarded(self, name: str) -> Callable[..., int]:
        routine = getattr(self, name)

        def call(*words: int) -> int:
            if self.failure is None:
                try:
                    return routine(*words) or 0
                except BaseException as failure:
                    self.failure = failure
            return 1

        return call

    def close(self) -> None:
        """Give everything back. A device that has failed may refuse, which is no news."""
        buffers, modules = [buffer for buffer, _ in self._buffers], [*self._modules.values()]
        self.failure = None
        for held in (self._buffers, self._idle, self._modules, self._kernels):
            held.clear()
        if not buffers and not modules:
            return
        with _turns:
            with suppress(Error):
                self.device.wait()
            for give_back, items in ((self.device.release, buffers), (self.device.unload, modules)):
                for item in items:
                    with suppress(Error):
                        give_back(item)

    # The routines. A text comes as an address and a length.

    def open(self, *backend: int) -> None:
        self.device = open_device(ctypes.string_at(*backend).decode())

    def allocate(self, size: int) -> int:
        if idle := self._idle[size]:
            return idle.pop()
        self._buffers.append((self.device.allocate(size), size))
        return len(self._buffers) - 1

    def release(self, handle: int) -> None:
        self._idle[self._buffers[handle][1]].append(handle)

    def upload(self, handle: int, address: int, size: int) -> None:
        if size:
            self.device.upload(self._buffers[handle][0], address, size)

    def download(self, handle: int, offset: int, address: int, size: int) -> None:
        if size:
            self.device.download(self._buffers[handle][0], offset, address, size)

    def launch(self, *words: int) -> None:
        code, code_size, name, name_size, record, _, buffers, numbers = words
        if code not in self._modules:
            self._modules[code] = self.device.load(ctypes.string_at(code, code_size))
        if (code, name) not in self._kernels:
            spelt = ctypes.string_at(name, name_size).decode()
            self._kernels[code, name] = self.device.kernel(self._modules[code], spelt)
        given = (ctypes.c_uint64 * (6 + buffers + numbers)).from_address(record)[:]
        memory = [self._buffers[handle][0] for handle in given[6 : 6 + buffers]]
        self.device.launch(self._kernels[code, name], given[:6], memory, given[6 + buffers :])

    def wait(self) -> None:
        self.device.wait()
