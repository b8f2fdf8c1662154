"""Where hloopt enters JAX. One hook marks a function as JAX traces it, and another
rewrites the marked parts of a module on its way to XLA. All else is JAX's own work."""

import inspect
import os
import sys
import warnings
import weakref
from collections.abc import Callable
from functools import cache, partial, wraps
from math import prod
from typing import Any

import jax

from hloopt.formats.jax_internals import private, replace
from hloopt.jax import closures
from hloopt.jax.modes import Mode
from hloopt.jax.rewriting import rewritten

Function = Callable[..., Any]

_FEATURE = "hloopt.jax.jit, optimize or enable"
_JAX = os.path.dirname(jax.__file__) + os.sep
_LARGE_DONATION = 1 << 20

enabled = jax.make_user_context(None)  # type: ignore[no-untyped-call]
"""The `Mode` of every other `jax.jit`, or None. It is part of the keys of JAX's caches."""


class Marked:
    """A function with a mode. It is another function to JAX, whose caches are by function.

    It holds the function weakly, as those caches do. The jitted function keeps that alive.
    """

    def __init__(self, function: Function, mode: Mode) -> None:
        self.mode, self.has_warned = mode, False
        self.__name__ = getattr(getattr(function, "func", function), "__name__", "function")
        self._function: Callable[[], Any]
        try:
            self._function = weakref.ref(function)
        except TypeError:
            self._function = lambda: function

    @property
    def __wrapped__(self) -> Any:
        return self._function()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._function()(*args, **kwargs)


@cache
def install() -> None:
    """They stay for good, and pass on untouched what has no mark."""
    hide_from_locations = private("jax._src.source_info_util.register_exclusion", _FEATURE)
    hide_from_locations(os.path.dirname(__file__) + os.sep)
    replace("jax._src.pjit._trace_for_jit", ["fun"], _marking, _FEATURE)
    replace("jax._src.compiler.compile_or_get_cached", _COMPILER, _rewriting, _FEATURE)
    closures.install(_FEATURE)


def _marking(trace: Function) -> Function:
    @wraps(trace)
    def hooked(fun: Function, *args: Any, **kwargs: Any) -> Any:
        traced = trace(fun, *args, **kwargs)
        mode = fun.mode if isinstance(fun, Marked) else enabled.value
        if mode is None or (mode.everywhere and _is_one_op(fun)):
            return traced
        params = traced.params | {"name": mode.marked(traced.params["name"])}
        if isinstance(fun, Marked) and not mode.in_place:
            _warn_of_copies(fun, params)
            params["donated_invars"] = (False,) * len(params["donated_invars"])
        return traced._replace(params=params)

    return hooked


def _is_one_op(function: Any) -> bool:
    """Whether JAX jitted it for its op-by-op mode, as it does the inside of `jnp.sin`.

    Such a function is in JAX's source, and has no name there but that of its jitted form.
    """
    while True:
        if isinstance(function, partial):
            function = function.func
            continue
        module = sys.modules.get(getattr(function, "__module__", ""))
        if getattr(module, getattr(function, "__name__", ""), None) is function:
            return False
        if not hasattr(function, "__wrapped__"):
            return inspect.isfunction(function) and function.__code__.co_filename.startswith(_JAX)
        function = function.__wrapped__


def _warn_of_copies(function: Marked, params: dict[str, Any]) -> None:
    pairs = zip(params["jaxpr"].in_avals, params["donated_invars"])
    size = sum(prod(aval.shape) * aval.dtype.itemsize for aval, donated in pairs if donated)
    if isinstance(size, int) and size >= _LARGE_DONATION and not function.has_warned:
        function.has_warned = True
        warnings.warn(
            f"{function.__name__} donates {size:,} bytes, which hloopt.jax.jit leaves unchanged;"
            " pass in_place=True to update them in place",
            stacklevel=1,
        )


_COMPILER = ["backend", "computation", "host_callbacks", "executable_devices"]
"""Their positions differ between versions of JAX."""


def _rewriting(compile_: Function) -> Function:
    """The persistent cache comes after this, so it never takes one compiler's code for the
    other's."""
    signature = inspect.signature(compile_)

    @wraps(compile_)
    def hooked(*args: Any, **kwargs: Any) -> Any:
        named = signature.bind(*args, **kwargs).arguments
        backend, module, callbacks, devices = (named[name] for name in _COMPILER)
        local = sum(device.process_index == backend.process_index() for device in devices)
        module, callbacks = rewritten(module, backend.platform, local, callbacks)
        return compile_(**named | {"computation": module, "host_callbacks": callbacks})

    return hooked
