"""What a program asks of the Python process around it: JAX's callbacks, and LAPACK.

Native code and the interpreter both come here, so each call has one definition. Nothing here
needs xDSL, because code from the cache runs without it.
"""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hloopt.errors import Error

Array: TypeAlias = NDArray[Any]
Callback: TypeAlias = Callable[..., Sequence[Any]]
"""It takes an array for each operand and returns one for each result. A token is None."""
ArrayType: TypeAlias = tuple[tuple[int, ...], str]
"""A shape, and NumPy's name for the element type."""

CALLBACK_TARGETS = ("xla_ffi_python_cpu_callback", "xla_ffi_partitioned_python_cpu_callback")


class HostCall(NamedTuple):
    """A `stablehlo.custom_call`, as plain data. The type of a token is None."""

    target: str
    options: tuple[tuple[str, int], ...]
    operands: tuple[ArrayType | None, ...]
    results: tuple[ArrayType | None, ...]


class HostCallError(Exception):
    """The call cannot be made. Whoever knows where it stands makes an `Error` of this."""


def is_host_target(target: str) -> bool:
    return target in CALLBACK_TARGETS


def dtype_named(name: str) -> np.dtype[Any]:
    if name not in np.sctypeDict:
        import_module("ml_dtypes")  # It teaches NumPy its names, and is slow to import.
    return np.dtype(name)


def checked_callbacks(callbacks: Iterable[Callback]) -> tuple[Callback, ...]:
    if isinstance(callbacks, Iterable) and all(map(callable, given := tuple(callbacks))):
        return given
    raise Error(f"callbacks must be a list of functions, not {callbacks!r:.200}")


def perform(
    call: HostCall,
    callbacks: Sequence[Callback],
    operands: Sequence[Array],
    results: Sequence[Array],
) -> None:
    """Fill in the results. Tokens have no arrays here, and the operands are only read."""
    index = dict(call.options)["index"]
    if index >= len(callbacks):
        raise HostCallError(
            f"reached callback {index}, but was given {len(callbacks) or 'no'} callbacks",
            "it comes from jax.debug.print, jax.pure_callback or io_callback, whose code is"
            " not in the program; use hloopt.jax, or pass callbacks=[...] to hloopt.compile",
        )
    copies = (np.array(x, order="C") for x in operands)  # The callback may keep or change them.
    returned = callbacks[index](*[type_ and next(copies) for type_ in call.operands])
    if not isinstance(returned, Sequence) or len(returned) != len(call.results):
        count = len(call.results)
        raise HostCallError(f"needs callback {index} to return a sequence of length {count}")
    arrays = [np.asarray(x) for x, type_ in zip(returned, call.results) if type_]
    for x, result in zip(arrays, results):
        if (x.shape, x.dtype) != (result.shape, result.dtype):
            wanted, found = (f"{y.dtype}{list(y.shape)}" for y in (result, x))
            raise HostCallError(f"needs callback {index} to return {wanted}, not {found}")
        result[...] = x
