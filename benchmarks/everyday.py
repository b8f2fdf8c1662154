"""Everyday JAX that public reports call slow on the CPU. Each case gives (function, arguments).

A name such as jax#25190 is the report on that project's tracker.
"""

import jax
import jax.numpy as jnp
import jax.scipy.signal
import numpy as np
from jax import lax

from benchmarks.inputs import integers, normal, positive_definite

CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


# Loops


@case
def while_scalar_walk():
    """jax#25190: a long while loop that reads one element a turn."""

    def walk(steps):
        def body(state):
            i, total = state
            return i + 1, total + steps[i]

        return lax.while_loop(lambda s: (s[0] < steps.size) & (s[1] < 2**30), body, (0, 0))

    return walk, (integers(9, 500_000),)


@case
def grad_scan_many_scalars():
    """jax#40150: the gradient of a scan that carries many separate scalars."""

    def loss(rates, rain):
        def step(tanks, inflow):
            levels = []
            for k, tank in enumerate(tanks):
                outflow = 0.1 * jnp.tanh(rates[k] * tank)
                levels.append(tank + inflow - outflow)
                inflow = outflow
            return levels, inflow

        return jnp.sum(lax.scan(step, [jnp.float32(0)] * 24, rain)[1] ** 2)

    return jax.grad(loss), (np.abs(normal(24)) + 0.5, np.abs(normal(500, seed=2)) * 0.05)


@case
def unrolled_kinematic_chain():
    """jax#26021: hundreds of tiny 4x4 ops in a row, vmapped over a few poses."""

    def tip(angles):
        frames = jnp.zeros((16, 4, 4))
        frame = jnp.eye(4)
        for k in range(16):
            c, s = jnp.cos(angles[k]), jnp.sin(angles[k])
            frame = frame @ jnp.array(
                [[c, -s, 0, 0.3], [0, 0, -1, 0], [s, c, 0, 0.1], [0, 0, 0, 1]]
            )
            frames = frames.at[k].set(frame)
        return frames[:, :3, 3]

    return jax.vmap(tip), (normal(256, 16),)


@case
def loop_fill_one_element():
    """jax#40101: each turn writes one element of a long array from the one before."""

    def fill(noise):
        return lax.fori_loop(
            1,
            noise.size,
            lambda t, x: x.at[t].set(0.9 * x[t - 1] + noise[t]),
            jnp.zeros_like(noise),
        )

    return fill, (normal(100_000),)


@case
def loop_guarded_update():
    """jax#10197: a one-row update under a scalar `where`, in a loop."""

    def record(rows, keep):
        def step(log, t):
            return jnp.where(keep[t] > 0, log.at[t].set(rows[t] + 0.5 * log[t - 1]), log), None

        return lax.scan(step, jnp.zeros_like(rows), jnp.arange(1, len(rows)))[0]

    return record, (normal(1000, 64), integers(4, 1000))


@case
def grad_loop_slice_update():
    """jax#17640: the gradient of a loop that updates a short window of a large carry."""

    def loss(values, rows):
        def step(table, item):
            value, row = item
            window = lax.dynamic_slice(table, (row, 0), (1, 32))
            return lax.dynamic_update_slice(table, 0.9 * window + value, (row, 1)), window[0, -1]

        table, seen = lax.scan(step, jnp.ones((200, 256)), (values, rows))
        return jnp.sum(seen**2) + jnp.sum(table)

    return jax.grad(loss), (normal(500), integers(200, 500))


@case
def conv_in_loop():
    """jax#12868: a channels-first convolution inside a loop."""

    def smooth(x, w):
        return lax.fori_loop(0, 3, lambda _, x: jnp.tanh(lax.conv(x, w, (1,), "SAME")), x)

    return smooth, (normal(1, 96, 512), normal(96, 96, 3, seed=2) / 17)


# Small and large linear algebra


