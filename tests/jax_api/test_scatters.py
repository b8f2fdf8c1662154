"""Scatters that threads share, against XLA. The numbers are whole, so that every sum is exact."""

import numpy as np
import pytest

jax = pytest.importorskip("jax")

import hloopt
import hloopt.jax

COUNT = 70001
CASES = {
    "private_copies": (lambda x, i, u: x.at[i].add(u), (101,), (COUNT,), (COUNT,)),
    "narrow_windows": (lambda x, i, u: x.at[i].min(u), (101, 3), (7, 5003), (7, 5003, 3)),
    "fused_gather": (lambda x, i, u: x.at[i].add(u * x[i[::-1]]), (101,), (COUNT,), (COUNT,)),
    "column_blocks": (lambda x, i, u: x.at[i].set(u), (101, 192), (1009,), (1009, 192)),
    "leading_window": (lambda x, i, u: (0 * x).at[:, i].set(u), (67, 101), (1009,), (67, 1009)),
    "batches": (jax.vmap(lambda x, i, u: x.at[i].set(u)), (67, 101), (67, 1009), (67, 1009)),
}


@pytest.mark.parametrize("name", CASES)
def test_a_large_scatter(name):
    function, *shapes = CASES[name]
    rng = np.random.default_rng(0)
    x, u = (rng.integers(-9, 10, shapes[at]).astype(np.float32) for at in (0, 2))
    ours, theirs = hloopt.jax.jit(function), jax.jit(function)
    for i in (rng.integers(-120, 120, shapes[1], np.int32), np.full(shapes[1], 5, np.int32)):
        np.testing.assert_array_equal(ours(x, i, u), theirs(x, i, u))
    assert "scf.forall" in hloopt.optimize(theirs.lower(x, i, u).as_text(), "--tensor-passes")


def test_a_sum_has_the_same_bits_for_any_number_of_cores():
    rng = np.random.default_rng(0)
    u, i = rng.standard_normal(4 * COUNT, np.float32), rng.integers(0, 7, 4 * COUNT, np.int32)
    text = jax.jit(lambda u, i: jax.ops.segment_sum(u, i, 7)).lower(u, i).as_text()
    few, many = (hloopt.compile(text, f"--target=cores={n}")(u, i)[0] for n in (1, 48))
    assert few.tobytes() == many.tobytes()
    np.testing.assert_allclose(few, np.bincount(i, u), atol=2e-3)
