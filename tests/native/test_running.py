"""Running and windowed reductions are linear and accurate, natively and in the interpreter."""

import numpy as np
import pytest

import hloopt

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax

BF16 = jnp.bfloat16


def both(function, x):
    with jax.enable_x64():
        text = jax.jit(function).lower(x).as_text()
    return hloopt.compile(text)(x)[0], hloopt.interpret(text, x)[0]


def assert_accurate(function, x, exact, roundings):
    error = roundings * float(jnp.finfo(x.dtype).eps)
    for found in both(function, x):
        np.testing.assert_allclose(found.astype(exact.dtype), exact, rtol=error)


def accumulated(function, x, axis, reverse):
    x = x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)
    flip = (lambda y: np.flip(y, axis)) if reverse else (lambda y: y)
    return flip(function.accumulate(flip(x), axis))


@pytest.mark.parametrize(
    ("dtype", "shape", "axis", "reverse"),
    [
        (BF16, (4099,), 0, False),
        (BF16, (2, 4099, 9), 1, True),
        (np.float16, (3, 8192), 1, True),
        (np.float32, (200_003,), 0, False),
        (np.float32, (5003, 16), 0, False),
        (np.float64, (5003, 2), 0, True),
        (np.complex64, (50_021,), 0, True),
    ],
)
def test_a_running_sum(dtype, shape, axis, reverse):
    x = np.random.default_rng(0).choice([0.3, 0.3, 0.7], shape).astype(dtype)
    exact = accumulated(np.add, x, axis, reverse)
    assert_accurate(lambda x: lax.cumsum(x, axis, reverse), x, exact, 16 if x.itemsize > 2 else 1)


@pytest.mark.parametrize(
    ("dtype", "shape", "reverse"),
    [(BF16, (4099,), False), (np.float32, (200_003,), True), (np.float32, (3001, 8), False)],
)
def test_a_running_log_sum_exp(dtype, shape, reverse):
    x = np.full(shape, 1, dtype)
    x[0], x[-1] = -np.inf, -np.inf
    exact = accumulated(np.logaddexp, x, 0, reverse)
    assert_accurate(lambda x: lax.cumlogsumexp(x, 0, reverse), x, exact, 8 if x.itemsize > 2 else 1)


def test_a_running_log_sum_exp_of_special_values():
    x = np.float32([-np.inf, -np.inf, 0, np.inf, np.inf, -np.inf, np.nan, 1])
    for found in both(lax.cumlogsumexp, x):
        np.testing.assert_array_equal(found, [*x[:5], np.inf, np.nan, np.nan])


@pytest.mark.parametrize("shape", [(20_011,), (101, 8)])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_running_product_of_complex_numbers(shape, reverse):
    x = np.random.default_rng(0).choice([1, 1j, -1, -1j], shape).astype(np.complex64)
    for found in both(lambda x: lax.cumprod(x, 0, reverse), x):
        np.testing.assert_array_equal(found, accumulated(np.multiply, x, 0, reverse))


def test_a_running_product_of_short_floats():
    x = np.full(600, 1 + 2**-7, BF16)
    assert_accurate(jnp.cumprod, x, accumulated(np.multiply, x, 0, False), 1)


def test_a_sum_that_runs_along_two_axes():
    def areas(x):
        return lax.reduce_window(x, 0.0, lax.add, x.shape, (1, 1), [(300, 0), (0, 306)])

    x = np.ones((301, 307), BF16)
    assert_accurate(areas, x, np.outer(np.arange(1.0, 302), np.arange(307.0, 0, -1)), 1)


@pytest.mark.parametrize(
    ("function", "peer"), [(lax.bitwise_or, np.bitwise_or), (lax.bitwise_xor, np.bitwise_xor)]
)
def test_running_bits(function, peer):
    def running(x):
        return lax.reduce_window(x, np.uint8(0), function, x.shape, (1,), [(x.size - 1, 0)])

    x = np.random.default_rng(0).integers(0, 256, 100_003, np.uint8)
    for found in both(running, x):
        np.testing.assert_array_equal(found, peer.accumulate(x))


