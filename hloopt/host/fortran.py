"""Calling SciPy's LAPACK and BLAS on each matrix of a batch, without the GIL."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hloopt.host import HostCallError

_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Workspace(NamedTuple):
    """Stands for two arguments: an array, and its length, for which the routine is asked."""

    dtype: DTypeLike


Argument = NDArray[Any] | Workspace | int | str
"""An array's first axis is the batch. If that has one member, all the calls share it."""


def scratch(size: int, dtype: DTypeLike) -> NDArray[Any]:
    return np.empty((1, max(size, 1)), dtype)


class Calls(NamedTuple):
    """One routine's calls, which can be made again."""

    routine: Callable[..., None]
    addresses: list[list[int]]
    arrays: list[NDArray[Any]]
    """They must outlive the addresses."""

    def make(self) -> None:
        for row in self.addresses:
            self.routine(*row)


def call_each(name: str, members: NDArray[np.intp], *arguments: Argument) -> Calls | None:
    """Call a routine for these members of the batch. Fortran takes everything by address."""
    if not members.size:
        return None
    arrays: list[NDArray[Any]] = []
    spaces = []
    for argument in arguments:
        if isinstance(argument, Workspace):
            spaces.append(len(arrays))
            arrays += [np.zeros(1, argument.dtype), _scalar(-1)]
        else:
            arrays.append(argument if isinstance(argument, np.ndarray) else _scalar(argument))
    routine = _routine(name, len(arrays))
    addresses = [array.ctypes.data for array in arrays]
    steps = [array.strides[0] if len(array) > 1 else 0 for array in arrays]
    if spaces:
        routine(*(members[:1] * steps + addresses).tolist())
    for at in spaces:
        # A length in an f32 may have been rounded down.
        size = int(arrays[at][0].real.item() * (1 + 2**-22)) + 1
        arrays[at : at + 2] = scratch(size, arrays[at].dtype), _scalar(size)
        addresses[at : at + 2] = [array.ctypes.data for array in arrays[at : at + 2]]
    (calls := Calls(routine, (members[:, None] * steps + addresses).tolist(), arrays)).make()
    return calls


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep OpenBLAS from using its threads meanwhile. Another BLAS is left as it is."""
    count, set_count = _thread_controls()
    if (before := count()) > 1:
        set_count(1)
    try:
        yield
    finally:
        if before > 1:
            set_count(before)


@cache
def _thread_controls() -> tuple[Callable[[], int], Callable[[int], object]]:
    """SciPy's wheels put a prefix on OpenBLAS's names."""
    library = ctypes.PyDLL(_module("lapack").__file__)
    for name in ("scipy_openblas_{}_num_threads", "openblas_{}_num_threads"):
        if hasattr(library, name.format("get")):
            return library[name.format("get")], library[name.format("set")]
    return lambda: 1, lambda _: None


def _scalar(value: int | str) -> NDArray[Any]:
    return np.array([value], "S1" if isinstance(value, str) else np.int32)


@cache
def _routine(name: str, count: int) -> Callable[..., None]:
    library = "blas" if name.endswith("trsm") else "lapack"
    capsule = _module(library).__pyx_capi__[name]
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * count)(
        _pointer_in(capsule, _name_of(capsule))
    )


def _module(library: str) -> Any:
    try:
        return import_module(f"scipy.linalg.cython_{library}")
    except ImportError as error:
        raise HostCallError(f"needs SciPy's LAPACK: {error}", "pip install scipy") from None
