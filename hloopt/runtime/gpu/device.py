"""What a back end provides: one queue, which does its work in order."""

from collections.abc import Sequence
from typing import Any, Protocol


class Device(Protocol):
    """Buffers, modules and kernels are whatever the back end likes. A failure raises `Error`."""

    def allocate(self, size: int) -> Any: ...

    def release(self, buffer: Any) -> None: ...

    def upload(self, buffer: Any, address: int, size: int) -> None: ...

    def download(self, buffer: Any, offset: int, address: int, size: int) -> None: ...

    def load(self, code: bytes) -> Any: ...

    def unload(self, module: Any) -> None: ...

    def kernel(self, module: Any, name: str) -> Any: ...

    def launch(
        self, kernel: Any, sizes: Sequence[int], buffers: Sequence[Any], numbers: Sequence[int]
    ) -> None:
        """`sizes` are the grid's three and a block's three. A number is its bits, in 64."""

    def wait(self) -> None: ...
