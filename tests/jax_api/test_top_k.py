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


def test_the_sorts_of_jax_keep_the_order_of_equal_zeros_and_nans():
    def sorts(x, i):
        return (
            jax.numpy.sort(x, axis=0),
            jax.numpy.argsort(x, axis=1, descending=True)[:, :3],
            jax.numpy.lexsort((x, i, i > 0)),
            jax.numpy.sort(lax.complex(x, x[::-1])),
            lax.sort_key_val(i.astype(np.uint8), x.astype(np.float16), 1),
            jax.numpy.argpartition(i, 4),
        )

    rng = np.random.default_rng(0)
    x = rng.choice([-1, 0.0, -0.0, 2, np.inf, np.nan, -np.nan], (7, 131, 11)).astype(np.float32)
    i = rng.integers(-3, 3, x.shape, np.int32)
    found, expected = (jax.tree.leaves(jit(sorts)(x, i)) for jit in (hloopt.jax.jit, jax.jit))
    for one, other in zip(found, expected, strict=True):
        assert np.asarray(one).tobytes() == np.asarray(other).tobytes()
