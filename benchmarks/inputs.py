"""Seeded arguments."""

import jax.numpy as jnp
import numpy as np


def normal(*shape, seed=0, dtype="float32"):
    """Integers are spread over -100 to 100, or 0 to 200."""
    random, dtype = np.random.default_rng(seed), jnp.dtype(dtype)
    if dtype.kind in "iu":
        return (random.integers(0, 200, shape) - 100 * (dtype.kind == "i")).astype(dtype)
    imaginary = 1j * random.standard_normal(shape) if dtype.kind == "c" else 0
    return (random.standard_normal(shape) + imaginary).astype(dtype)


def integers(high, *shape, seed=1):
    return np.random.default_rng(seed).integers(0, high, shape).astype(np.int32)


def positive_definite(*shape):
    a = normal(*shape)
    return a @ a.swapaxes(-1, -2) + shape[-1] * np.eye(shape[-1], dtype=np.float32)
