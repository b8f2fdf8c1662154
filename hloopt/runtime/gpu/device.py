"""What a back end provides: one queue, which does its work in order."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

from hloopt.runtime.gpu.records import Queue


class Device(Hashable, Protocol):
    """Buffers, modules and kernels are whatever the back end likes. A failure raises `Error`."""

    queue: Queue
    """If it is filled in, native code launches the kernels, and buffers and kernels are addresses.
    If not, the device is a `Launcher`."""

    def allocate(self, size: int) -> Any: ...

    def release(self, buffer: Any) -> None: ...

    def upload(self, buffer: Any, address: int, size: int) -> None: ...

    def download(self, buffer: Any, offset: int, address: int, size: int) -> None: ...

    def load(self, code: bytes) -> Any: ...

    def unload(self, module: Any) -> None: ...

    def kernel(self, module: Any, name: str) -> Any: ...

    def wait(self) -> None: ...


class Launcher(Protocol):
    def launch(
        self, kernel: Any, sizes: Sequence[int], buffers: Sequence[Any], numbers: Sequence[int]
    ) -> None:
        """`sizes` are the grid's three and a block's three. A number is its bits, in 64."""
