"""From a JAX function to StableHLO."""

from collections.abc import Iterable
from typing import Any, cast

import jax

from hloopt.api import WATCHING
from hloopt.formats.jax_internals import private
from hloopt.jax.calls import Function, tracing


def export(function: Function, /, *args: Any, **kwargs: Any) -> str:
    """The StableHLO of a function for these arguments, which may be `jax.ShapeDtypeStruct`s.

    `main` takes the arguments' leaves in order, and the text has the Python source's locations.
    """
    return lowered(function, *args, **kwargs).as_text(debug_info=True)


def lowered(function: Function, /, *args: Any, **kwargs: Any) -> jax.stages.Lowered:
    """For the CPU, whichever back end is active."""
    with tracing():
        traced = jax.jit(function, keep_unused=True).trace(*args, **kwargs)
    # Left to itself, JAX 0.12 makes an argument of each closed-over array above a kilobyte.
    parameters = private(
        "jax._src.interpreters.mlir.LoweringParameters", "hloopt.jax.jit or export"
    )
    embedding = parameters(hoist_constants_as_args=False)
    result = traced.lower(lowering_platforms=("cpu",), _private_parameters=embedding)
    return cast(jax.stages.Lowered, result)


def wants_locations(steps: Iterable[str]) -> bool:
    """They are slow to read, and moving a line of Python would make cached code stale."""
    return any(str(step).lstrip("-") in WATCHING for step in steps)
