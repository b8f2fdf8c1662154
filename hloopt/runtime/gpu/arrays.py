"""Results that stay on a CUDA device."""

from functools import partial
from math import prod
from threading import Event
from typing import Any, cast

import numpy as np

from hloopt.runtime.gpu import dlpack, turns
from hloopt.runtime.gpu.cuda import Cuda
from hloopt.runtime.gpu.dlpack import View
from hloopt.runtime.gpu.memory import DeviceMemory
from hloopt.runtime.kernel import Array


class DeviceArray:
    """Pass it to another kernel, or to a library's `from_dlpack`. `np.asarray` copies it."""

    def __init__(self, memory: DeviceMemory, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape, self.dtype = shape, dtype
        handle = memory.take(prod(shape) * dtype.itemsize, pooled=False)
        self._memory, self._address = memory, memory.allocations[handle].buffer
        self._exported = Event()
        turns.after_death(self, partial(_give_back, memory, handle, self._exported))

    def __repr__(self) -> str:
        return f"<hloopt device array of {self.dtype.name}, shape {self.shape}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle is NumPy's array, since it could not own the device's memory."""
        return np.asarray, (np.asarray(self),)

    def _view(self) -> View:
        return View(self._address, self.shape, self.dtype, self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an array on the device reaches the host only as a copy")
        array = np.empty(self.shape, self.dtype)
        with turns.turn():
            download(self._memory, self._address, array)
        return np.asarray(array, dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.DEVICE

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: Any = None,
    ) -> Any:
        """The call that made it has waited for the device, so it is ready on any stream."""
        if copy or (dl_device is not None and tuple(dl_device) != dlpack.DEVICE):
            raise BufferError("it is passed only where it lies; np.asarray makes a copy")
        self._exported.set()
        return dlpack.capsule_of(self._view())


def _give_back(memory: DeviceMemory, handle: int, exported: Event) -> None:
    if exported.is_set():  # Another library may let go of it while its own kernels still read it.
        cast(Cuda, memory.device).wait_for_all_streams()
    memory.give_back(handle)


def view_of(array: Any, memory: DeviceMemory, label: str) -> View:
    if not isinstance(array, DeviceArray):
        return dlpack.borrow(array, memory.device.queue.stream, label)
    if array._exported.is_set():  # Another library may be writing to it.
        cast(Cuda, memory.device).wait_for_all_streams()
    return array._view()


def download(memory: DeviceMemory, address: int, array: Array) -> None:
    if array.size:
        memory.device.download(address, 0, array.ctypes.data, array.nbytes)
        memory.device.wait()


def upload(memory: DeviceMemory, address: int, array: Array) -> None:
    if array.size:
        memory.device.upload(address, array.ctypes.data, array.nbytes)
        memory.device.wait()