@case
def batched_solve_3x3():
    """jax#36927: many 3x3 systems."""
    return jnp.linalg.solve, (positive_definite(20_000, 3, 3), normal(20_000, 3, 1, seed=2))


@case
def solve_positive_definite():
    """jax#1643: one positive definite system with a few right-hand sides."""
    return lambda a, b: jax.scipy.linalg.solve(a, b, assume_a="pos"), (
        positive_definite(512, 512),
        normal(512, 8),
    )


@case
def batched_qr():
    """jax#15803: orthogonal decompositions of a batch."""
    return lambda a: jnp.abs(jnp.linalg.qr(a)[1]), (normal(500, 16, 16),)


@case
def low_rank_by_svd():
    """jax#2980: a rank-k approximation of one matrix."""

    def truncate(a):
        u, s, vt = jnp.linalg.svd(a, full_matrices=False)
        return (u[:, :8] * s[:8]) @ vt[:8]

    return truncate, (normal(128, 128),)


@case
def complex_matmul():
    """jax#3068: a product of complex matrices."""
    a = (normal(384, 384) + 1j * normal(384, 384, seed=2)).astype(np.complex64)
    return jnp.matmul, (a, a.T.copy())


# Sorting, scattering, running sums


@case
def argsort_columns():
    """jax#10434: argsort along the first axis."""
    return lambda x: jnp.argsort(x, axis=0), (normal(100, 2000),)


@case
def partition_median():
    """jax#10541: an order statistic without a whole sort."""
    return lambda x: jnp.partition(x, 500, axis=-1)[:, 500], (normal(64, 1001),)


@case
def scatter_into_triangles():
    """jax#695: a batch of vectors is scattered into lower triangles."""
    rows, columns = np.tril_indices(40)
    return lambda v: jnp.zeros((len(v), 40, 40)).at[:, rows, columns].add(v), (normal(1000, 820),)


@case
def cumsum_leading_axis():
    """jax#4135: a running sum along the first axis of a 4-D array."""
    return lambda x: jnp.cumsum(x, axis=0), (normal(90, 80, 60, 3),)


# Stencils, convolutions, transforms


@case
def roll_stencil():
    """xla#18478: a finite-volume step made of rolls and elementwise ops."""

    def step(density, speed):
        for axis in (0, 1):
            slope = 0.5 * (jnp.roll(density, -1, axis) - jnp.roll(density, 1, axis))
            left, right = density + 0.5 * slope, jnp.roll(density - 0.5 * slope, -1, axis)
            flux = 0.5 * speed * (left + right) - 0.5 * jnp.abs(speed) * (right - left)
            density = density - 0.1 * (flux - jnp.roll(flux, 1, axis))
        return density

    return step, (normal(512, 512), normal(512, 512, seed=2))


@case
def convolve_large_kernel():
    """jax#5227: a one-channel 2-D convolution with a large kernel."""
    return lambda x, k: jax.scipy.signal.convolve(x, k, mode="same", method="direct"), (
        normal(128, 128),
        normal(31, 31),
    )


def depthwise(x, w):
    return lax.conv_general_dilated(
        x,
        w,
        (1, 1),
        "SAME",
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
        feature_group_count=x.shape[-1],
    )


@case
def depthwise_conv():
    """jax#23713: a depthwise 3x3 convolution."""
    return depthwise, (normal(1, 64, 64, 128), normal(3, 3, 1, 128, seed=2))


@case
def grad_depthwise_conv():
    """jax#13800: the gradient of a depthwise convolution."""
    return (
        jax.grad(lambda x, w: jnp.sum(depthwise(x, w) ** 2), (0, 1)),
        (normal(4, 32, 32, 64), normal(3, 3, 1, 64, seed=2)),
    )


@case
def fft_long():
    """jax#7490: one long transform of a real signal."""
    return jnp.fft.fft, (normal(2**18),)


