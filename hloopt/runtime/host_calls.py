"""Answering a running program's calls to the host, on whichever thread it runs.

An exception cannot pass through native code. So it stops the program as a failed assertion does,
with its text as the message, and is kept under that message's address for the caller to collect.
"""

import ctypes
import traceback
from collections import OrderedDict
from collections.abc import Sequence
from ctypes import c_char, c_int64, c_uint64, c_void_p
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hloopt.codegen.image import HostSite
from hloopt.errors import Error, Source
from hloopt.host import Array, Callback, HostCallError, buffers_of, perform

if TYPE_CHECKING:
    from hloopt.host.repeats import Repeater

_HOST = ctypes.CFUNCTYPE(None, c_int64, c_void_p, ctypes.POINTER(c_uint64))
_MOST_KEPT = 256
"""A caller that is not Python reads the message and never collects the exception."""

_raised: OrderedDict[int, tuple[object, BaseException]] = OrderedDict()


class Host(NamedTuple):
    """What one kernel's calls to the host are bound to."""

    callbacks: Sequence[Callback] = ()
    source: Source | None = None
    """For the place of an error."""

    def function(self, sites: Sequence[HostSite]) -> Any:
        """The C function that `image.HOST` names. Its code lives as long as the object."""
        host = self if sites else Host()  # A program's text can be large.
        repeaters = [_repeater(site) for site in sites]

        def answer(number: int, table: int, failure: Any) -> None:
            try:
                _answer(host, sites[number], repeaters[number], table)
            except BaseException as exception:
                failure[0] = _keep(exception)
            else:
                failure[0] = 0

        return _HOST(answer)


def reraise(failure: int) -> None:
    """After a call has failed with this message: raise what the host raised, if it did."""
    if failure in _raised:
        raise _raised.pop(failure)[1]


def _repeater(site: HostSite) -> "Repeater | None":
    from hloopt.host.repeats import Repeater

    return Repeater(site.call) if Repeater.suits(site.call) else None


def _answer(host: Host, site: HostSite, repeater: "Repeater | None", table: int) -> None:
    call = site.call
    operands, results = buffers_of(call)
    addresses = (c_uint64 * (len(operands) + len(results))).from_address(table)[:]
    try:
        if repeater is not None:
            repeater.answer(addresses)
            return
        arrays = [*map(_array_at, addresses, (*operands, *results))]
        perform(call, host.callbacks, arrays[: len(operands)], arrays[len(operands) :])
    except HostCallError as fault:
        problem, *notes = fault.args
        message, notes = f"@{call.target} {problem}", [*notes, *site.notes]
        raise Error(message, offset=site.offset, source=host.source, notes=notes) from None


def _array_at(address: int, type_: tuple[tuple[int, ...], np.dtype[Any]]) -> Array:
    shape, dtype = type_
    if not (size := prod(shape) * dtype.itemsize):
        return np.empty(shape, dtype)
    return np.ndarray(shape, dtype, memoryview((c_char * size).from_address(address)))


def _keep(exception: BaseException) -> int:
    ours = isinstance(exception, Error)
    text = str(exception) if ours else "".join(traceback.format_exception_only(exception)).strip()
    message = ctypes.create_string_buffer(text.replace("\0", " ").encode(errors="replace"))
    _raised[address := ctypes.addressof(message)] = message, exception
    if len(_raised) > _MOST_KEPT:
        _raised.popitem(last=False)
    return address
