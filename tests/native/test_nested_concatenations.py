"""Concatenations whose pieces share an operand give code that grows only with their number."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hloopt
import hloopt.jax


def doubling(x, stages):
    for stage in range(stages):
        x = jnp.concatenate([x + stage + 1, x * -1], axis=1)
    return x


def butterflies(x, stages):
    for stage in range(stages):
        a, b = jnp.split(x.reshape(len(x), -1, 2 << stage), 2, axis=2)
        x = jnp.concatenate([a + b, a - b], axis=2).reshape(x.shape)
    return x


@pytest.mark.parametrize(("function", "shape"), [(doubling, (37, 1)), (butterflies, (37, 1024))])
def test_the_code_stays_small_and_the_answer_is_kept(function, shape):
    x = np.random.default_rng(0).integers(-9, 9, shape).astype("f")
    staged = jax.jit(lambda x: function(x, 10))
    text = hloopt.jax.export(staged, x)
    assert hloopt.optimize(text, "--preprocess").count("\n") < 2000
    np.testing.assert_array_equal(hloopt.compile(text)(x)[0], staged(x))
