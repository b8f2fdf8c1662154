"""One program's use of a device: its routines, its kernels and its constants."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, cast

from hloopt.codegen.image import Image
from hloopt.errors import Error
from hloopt.runtime import cache as disk
from hloopt.runtime import linker
from hloopt.runtime.gpu import turns
from hloopt.runtime.gpu.cuda import Cuda
from hloopt.runtime.gpu.device import Device, Launcher
from hloopt.runtime.gpu.memory import DeviceMemory, memory_of
from hloopt.runtime.gpu.records import Run, Table
from hloopt.targets.target import host

_QUEUED = ("upload", "download", "launch", "wait")
_ROUTINES = ("open", "allocate", "constant", "argument", "release", *_QUEUED)
_IN_PYTHON = ("open", "allocate", "constant", "weight", "kernel", "report", *_QUEUED)


@cache
def open_device(backend: str) -> Device:
    """The process's device for cuda or vulkan."""
    if backend == "cuda":
        return Cuda()
    from hloopt.runtime.gpu.vulkan import Vulkan

    return Vulkan()


@cache
def _routines_image() -> Image:
    if (image := disk.fetch("gpu routines")) is None:
        from hloopt.codegen import backend
        from hloopt.runtime.gpu import native

        code = backend.generate(native.module_text(), host(), opt_level=0)
        disk.store("gpu routines", image := Image([code]))
    return image


class DeviceSession:
    """Each has its own copy of the native routines, linked to its own state."""

    def __init__(self) -> None:
        self._state = state = _State()
        self._callbacks = {f"gpu_python_{name}": state.callback(name) for name in _IN_PYTHON}
        imports = {
            name: ctypes.cast(callback, ctypes.c_void_p).value or 0
            for name, callback in self._callbacks.items()
        }
        imports["gpu_run"] = ctypes.addressof(state.run)
        names = [f"hloopt_gpu_{name}" for name in _ROUTINES]
        self._library = linker.link(_routines_image(), imports, names)
        self.routines = {name: self._library[name] for name in names}
        turns.after_death(self, state.close)

    @contextmanager
    def running(self, on_open: Callable[[DeviceMemory], None]) -> Iterator[None]:
        """One run of the program, which says what device it is for by opening it."""
        state = self._state
        with turns.turn():
            outer = state.failure
            state.on_open, state.failure, state.run.failed, state.run.queue = on_open, None, 0, 0
            try:
                yield
            except BaseException as error:
                state.finish_copies()
                turns.between_turns(state.close)
                raise state.failure or error from None
            finally:
                state.on_open, state.failure, state.run.failed = None, outer, outer is not None


class _State:
    memory: DeviceMemory
    device: Device

    def __init__(self) -> None:
        self.failure: BaseException | None = None
        self.on_open: Callable[[DeviceMemory], None] | None = None
        self.run = Run()
        self._forget()

    def _forget(self) -> None:
        self._is_open, self._own = False, Table()
        self.run.own = self._own.address
        self._constants: list[int] = []
        self._modules: dict[int, Any] = {}
        self._kernels: dict[int, Any] = {}

    def callback(self, name: str) -> Any:
        """An exception cannot pass through native code, so the first is kept."""
        method = getattr(self, name)

        def call(*words: int) -> int:
            try:
                return method(*words) or 0
            except BaseException as failure:
                self.failure, self.run.failed = self.failure or failure, 1
                return 0

        return ctypes.CFUNCTYPE(*[ctypes.c_uint64] * method.__code__.co_argcount)(call)

    def finish_copies(self) -> None:
        """After a failure, before the arrays that they fill can be freed."""
        if self._is_open:
            with suppress(Error):
                self.device.wait()

    def close(self) -> None:
        if not self._is_open:
            return
        constants, modules = self._constants, self._modules.values()
        self._forget()
        self.memory.programs -= 1
        self.memory.free(constants)
        self.memory.free_pools()
        for module in modules:
            with suppress(Error):
                self.device.unload(module)

    # What `native.py` calls for the things that are done once

    def open(self, backend: int, length: int) -> None:
        if not self._is_open:
            self.device = open_device(ctypes.string_at(backend, length).decode())
            self.memory, self._is_open = memory_of(self.device), True
            self.memory.programs += 1
        self.run.buffers = self.memory.table.address
        self.run.queue = ctypes.addressof(self.device.queue)
        if self.on_open is not None:
            self.on_open(self.memory)

    def allocate(self, size: int) -> int:
        return self.memory.take(size, pooled=True)

    def constant(self, address: int, size: int) -> int:
        self._own.entry(address, size).value = handle = self.memory.copy_of(address, size)
        self._constants.append(handle)
        return handle

    def weight(self, address: int, size: int) -> int:
        self.memory.table.entry(address, size).value = handle = self.memory.copy_of(address, size)
        return handle

    def kernel(self, code: int, code_size: int, name: int, name_size: int) -> int:
        if code not in self._modules:
            load = partial(self.device.load, ctypes.string_at(code, code_size))
            self._modules[code] = self.memory.with_room(load)
        spelt = ctypes.string_at(name, name_size).decode()
        kernel = self.memory.with_room(partial(self.device.kernel, self._modules[code], spelt))
        self._own.entry(code, name).value = word = kernel if isinstance(kernel, int) else id(kernel)
        self._kernels[word] = kernel
        return word

    def report(self, field: int, status: int) -> None:
        raise cast(Cuda, self.device).queue_failure(field, status)

    # And for a back end that has no `Queue`

    def upload(self, handle: int, address: int, size: int) -> None:
        self.device.upload(self.memory.allocations[handle].buffer, address, size)

    def download(self, handle: int, offset: int, address: int, size: int) -> None:
        self.device.download(self.memory.allocations[handle].buffer, offset, address, size)

    def launch(self, kernel: int, record: int, buffers: int, numbers: int) -> None:
        given = (ctypes.c_uint64 * (6 + buffers + numbers)).from_address(record)[:]
        memory = [self.memory.allocations[handle].buffer for handle in given[6 : 6 + buffers]]
        launcher = cast(Launcher, self.device)
        launcher.launch(self._kernels[kernel], given[:6], memory, given[6 + buffers :])

    def wait(self) -> None:
        self.device.wait()
