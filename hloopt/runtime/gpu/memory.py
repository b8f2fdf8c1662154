"""A device's memory, which all programs share. Use it only during a turn."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from ctypes import addressof
from functools import cache
from typing import Any, NamedTuple, TypeVar

from hloopt.errors import Error
from hloopt.runtime.gpu.device import Device
from hloopt.runtime.gpu.records import POOL, Buffer, Entry, Table
from hloopt.runtime.kernel import Array

T = TypeVar("T")


class Allocation(NamedTuple):
    record: Buffer
    buffer: Any
    """The back end's."""
    size: int


class DeviceMemory:
    """A released buffer waits for the next request of its size, so a second run allocates nothing.
    Idle buffers are freed when memory runs out, and when a program is dropped."""

    def __init__(self, device: Device) -> None:
        self.device, self.table = device, Table()
        self.allocations: dict[int, Allocation] = {}
        """By handle."""
        self.programs = 0
        """How many are loaded."""
        self._pools: dict[int, Entry] = {}
        self._weights: Counter[tuple[int, int]] = Counter()

    def with_room(self, make: Callable[[], T]) -> T:
        """Something that takes memory on the device."""
        try:
            return make()
        except Error:
            if not (idle := [h for size in self._pools for h in iter(self._popper(size), 0)]):
                raise
        self.free(idle)
        return make()

    def _popper(self, size: int) -> Callable[[], int]:
        """What takes the next idle buffer of a size, and gives zero when there is none."""
        pool = self._pools[size] = self.table.entry(POOL, size)

        def pop() -> int:
            if handle := int(pool.value):
                pool.value = self.allocations[handle].record.following
            return handle

        return pop

    def take(self, size: int, *, pooled: bool) -> int:
        """A program's release of a `pooled` buffer makes it idle. Any other stays the taker's."""
        if not (handle := self._popper(size)()):
            buffer = self.with_room(lambda: self.device.allocate(size))
            record = Buffer(buffer if isinstance(buffer, int) else 0)
            self.allocations[handle := addressof(record)] = Allocation(record, buffer, size)
        self.allocations[handle].record.pool = addressof(self._pools[size]) if pooled else 0
        return handle

    def give_back(self, handle: int) -> None:
        if not self.programs:
            return self.free([handle])
        record, _, size = self.allocations[handle]
        pool = self._pools[size]
        record.pool, record.following, pool.value = addressof(pool), pool.value, handle

    def free(self, handles: Iterable[int]) -> None:
        """A device that has failed may refuse, which is no news."""
        buffers = [self.allocations.pop(handle).buffer for handle in handles]
        with suppress(Error):
            self.device.wait()
        for buffer in buffers:
            with suppress(Error):
                self.device.release(buffer)

    def free_pools(self) -> None:
        """Between turns, all their buffers are idle, or were left behind by a failure."""
        for pool in self._pools.values():
            pool.value = 0
        self.free([handle for handle, held in self.allocations.items() if held.record.pool])

    def copy_of(self, address: int, size: int) -> int:
        """A buffer that stands for host memory that does not change."""
        record, buffer, _ = self.allocations[handle := self.take(size, pooled=True)]
        if size:
            self.device.upload(buffer, address, size)
        record.host, record.pool = address, 0
        return handle

    def hold_weights(self, arrays: Iterable[Array]) -> None:
        """Each is copied when a program first needs it. Several kernels may hold one."""
        for key in map(_span, arrays):
            self._weights[key] += 1
            self.table.entry(*key)

    def drop_weights(self, arrays: Iterable[Array]) -> None:
        unheld = []
        for key in map(_span, arrays):
            self._weights[key] -= 1
            if not self._weights[key]:
                del self._weights[key]
                unheld.append(self.table.remove(*key).value)
        self.free(filter(None, unheld))

    @contextmanager
    def standing_in(self, array: Array, memory: int) -> Iterator[None]:
        """Meanwhile a program that is given this array works at this address of the device."""
        record = Buffer(memory, array.ctypes.data)
        self.table.entry(*_span(array)).value = addressof(record)
        try:
            yield
        finally:
            self.table.remove(*_span(array))


def _span(array: Array) -> tuple[int, int]:
    return array.ctypes.data, array.nbytes


memory_of = cache(DeviceMemory)