def test_an_initial_value_that_counts_is_not_taken_once():
    def running(x):
        return lax.reduce_window(x, np.float32(1), lax.add, (3,), (1,), [(2, 0)])

    for found in both(running, np.float32([10, 20, 30])):
        np.testing.assert_array_equal(found, [13, 32, 61])


@pytest.mark.parametrize(("dtype", "window"), [(BF16, 2003), (np.float32, 20_011)])
def test_a_window_sum(dtype, window):
    def total(x):
        return lax.reduce_window(x, 0.0, lax.add, (window, 1), (1, 1), "VALID")

    x = np.full((window + 2, 8), 0.3, dtype)
    exact = np.full((3, 8), window * float(x[0, 0]))
    assert_accurate(total, x, exact, 32 if x.itemsize > 2 else 1)


@pytest.mark.parametrize(
    ("dtype", "shape", "axes"), [(BF16, (4099,), (0,)), (np.float32, (3, 2, 50_021), (0, 2))]
)
def test_a_log_sum_exp_written_as_a_reduce(dtype, shape, axes):
    x = np.random.default_rng(0).random(shape).astype(dtype)
    exact = np.log(np.exp(x.astype(float)).sum(axes))
    roundings = 4 if x.itemsize > 2 else 1
    assert_accurate(
        lambda x: lax.reduce(x, dtype(-np.inf), jnp.logaddexp, axes), x, exact, roundings
    )


def test_a_sum_beside_a_maximum():
    def sum_and_maximum(x):
        starts = BF16(0), BF16(-np.inf)
        return lax.reduce((x, x), starts, lambda a, b: (a[0] + b[0], lax.max(a[1], b[1])), (0,))

    assert_accurate(sum_and_maximum, np.ones(1024, BF16), np.array(1024.0), 1)


def test_two_long_sums_in_one_reduction():
    def moments(x):
        zeros = (np.float32(0),) * 2
        return lax.reduce((x * x, x), zeros, lambda a, b: (a[0] + b[0], a[1] + b[1]), (0,))

    x = np.full(1_000_003, 0.1, np.float32)
    assert_accurate(moments, x, np.array(x.size * float(x[0]) ** 2), 32)


def test_long_dots_and_convolutions():
    x = np.full(1_000_003, 0.1, np.float32)
    square = float(x[0]) ** 2
    assert_accurate(lambda x: x @ x, x, np.array(x.size * square), 32)
    exact = np.full(3, 20_011 * square)
    assert_accurate(lambda x: jnp.convolve(x, x[2:], "valid"), x[:20_013], exact, 32)


@pytest.mark.parametrize("dtype", [BF16, np.float16, np.float32])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: lax.cumsum(x, 0),
        lambda x: lax.reduce_window(x, x.dtype.type(0), lax.add, (3, 1), (1, 1), "SAME"),
    ],
)
def test_a_small_window_has_the_bits_of_xla(dtype, function):
    x = np.random.default_rng(0).standard_normal((13, 37)).astype(dtype)
    for found in both(function, x):
        np.testing.assert_array_equal(found, np.asarray(jax.jit(function)(x)))


@pytest.mark.parametrize(
    ("running", "function", "shape", "axis"),
    [(lax.cummax, np.maximum, (3, 5, 37), 2), (lax.cumlogsumexp, np.logaddexp, (9, 70, 2), 1)],
)
def test_slow_steps_along_an_inner_axis(running, function, shape, axis):
    x = np.random.default_rng(0).uniform(1, 2, shape).astype(np.float32)
    x[1, 2, 1] = np.nan
    with np.errstate(invalid="ignore"):
        exact = accumulated(function, x, axis, True)
    assert_accurate(lambda x: running(x, axis, True), x, exact, 8)
