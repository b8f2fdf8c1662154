"""An optimiser and native compiler for StableHLO and linalg."""

from importlib import import_module
from types import ModuleType

from hloopt.api import compile, interpret, optimize, to_xdsl
from hloopt.errors import Error

__all__ = ["Error", "compile", "interpret", "optimize", "to_xdsl"]


def __getattr__(name: str) -> ModuleType:
    """`hloopt.jax` imports JAX, so it waits until it is asked for."""
    if name != "jax":
        raise AttributeError(f"module 'hloopt' has no attribute '{name}'")
    return import_module("hloopt.jax")
