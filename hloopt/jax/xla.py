"""`optimize`: hloopt's StableHLO, run by whichever XLA back end is active."""

from collections.abc import Hashable, Sequence
from functools import wraps
from typing import Any

import jax

from hloopt import api
from hloopt.errors import Error
from hloopt.formats.jax_internals import private
from hloopt.jax.calls import (
    Function,
    Names,
    Numbers,
    Statics,
    also_a_decorator,
    is_plain_jit,
    tracing,
)
from hloopt.jax.lowering import wants_locations


@also_a_decorator
def optimize(
    function: Function,
    /,
    *steps: str,
    static_argnums: Numbers = None,
    static_argnames: Names = None,
    **jit_options: Any,
) -> Function:
    """Like `jax.jit`, but XLA compiles what `steps` leave; by default that is `--hlo-opt`."""
    if all(map(_transforms_nothing, steps)):
        steps = (*steps, "--hlo-opt")
    statics = Statics(function, static_argnums, static_argnames)
    plain = statics.jit(function, **jit_options)
    compiled: dict[Hashable, jax.stages.Compiled] = {}

    @wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        if is_plain_jit():
            return plain(*args, **kwargs)
        call = statics.split(args, kwargs)
        if call.is_traced:
            raise _not_outermost()
        key = call.key(), tuple(getattr(leaf, "sharding", None) for leaf in call.leaves)
        if key not in compiled:
            # JAX caches lowerings by function, so the one that we edit belongs to a new function.
            fresh = wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))
            with tracing():
                traced = statics.jit(fresh, **jit_options).trace(*args, **kwargs)
            if len(traced.jaxpr.in_avals) > len(call.leaves):  # It closes over tracers.
                raise _not_outermost()
            lowered = traced.lower()
            _rewrite(lowered.compiler_ir("stablehlo"), steps)
            compiled[key] = lowered.compile()
        dynamic_args, dynamic_kwargs = jax.tree.unflatten(call.tree, call.leaves)
        return compiled[key](*dynamic_args, **dynamic_kwargs)

    return run


def _not_outermost() -> Error:
    note = "put hloopt.jax.optimize outermost, as in hloopt.jax.optimize(jax.grad(f))"
    return Error("JAX cannot trace through an optimised function", notes=[note])


def _transforms_nothing(step: str) -> bool:
    return str(step).lstrip("-").partition("=")[0] in ("fast-math", *api.WATCHING)


def _rewrite(module: Any, steps: Sequence[str]) -> None:
    """Replace the module's contents in place; JAX keeps the shardings and donations beside it."""
    ir = private("jaxlib.mlir.ir", "hloopt.jax.optimize")
    text = module.operation.get_asm(
        print_generic_op_form=True, enable_debug_info=wants_locations(steps)
    )
    try:
        optimised = ir.Module.parse(api.optimize(text, *steps), module.context)
    except ir.MLIRError:
        notes = ["the steps must leave StableHLO, as --hlo-opt does"]
        raise Error(f"JAX cannot read what {' '.join(steps)} leaves", notes=notes) from None
    for op in list(module.body.operations):
        op.erase()
    for op in list(optimised.body.operations):
        module.body.append(op)
