"""The native code of the `hloopt_gpu_*` routines, which a program's host code calls.

On CUDA they call the driver themselves. They turn to the `gpu_python_*` functions of `session.py`
for what is done once, such as loading a kernel, and for a back end that is driven from Python.
After a failure they do nothing, and `wait` tells the program to stop.
"""

from collections.abc import Callable
from ctypes import Structure

from hloopt.codegen.runtime_library.registers import Register, Word
from hloopt.codegen.runtime_library.routines import Cell, Routine, succeeded
from hloopt.runtime.gpu.records import BUCKETS, POOL, Buffer, Entry, Queue, Run
from hloopt.targets.target import host

_Body = Callable[..., Register | None]
_ROUTINES: dict[str, _Body] = {}
_RUN = "gpu_run"
_SIZES = 6
"""The words that a launch's record starts with."""


def module_text() -> str:
    symbols = {_RUN: f"@{_RUN} = external global i64"}
    for name, body in _ROUTINES.items():
        r = Routine(symbols, f"hloopt_gpu_{name}", body.__code__.co_argcount - 1)
        # What a routine gives after a failure is no handle, and is `wait`'s word to stop.
        (result := Cell(r, r.stack(8))).set(1)
        with r.when(_run(r).failed.get().eq(0)):
            result.set(body(r, *r.args) or 0)
        r.finish(result.get())
    return "\n".join([f'target triple = "{host().triple}"', *symbols.values()])


def _routine(body: _Body) -> _Body:
    _ROUTINES[body.__name__.strip("_")] = body
    return body


class _Fields:
    """The cells of one of `records.py`'s structures."""

    def __init__(self, r: Routine, layout: type[Structure], address: Register) -> None:
        self._r, self._layout, self._address = r, layout, address

    def __getattr__(self, name: str) -> Cell:
        return Cell(self._r, self._address + getattr(self._layout, name).offset)


def _run(r: Routine) -> _Fields:
    return _Fields(r, Run, r.address(_RUN))


def _queue(r: Routine) -> _Fields:
    return _Fields(r, Queue, _run(r).queue.get())


def _find(r: Routine, table: Cell, first: Word, second: Register) -> Register:
    """The address of a `Table`'s entry, or null."""
    total = second + first

    def is_another(at: Register) -> Register:
        entry = _Fields(r, Entry, at)
        return r.choose(
            at.ne(0), lambda: entry.first.get().ne(first) | entry.second.get().ne(second)
        )

    head = Cell(r, table.get() + (total - total / BUCKETS * BUCKETS) * 8).get()
    return r.repeat([head], is_another, lambda at: [_Fields(r, Entry, at).following.get()])[0]


def _value(r: Routine, entry: Register) -> Register:
    return r.choose(entry.ne(0), _Fields(r, Entry, entry).value.get)


def _or_else(r: Routine, word: Register, make: Callable[[], Register]) -> Register:
    return word | r.choose(word.eq(0), make)


def _enqueue(
    r: Routine, name: str, to_python: list[Word], to_driver: Callable[[Register], list[Word]]
) -> None:
    """Call a function of the `Queue`; `to_driver` gets the stream. Our context is current for no
    longer, since a program may call back into code that uses another device."""
    queue = _queue(r)

    def call(field: str, *args: Word) -> Register:
        status = r.call(getattr(queue, field).get(), *args)
        with r.when(~succeeded(status)):
            r.call("gpu_python_report", getattr(Queue, field).offset, status & 0xFFFFFFFF)
        return succeeded(status)

    with r.when(in_python := queue.context.get().eq(0)):
        r.call(f"gpu_python_{name}", *to_python)
    with r.when(r.choose(~in_python, lambda: call("push", queue.context.get()))):
        call(name, *to_driver(queue.stream.get()))
        call("pop", r.stack(8))


# A text comes as an address and a length.


@_routine
def _open(r: Routine, backend: Register, length: Register) -> None:
    with r.when(_run(r).queue.get().eq(0)):
        r.call("gpu_python_open", backend, length)


@_routine
def allocate(r: Routine, size: Register) -> Register:
    pool = _find(r, _run(r).buffers, POOL, size)
    with r.when((idle := _value(r, pool)).ne(0)):
        _Fields(r, Entry, pool).value.set(_Fields(r, Buffer, idle).following.get())
    return _or_else(r, idle, lambda: r.call("gpu_python_allocate", size))


@_routine
def constant(r: Routine, address: Register, size: Register) -> Register:
    """The device's lasting copy of one of the program's constants."""
    known = _value(r, _find(r, _run(r).own, address, size))
    return _or_else(r, known, lambda: r.call("gpu_python_constant", address, size))


@_routine
def argument(r: Routine, address: Register, size: Register) -> Register:
    """The buffer for an argument: a weight's lasting copy, a device array, or else any."""
    entry = _find(r, _run(r).buffers, address, size)

    def kept() -> Register:
        return _or_else(r, _value(r, entry), lambda: r.call("gpu_python_weight", address, size))

    return _or_else(r, r.choose(entry.ne(0), kept), lambda: r.call("hloopt_gpu_allocate", size))


@_routine
def release(r: Routine, handle: Register) -> None:
    """The next request of its size gets it. The queue's order makes that safe."""
    buffer = _Fields(r, Buffer, handle)
    with r.when(buffer.pool.get().ne(0)):
        idle = _Fields(r, Entry, buffer.pool.get()).value
        buffer.following.set(idle.get())
        idle.set(handle)


@_routine
def upload(r: Routine, handle: Register, address: Register, size: Register) -> None:
    buffer = _Fields(r, Buffer, handle)
    with r.when(size.ne(0) & buffer.host.get().ne(address)):
        to = buffer.memory.get()
        _enqueue(r, "upload", [handle, address, size], lambda on: [to, address, size, on])


@_routine
def download(
    r: Routine, handle: Register, offset: Register, address: Register, size: Register
) -> None:
    buffer = _Fields(r, Buffer, handle)
    with r.when(size.ne(0) & buffer.host.get().ne(address)):
        source = buffer.memory.get() + offset
        given: list[Word] = [handle, offset, address, size]
        _enqueue(r, "download", given, lambda on: [address, source, size, on])


@_routine
def launch(
    r: Routine,
    code: Register,
    code_size: Register,
    name: Register,
    name_size: Register,
    record: Register,
    record_size: Register,
    buffers: Register,
    numbers: Register,
) -> None:
    """The record holds the sizes, each buffer's handle, and the bits of each number."""
    known = _value(r, _find(r, _run(r).own, code, name))
    kernel = _or_else(
        r, known, lambda: r.call("gpu_python_kernel", code, code_size, name, name_size)
    )

    def to_driver(stream: Register) -> list[Word]:
        """It takes the address of each parameter, and a `Buffer` starts with its own."""
        places = r.stack((buffers + numbers) * 8)

        def place(at: Register) -> None:
            word = Cell(r, record + (at + _SIZES) * 8)
            Cell(r, places + at * 8).set((at < buffers).select(word.get(), word.address))

        r.each(buffers + numbers, place)
        sizes = [Cell(r, record + 8 * at).get() for at in range(_SIZES)]
        return [kernel, *sizes, 0, stream, places, 0]

    with r.when(kernel.ne(0)):
        _enqueue(r, "launch", [kernel, record, buffers, numbers], to_driver)


@_routine
def wait(r: Routine) -> Register:
    _enqueue(r, "wait", [], lambda stream: [stream])
    return _run(r).failed.get()
