"""A loop that walks along an array's columns reads a transposed copy, and gives the same answer."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import hloopt
import hloopt.jax


def transposes_before_the_loop(text):
    fused = hloopt.optimize(text, "--hlo-opt", "--transpose-scanned-columns", "--fuse", "--dce")
    return fused.partition("stablehlo.while")[0].count("stablehlo.transpose")


def walk(x, trips=None, axis=1, index=lambda i: i):
    def step(i, state):
        return jnp.abs(lax.dynamic_index_in_dim(x, index(i), axis, keepdims=False) - state)

    start = jnp.zeros(x.shape[:axis] + x.shape[axis + 1 :], x.dtype)
    return lax.fori_loop(0, x.shape[axis] if trips is None else trips, step, start)


def scan(row):
    return lax.scan(lambda state, x: (jnp.abs(x - state),) * 2, row[0] * 0, row, reverse=True)[1]


def exported(function, shape, dtype="float32"):
    x = np.random.default_rng(0).integers(-50, 50, shape).astype(dtype)
    return hloopt.jax.export(function, x), x


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (walk, (67, 131)),
        (walk, (67, 131, 3)),
        (lambda x: walk(x, axis=2), (7, 11, 131)),
        (lambda x: walk(x, index=lambda i: 3 * i - 200), (67, 131)),
        (jax.vmap(lambda row: walk(row, axis=0, index=lambda i: 3 * i - 200)), (67, 131)),
        (jax.vmap(scan), (67, 131)),
        (jax.vmap(scan), (16, 1009)),
        (jax.vmap(scan), (67, 131, 2)),
    ],
)
def test_the_array_is_transposed_once(function, shape, dtype):
    text, x = exported(function, shape, dtype)
    assert transposes_before_the_loop(text) == 1
    np.testing.assert_array_equal(hloopt.compile(text)(x)[0], jax.jit(function)(x))


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (lambda x: walk(x, axis=0), (67, 131)),
        (lambda x: walk(x, trips=5), (67, 131)),
        (lambda x: walk(x, trips=x[0, 0].astype(int)), (67, 131)),
        (lambda x: walk(jnp.broadcast_to(x, (67, 131))), (131,)),
        (walk, (3, 4099)),
        (walk, (31, 31)),
        (jax.vmap(scan), (67, 131, 16)),
    ],
)
def test_no_copy_is_made_where_it_would_not_pay(function, shape):
    assert transposes_before_the_loop(exported(function, shape)[0]) == 0


def test_a_later_change_of_layout_does_not_undo_the_transpose():
    text, _ = exported(jax.vmap(scan), (16, 4099))
    lowered = hloopt.optimize(text, "--target=avx512", "--preprocess", "--move-batch-last")
    loop = lowered.partition("scf.while")[2].partition("scf.yield")[0]
    assert "tensor<4099x16xf32>" in loop
    assert "tensor<16x4099xf32>" not in loop
