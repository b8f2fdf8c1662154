"""From a JAX function to StableHLO."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax

from hloopt.formats.jax_internals import private


def export(
    function: Callable[..., Any],
    /,
    *args: Any,
    static_argnums: int | Sequence[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    **kwargs: Any,
) -> str:
    """The StableHLO of a function for these arguments, which may be `jax.ShapeDtypeStruct`s.

    `main` takes the leaves of the arguments that are not static, in order. The text is for the
    CPU, whichever back end is active, and has the Python source's locations.
    """
    jitted = jax.jit(
        function, static_argnums=static_argnums, static_argnames=static_argnames, keep_unused=True
    )
    # Left to itself, JAX 0.12 makes an argument of each closed-over array above a kilobyte.
    parameters = private("jax._src.interpreters.mlir.LoweringParameters", "hloopt.jax.export")
    embedding = parameters(hoist_constants_as_args=False)
    traced = jitted.trace(*args, **kwargs)
    lowered = traced.lower(lowering_platforms=("cpu",), _private_parameters=embedding)
    return str(lowered.as_text(debug_info=True))
