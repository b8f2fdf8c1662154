"""`jit`: a JAX function as hloopt's native code."""

from collections.abc import Hashable, Sequence
from functools import wraps
from typing import Any

import jax
import numpy as np

from hloopt import api
from hloopt.errors import Error
from hloopt.formats.jax_internals import private
from hloopt.jax.calls import (
    Call,
    Function,
    Names,
    Numbers,
    Statics,
    also_a_decorator,
    is_plain_jit,
    tracing,
)
from hloopt.jax.lowering import lowered, wants_locations

_LARGEST_LITERAL = 1024
"""A closed-over array with more elements is passed to the code, not written into it."""


@also_a_decorator
def jit(
    function: Function,
    /,
    *steps: str,
    static_argnums: Numbers = None,
    static_argnames: Names = None,
    donate_argnums: Numbers = None,
    donate_argnames: Names = None,
    threads: int | None = None,
) -> Function:
    """Like `jax.jit`, but the function runs as hloopt's native code, compiled with `steps`.

    A donation is a permission that native code does not use: it never changes an argument.
    """
    statics = Statics(function, static_argnums, static_argnames)
    plain = statics.jit(function)
    compiled: dict[Hashable, _Compiled] = {}

    @wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        if is_plain_jit():
            return plain(*args, **kwargs)
        call = statics.split(args, kwargs)
        _require_concrete(call.leaves)
        with jax.core.eval_context():  # Concrete arguments give concrete results, in any trace.
            if (key := call.key()) not in compiled:
                compiled[key] = _Compiled(function, call, steps, threads)
            return compiled[key](call.leaves)

    return run


class _Compiled:
    """The code for one set of shapes and static arguments."""

    def __init__(
        self, function: Function, call: Call, steps: Sequence[str], threads: int | None
    ) -> None:
        with tracing():
            trace = jax.make_jaxpr(lambda *leaves: call.apply(function, leaves), return_shape=True)
            closed, shapes = trace(*call.leaves)
        _require_concrete(closed.consts)
        if any(isinstance(value, jax.Ref) for value in (*call.leaves, *closed.consts)):
            note = "pass the array and return the new one; refs made inside the function work"
            raise Error("native code cannot take a jax.Ref from outside", notes=[note])
        large = {i: c for i, c in enumerate(closed.consts) if np.size(c) > _LARGEST_LITERAL}

        def main(passed: dict[int, Any], *leaves: Any) -> Any:
            constants = [passed.get(i, constant) for i, constant in enumerate(closed.consts)]
            return jax.core.eval_jaxpr(closed.jaxpr, constants, *leaves)

        text = lowered(main, large, *call.leaves).as_text(debug_info=wants_locations(steps))
        self._kernel = api.compile(text, *steps, threads=threads)
        self._constants = [_to_numpy(c, jax.typeof(c).dtype).copy() for c in large.values()]
        self._inputs = [aval.dtype for aval in closed.in_avals]
        device = min(jax.device_put(0).devices(), key=lambda device: device.id)  # The default.
        self._outputs = [_from_numpy(aval, device) for aval in closed.out_avals]
        self._tree = jax.tree.structure(shapes)

    def __call__(self, leaves: Sequence[Any]) -> Any:
        results = self._kernel(*self._constants, *map(_to_numpy, leaves, self._inputs))
        return jax.tree.unflatten(self._tree, [wrap(x) for wrap, x in zip(self._outputs, results)])


def _require_concrete(values: Sequence[Any]) -> None:
    if any(isinstance(value, jax.core.Tracer) for value in values):
        raise Error(
            "JAX cannot trace through native code",
            notes=["put hloopt.jax.jit outermost, as in hloopt.jax.jit(jax.grad(f))"],
        )


def _is_key(dtype: Any) -> bool:
    return not isinstance(dtype, np.dtype)


def _to_numpy(leaf: Any, dtype: Any) -> np.ndarray[Any, Any]:
    """A view, for any array in host memory that has the type already."""
    if _is_key(dtype):
        return np.asarray(jax.random.key_data(leaf))
    return np.zeros(np.shape(leaf), bool) if dtype == jax.dtypes.float0 else np.asarray(leaf, dtype)


def _from_numpy(aval: Any, device: Any) -> Function:
    """How to make a result of one type. Keys travel as their bits, and the tangents of integers as
    booleans."""
    if _is_key(aval.dtype):
        return lambda bits: jax.random.wrap_key_data(bits, dtype=aval.dtype)
    if aval.dtype == jax.dtypes.float0:
        return lambda _: np.zeros(aval.shape, aval.dtype)
    # Unlike `jax.device_put`, which takes ten times as long, this keeps a weak type.
    unsharded = jax.core.ShapedArray(aval.shape, aval.dtype, aval.weak_type)
    put = private("jaxlib.xla_client.batched_device_put", "hloopt.jax.jit")
    sharding = jax.sharding.make_single_device_sharding(device)  # type: ignore[no-untyped-call]
    return lambda x: put(unsharded, sharding, [x], [device], committed=False)
