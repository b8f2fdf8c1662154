"""A device through NVIDIA's driver API. It needs the driver, but no toolkit."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

from hloopt.errors import Error
from hloopt.runtime.gpu.records import Queue

LIBRARY = "libcuda.so.1"

_OUT = POINTER(c_void_p)
_CALLS: dict[str, list[Any]] = {
    "cuInit": [c_uint],
    "cuGetErrorName": [c_int, POINTER(c_char_p)],
    "cuDeviceGet": [POINTER(c_int), c_int],
    "cuDevicePrimaryCtxRetain": [_OUT, c_int],
    "cuCtxPushCurrent_v2": [c_void_p],
    "cuCtxPopCurrent_v2": [_OUT],
    "cuCtxSynchronize": [],
    "cuStreamCreate": [_OUT, c_uint],
    "cuStreamSynchronize": [c_void_p],
    "cuMemAlloc_v2": [POINTER(c_uint64), c_size_t],
    "cuMemFree_v2": [c_uint64],
    "cuMemcpyHtoDAsync_v2": [c_uint64, c_void_p, c_size_t, c_void_p],
    "cuMemcpyDtoHAsync_v2": [c_void_p, c_uint64, c_size_t, c_void_p],
    "cuModuleLoadDataEx": [_OUT, c_char_p, c_uint, POINTER(c_int), _OUT],
    "cuModuleUnload": [c_void_p],
    "cuModuleGetFunction": [_OUT, c_void_p, c_char_p],
    "cuLaunchKernel": [c_void_p, *[c_uint] * 7, c_void_p, _OUT, _OUT],
}
_QUEUE = {
    "push": "cuCtxPushCurrent_v2",
    "pop": "cuCtxPopCurrent_v2",
    "upload": "cuMemcpyHtoDAsync_v2",
    "download": "cuMemcpyDtoHAsync_v2",
    "launch": "cuLaunchKernel",
    "wait": "cuStreamSynchronize",
}
_NON_BLOCKING = 1
_NO_DEVICE = 100
_JIT_ERROR_LOG, _JIT_ERROR_LOG_SIZE = 5, 6


class Cuda:
    """The first visible device, in the context that other libraries in the process also use."""

    def __init__(self) -> None:
        try:
            library = ctypes.CDLL(LIBRARY)
            self._functions = {name: library[name] for name in _CALLS}
        except (OSError, AttributeError) as error:
            raise Error("no CUDA driver was found", notes=[str(error)]) from None
        for name, function in self._functions.items():
            function.argtypes, function.restype = _CALLS[name], c_int
        self._checked("cuInit", 0)
        self._checked("cuDeviceGet", byref(device := c_int()), 0)
        self._checked("cuDevicePrimaryCtxRetain", byref(context := c_void_p()), device)
        entries = {key: ctypes.cast(self._functions[_QUEUE[key]], c_void_p).value for key in _QUEUE}
        self.queue = Queue(context.value, **entries)
        self.queue.stream = self._make("cuStreamCreate", _NON_BLOCKING)

    def _failure(self, name: str, status: int) -> Error:
        known = not self._functions["cuGetErrorName"](status, byref(text := c_char_p()))
        cause = text.value.decode() if known and text.value else f"status {status}"
        if status == _NO_DEVICE:
            return Error("the CUDA driver found no device", notes=[f"{name} gave {cause}"])
        return Error(f"{name} failed: {cause}")

    def queue_failure(self, offset: int, status: int) -> Error:
        """Of the function at this offset in the `Queue`."""
        name = next(name for key, name in _QUEUE.items() if getattr(Queue, key).offset == offset)
        return self._failure(name, status)

    def _checked(self, name: str, *args: Any) -> None:
        if status := self._functions[name](*args):
            raise self._failure(name, status)

    def _call(self, name: str, *args: Any) -> None:
        """The thread's own context, which may be another device's, is current again afterwards."""
        self._checked("cuCtxPushCurrent_v2", self.queue.context)
        try:
            self._checked(name, *args)
        finally:
            self._checked("cuCtxPopCurrent_v2", byref(c_void_p()))

    def _make(self, name: str, *args: Any) -> int:
        self._call(name, byref(made := c_void_p()), *args)
        return made.value or 0

    def allocate(self, size: int) -> int:
        self._call("cuMemAlloc_v2", byref(address := c_uint64()), max(size, 1))
        return address.value

    def release(self, buffer: int) -> None:
        self._call("cuMemFree_v2", buffer)

    def upload(self, buffer: int, address: int, size: int) -> None:
        self._call("cuMemcpyHtoDAsync_v2", buffer, address, size, self.queue.stream)

    def download(self, buffer: int, offset: int, address: int, size: int) -> None:
        self._call("cuMemcpyDtoHAsync_v2", address, buffer + offset, size, self.queue.stream)

    def load(self, code: bytes) -> int:
        log = ctypes.create_string_buffer(4096)
        options = (c_int * 2)(_JIT_ERROR_LOG, _JIT_ERROR_LOG_SIZE)
        values = (c_void_p * 2)(ctypes.addressof(log), len(log))
        try:
            return self._make("cuModuleLoadDataEx", code, len(options), options, values)
        except Error as error:
            error.notes = [*error.notes, *log.value.decode(errors="replace").splitlines()]
            raise

    def unload(self, module: int) -> None:
        self._call("cuModuleUnload", module)

    def kernel(self, module: int, name: str) -> int:
        return self._make("cuModuleGetFunction", module, name.encode())

    def wait(self) -> None:
        self._call("cuStreamSynchronize", self.queue.stream)

    def wait_for_all_streams(self) -> None:
        self._call("cuCtxSynchronize")
