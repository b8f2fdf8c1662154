"""Argmax and argmin along long rows, which become two plain reductions."""

import numpy as np
import pytest

import hloopt

jax = pytest.importorskip("jax")
jnp = jax.numpy


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32", "uint8", "bool"])
def test_the_first_extreme_or_nan_is_found(dtype):
    x = np.random.default_rng(0).integers(-9, 9, (7, 131)).astype(jnp.dtype(dtype))
    x[0], x[1, :-1], x[2, :-1] = 0, x.min(), x.max()
    if "float" in dtype:
        x[0, 1::2], x[3], x[4], x[5, [40, 77]], x[5, 3] = -0.0, -np.inf, np.inf, np.nan, np.inf
    text = jax.jit(lambda x: (x.argmax(1), x.argmin(1), x.argmax())).lower(x).as_text()
    assert "reducer" not in hloopt.optimize(text, "--hlo-opt", "--split-argmax")
    plain = x.astype(float)
    expected = plain.argmax(1), plain.argmin(1), plain.argmax()
    for found, wanted in zip(hloopt.compile(text)(x), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)
