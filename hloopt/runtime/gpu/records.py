"""The memory that Python fills in, and the native routines read."""

from collections import defaultdict
from ctypes import Structure, addressof, c_uint64

BUCKETS = 1021
POOL = 1
"""In the place of a host address, it makes the key of a size's idle buffers."""


def _words(*names: str) -> list[tuple[str, type[c_uint64]]]:
    return [(name, c_uint64) for name in names]


class Buffer(Structure):
    """Its address is the handle that a program holds.

    `memory` is its address on a CUDA device. `host` is the address of the array that it stands
    for, if any; no copy is made between the two. `pool` is the `Entry` that it returns to when it
    is released, if any, and `following` the next idle buffer there.
    """

    _fields_ = _words("memory", "host", "pool", "following")


class Entry(Structure):
    """A key of two words, and its value."""

    _fields_ = _words("first", "second", "value", "following")


class Queue(Structure):
    """CUDA's context and stream, and the driver's functions. All are zero for another back end."""

    _fields_ = _words("context", "stream", "push", "pop", "upload", "download", "launch", "wait")


class Run(Structure):
    """What a program's routines work on.

    `own` is the `Table` of its kernels and constants. `buffers` is the device's, of idle buffers
    and of arrays that are on the device. `queue` is zero until the program opens the device.
    """

    _fields_ = _words("failed", "own", "buffers", "queue")


class Table:
    """A hash table in which native code finds entries, and changes their values."""

    def __init__(self) -> None:
        self._buckets = (c_uint64 * BUCKETS)()
        self._chains: dict[int, dict[tuple[int, int], Entry]] = defaultdict(dict)
        self.address = addressof(self._buckets)

    def entry(self, first: int, second: int) -> Entry:
        """A new one has the value zero."""
        chain = self._chains[bucket := (first + second) % BUCKETS]
        if (first, second) not in chain:
            chain[first, second] = made = Entry(first, second, 0, self._buckets[bucket])
            self._buckets[bucket] = addressof(made)
        return chain[first, second]

    def remove(self, first: int, second: int) -> Entry:
        chain = self._chains[bucket := (first + second) % BUCKETS]
        removed, head = chain.pop((first, second)), 0
        for entry in chain.values():
            entry.following, head = head, addressof(entry)
        self._buckets[bucket] = head
        return removed
