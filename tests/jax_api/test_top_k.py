"""A NaN does not disturb the order of the other elements."""

import numpy as np
import pytest

jax = pytest.importorskip("jax")

from jax import lax

import hloopt.jax


@pytest.mark.parametrize("dtype", [np.float32, jax.numpy.bfloat16])
def test_the_approximate_extremes_are_exact_past_nans(dtype):
    def extremes(x):
        return lax.approx_max_k(x, 5), lax.top_k(x, 5), lax.approx_min_k(x.T, 5, 0)

    rng = np.random.default_rng(0)
    x = rng.choice([*range(-20, 20), np.inf, -np.inf, np.nan, -np.nan], (50, 67)).astype(dtype)
    largest, exact, least = hloopt.jax.jit(extremes)(x)
    for found in (largest, exact):
        np.testing.assert_array_equal(found[1], lax.top_k(x, 5)[1])
    np.testing.assert_array_equal(least[1].T, np.argsort(x.astype(float), stable=True)[:, :5])
