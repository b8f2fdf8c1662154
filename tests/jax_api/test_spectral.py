"""`eigh` and `svd` as native code are within their documented bounds, on hard matrices too."""

import numpy as np
import pytest

jax = pytest.importorskip("jax")

import jax.numpy as jnp

import hloopt
import hloopt.jax


def adjoint(a):
    return np.conj(np.swapaxes(a, -1, -2))


def hard_matrices(rows, columns, dtype):
    """Random, zero, rank one, with repeated values, one row, graded, huge and tiny."""
    real, imaginary = np.random.default_rng(0).standard_normal((2, rows, columns))
    a = real + 1j * imaginary if np.dtype(dtype).kind == "c" else real
    huge = float(np.finfo(dtype).max) ** 0.9
    scales = [1, 0, np.eye(rows, 1), np.logspace(0, -14, columns), huge, 1 / huge]
    return np.array([a * s for s in scales] + [np.ones_like(a), np.eye(rows, columns)], dtype)


def widened(results):
    return [np.asarray(x).astype(np.promote_types(x.dtype, np.float64)) for x in results]


def assert_within(actual, expected, epsilons, dtype):
    """Relative to each matrix's norm, or each list's largest value."""
    actual, expected = (np.atleast_3d(x) for x in np.broadcast_arrays(actual, expected))
    error, norm = (np.linalg.norm(x, 2, (-2, -1)) for x in (actual - expected, expected))
    assert (error <= epsilons * float(np.finfo(dtype).eps) * norm).all(), (error, norm)


@pytest.mark.parametrize(
    ("dtype", "rows", "columns", "epsilons"),
    [("float32", 1, 2, 2), ("complex64", 4, 7, 2), ("float64", 21, 12, 210)],
)
def test_the_factors_are_orthonormal_and_give_the_matrix(dtype, rows, columns, epsilons):
    def factorise(a, triangle):
        spectrum = jnp.linalg.eigh(triangle, UPLO="U", symmetrize_input=False)
        return *jnp.linalg.svd(a), *spectrum

    a, square = hard_matrices(rows, columns, dtype), hard_matrices(rows, rows, dtype)
    hermitian = square + adjoint(square)
    with jax.enable_x64(True):
        u, s, vh, w, v = widened(hloopt.jax.jit(factorise)(a, np.triu(hermitian)))
    a, hermitian = widened([a, hermitian])
    rank = min(rows, columns)
    for actual, expected in [
        (u[..., :rank] * s[:, None] @ vh[:, :rank], a),
        (v * w[:, None] @ adjoint(v), hermitian),
        (s, np.linalg.svd(a, compute_uv=False)),
        (w, np.linalg.eigvalsh(hermitian)),
        *[(q @ adjoint(q), np.eye(q.shape[-1])) for q in (u, vh, v)],
    ]:
        assert_within(actual, expected, epsilons, dtype)


def test_what_is_built_on_them_matches_jax_on_the_interpreter():
    def function(a, spoilt):
        linalg = jnp.linalg
        gradient = jax.grad(lambda a: linalg.norm(a, "nuc"))(a)
        values = linalg.svdvals(spoilt), linalg.eigvalsh(spoilt)
        return linalg.pinv(a), linalg.matrix_rank(a @ a.T), gradient, *values

    a = hard_matrices(5, 3, "float32")[0]
    spoilt = np.float32([[[1, np.nan], [np.nan, 1]], [[2, 1], [1, 2]]])
    text = hloopt.jax.export(function, a, spoilt)
    ours = hloopt.interpret(text, a, spoilt)
    for actual, expected in zip(ours, jax.jit(function)(a, spoilt), strict=True):
        np.testing.assert_allclose(actual, expected, 1e-4, 1e-5, strict=True)


@pytest.mark.parametrize(("dtype", "huge"), [("float32", 1e30), ("complex128", 1e250)])
def test_small_values_survive_beside_a_huge_one(dtype, huge):
    block = hard_matrices(4, 4, dtype)[0]
    block += adjoint(block)
    a = np.array([np.insert(np.insert(block, at, 0, 0), at, 0, 1) for at in range(5)])
    a[range(5), range(5), range(5)] = huge
    with jax.enable_x64(True):
        w, s = hloopt.jax.jit(lambda a: (jnp.linalg.eigvalsh(a), jnp.linalg.svdvals(a)))(a)
    small = np.linalg.eigvalsh(*widened([block]))
    tolerance = 100 * np.finfo(dtype).eps
    np.testing.assert_allclose(w, [[*small, huge]] * 5, tolerance)
    np.testing.assert_allclose(s, [[huge, *sorted(abs(small))[::-1]]] * 5, tolerance)
