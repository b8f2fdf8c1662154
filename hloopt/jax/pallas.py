"""Optimising Pallas kernels while JAX lowers them."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from hloopt.formats.jax_internals import missing
from hloopt.jax.hooks import Function


def _simplify(kernel: Any) -> Any:
    from hloopt.formats.text import (
        room_to_work,  # Late, so that cached kernels start without the IR.
    )
    from hloopt.passes.cleanup.pallas_dedup import simplify

    with room_to_work():
        return simplify(kernel)


def _before_serialising(original: Function) -> Function:
    def hooked(module: Any, **options: Any) -> Any:
        return original(_simplify(module) if options.get("serialize", True) else module, **options)

    return hooked


def _after_lowering(original: Function) -> Function:
    def hooked(*arguments: Any, **options: Any) -> Any:
        lowered = original(*arguments, **options)
        lowered.module = _simplify(lowered.module)
        return lowered

    return hooked


class _Hook(NamedTuple):
    """A private function of JAX that sees a whole kernel."""

    back_end: str
    """Its public module, under `jax.experimental.pallas`."""
    module: str
    function: str
    first_parameter: str
    wrap: Callable[[Function], Function]


_HOOKS = (
    _Hook(
        "tpu",
        "jax._src.tpu_custom_call",
        "_lower_mosaic_module_to_asm",
        "module",
        _before_serialising,
    ),
    _Hook(
        "mosaic_gpu",
        "jax.experimental.mosaic.gpu.core",
        "_run_serde_pass",
        "module",
        _before_serialising,
    ),
    _Hook(
        "triton",
        "jax._src.pallas.triton.lowering",
        "lower_jaxpr_to_triton_module",
        "jaxpr",
        _after_lowering,
    ),
)


@contextmanager
def pallas_dedup() -> Iterator[None]:
    """Run CSE and canonicalize on each Pallas kernel that JAX lowers meanwhile, on any thread.

    JAX caches lowerings, so a function that it has lowered before keeps its old kernels.
    """
    with ExitStack() as undo:
        for hook in _HOOKS:
            if (owner := _owner(hook)) is not None:
                original = getattr(owner, hook.function)
                undo.callback(setattr, owner, hook.function, original)
                setattr(owner, hook.function, wraps(original)(hook.wrap(original)))
        yield


def _owner(hook: _Hook) -> Any:
    """The module that holds the function; None if its back end cannot run here anyway."""
    if find_spec(f"jax.experimental.pallas.{hook.back_end}") is None:  # Triton's is deprecated.
        return None
    try:
        owner = import_module(hook.module)
    except ImportError as error:
        if not (error.name or "").startswith("jax."):  # Mosaic GPU needs absl-py, for one.
            return None
        owner = None
    function = getattr(owner, hook.function, None)
    parameters = list(inspect.signature(function).parameters) if callable(function) else []
    if parameters[:1] != [hook.first_parameter]:
        raise missing(
            f"{hook.module}.{hook.function}({hook.first_parameter}, ...)",
            "pallas_dedup()",
            "--pallas-dedup does the same to lowered StableHLO, with no hook",
        )
    return owner