@case
def sine_chain():
    """jax#32707: a long elementwise chain that should use every core."""

    def chain(x):
        for _ in range(20):
            x = jnp.sin(x)
        return x

    return chain, (normal(200_000),)


# Random numbers


@case
def random_gamma():
    """jax#18984: the gamma sampler's rejection loops."""
    return lambda seed, a: jax.random.gamma(jax.random.key(seed), a), (
        np.uint32(3),
        np.exp(normal(10_000)),
    )


@case
def random_permutation():
    """jax#5328: a permutation, made of sorts."""
    return lambda seed: jax.random.permutation(jax.random.key(seed), 20_000), (np.uint32(3),)


@case
def random_split_in_loop():
    """jax#968: a key is split and three normals drawn at each turn."""

    def walk(seed):
        def step(key, _):
            key, draw = jax.random.split(key)
            return key, jax.random.normal(draw, (3,))

        return lax.scan(step, jax.random.key(seed), length=3000)[1]

    return walk, (np.uint32(3),)


# Calls and compilation


@case
def many_small_arguments():
    """jax#5485: the cost of a call whose argument is a tree of many small arrays."""
    tree = {f"layer{k}": {"w": normal(4, 4, seed=k), "b": normal(4, seed=k)} for k in range(100)}
    return lambda tree: jax.tree.map(lambda p: 0.99 * p, tree), (tree,)


@case
def closed_over_sparse_indices():
    """jax#14655: a sparse product whose large index arrays are constants. Slow to compile."""
    rows, columns = np.sort(integers(200_000, 1_000_000)), integers(200_000, 1_000_000, seed=2)
    return lambda x: jax.ops.segment_sum(x[columns], rows, 200_000), (normal(200_000),)


@case
def unrolled_point_updates():
    """jax#1223: an unrolled sampler made of one-element updates. Slow to compile."""

    def sample(w, noise):
        pixels = jnp.zeros(96)
        for k in range(1, 96):
            pixels = pixels.at[k].set(jnp.tanh(pixels[:k] @ w[k, :k] + noise[k]))
        return pixels

    return jax.vmap(sample, (None, 0)), (normal(96, 96) / 8, normal(256, 96, seed=2))


@case
def large_constant_update():
    """jax#12789, jax#21300: a large array that is constant but for one element. Slow to compile."""
    return lambda scale: scale * jnp.ones((160, 160, 160)).at[5, 6, 7].set(3), (np.float32(2),)


# Found by probing around the cases above


@case
def cumlogsumexp():
    """Near nx#887 and jax#2596 (PR), on running reductions that take quadratic time."""
    return lax.cumlogsumexp, (normal(8000),)


@case
def top_k_large_k():
    """xla#25487: a top-k should not sort the whole array."""
    return lambda x: lax.top_k(x, 500), (normal(500_000),)


@case
def eigenvalues_256():
    """Near jax#2980: the eigenvalues of one symmetric matrix."""
    return jnp.linalg.eigvalsh, (positive_definite(256, 256),)


# Sizes past the caches, other types, and one tiny call


@case
def tiny_call():
    return lambda x: x + 1, (normal(4),)


@case
def product_4096():
    return jnp.matmul, (normal(4096, 4096), normal(4096, 4096, seed=2))


@case
def product_int8():
    a, b = ((integers(255, *shape) - 127).astype(np.int8) for shape in ((256, 1024), (1024, 1024)))
    return lambda a, b: jnp.matmul(a, b, preferred_element_type=jnp.int32), (a, b)


@case
def cholesky_1000():
    return jnp.linalg.cholesky, (positive_definite(1000, 1000),)


@case
def inverse_1000():
    return jnp.linalg.inv, (positive_definite(1000, 1000),)


@case
def fft_2d():
    return lambda x: jnp.fft.ifft2(jnp.fft.fft2(x) * 0.5).real, (normal(512, 512),)


@case
def sort_million():
    return jnp.sort, (normal(1_000_000),)
