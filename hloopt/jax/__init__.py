"""hloopt from JAX. It needs the `jax` extra, and nothing else in hloopt imports it."""

from importlib.util import find_spec

if find_spec("jax") is None:
    raise ModuleNotFoundError("hloopt.jax needs JAX: pip install 'jax>=0.10.1'", name="jax")

from hloopt.jax.entry_points import enable, jit, optimize
from hloopt.jax.lowering import export
from hloopt.jax.pallas import pallas_dedup
from hloopt.jax.reports import FallbackWarning

__all__ = ["FallbackWarning", "enable", "export", "jit", "optimize", "pallas_dedup"]
