"""Holding a closed-over array once, however many shapes its function is compiled for.

On one device it becomes a bound argument of the kernels; see `weights`. On several, it is a hidden
argument of the executable, which XLA can divide. Newer JAX makes it one. JAX 0.10 writes it into
each module, and can pass it only if it is a literal and a setting is on. This arranges both.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace as changed
from functools import wraps
from hashlib import sha256
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import jax
import numpy as np

from hloopt.formats.jax_internals import private, replace
from hloopt.jax import mlir, weights
from hloopt.jax.modes import mode_of
from hloopt.jax.weights import LARGEST_LITERAL, Weights

_SETTING = "use_simplified_jaxpr_constants"

_copies: WeakValueDictionary[Hashable, jax.Array] = WeakValueDictionary()
_weights: WeakKeyDictionary[Any, Weights] = WeakKeyDictionary()


def install(feature: str) -> None:
    setting = getattr(private("jax._src.config", feature), _SETTING, None)
    name = "jax._src.interpreters.pxla.lower_sharding_computation"
    needed = ["closed_jaxpr", "api_name", "fun_name"]
    replace(name, needed, lambda lower: _keeping_constants_out(lower, setting), feature)
    weights.install(feature)


def _keeping_constants_out(lower: Callable[..., Any], setting: Any) -> Callable[..., Any]:
    @wraps(lower)
    def hooked(closed: Any, api_name: str, name: str, *args: Any, **options: Any) -> Any:
        def lowered(closed: Any, found: Weights | None = None, **parameters: bool) -> Any:
            chosen = {"lowering_parameters": changed(options["lowering_parameters"], **parameters)}
            with weights.collected_in(found):
                return lower(closed, api_name, name, *args, **options | chosen)

        def passing() -> Any:
            if setting is None or setting.value or not any(map(_is_passed, closed.consts)):
                result = lowered(closed, hoist_constants_as_args=True)
            else:
                with setting(True):
                    result = lowered(_with_literals(closed), hoist_constants_as_args=True)
            result.const_args = [*map(_held, result.const_args)]
            return result

        mode = mode_of(name)
        is_to_run = options.get("lowering_platforms") is None
        if not (mode and mode.native and is_to_run and jax.default_backend() == "cpu"):
            return lowered(closed)
        found = _weights.setdefault(closed, {})  # JAX may have the module in its cache.
        result = lowered(closed, found, hoist_constants_as_args=False)
        if found and mlir.devices_of(result.stablehlo().operation) > 1:
            return passing()
        if found:
            result.stablehlo = lambda: passing().stablehlo()  # What users read is plain StableHLO.
        return result

    return hooked


def _is_passed(constant: Any) -> bool:
    aval = jax.typeof(constant)
    if type(aval) is not jax.core.ShapedArray or not isinstance(aval.dtype, np.dtype):
        return False
    is_placed = getattr(constant, "committed", False)  # As an argument it would move the function.
    return aval.size > LARGEST_LITERAL and aval.dtype != jax.dtypes.float0 and not is_placed


def _with_literals(closed: Any) -> Any:
    from jax.extend.core import ClosedJaxpr, Literal  # It imports Pallas, which is slow.

    jaxpr, pairs = closed.jaxpr, [*zip(closed.jaxpr.constvars, closed.consts)]
    literals = {
        var: Literal(_held(constant), var.aval)  # type: ignore[no-untyped-call]
        for var, constant in pairs
        if _is_passed(constant)
    }

    def replaced(atoms: list[Any]) -> list[Any]:
        return [atom if isinstance(atom, Literal) else literals.get(atom, atom) for atom in atoms]

    new = jaxpr.replace(
        constvars=[var for var, _ in pairs if var not in literals],
        eqns=[eqn.replace(invars=replaced(eqn.invars)) for eqn in jaxpr.eqns],
        outvars=replaced(jaxpr.outvars),
    )
    return ClosedJaxpr(new, [constant for var, constant in pairs if var not in literals])


def _held(constant: Any) -> Any:
    """NumPy's arrays can change, so they are copied: once for each content."""
    aval = jax.typeof(constant)
    if isinstance(constant, jax.Array) or aval.dtype == jax.dtypes.float0:
        return constant
    array = np.ascontiguousarray(constant, aval.dtype)
    key = aval, sha256(array.view(np.uint8).data).digest()
    if (held := _copies.get(key)) is None:
        with jax.core.eval_context():
            held = _copies[key] = jax.device_put(array.copy())
    return held
