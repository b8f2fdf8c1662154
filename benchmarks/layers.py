"""Layers with seeded weights, for models at their published sizes.

A layer is a function of a `Weights`, which makes each array the first time that a
model is traced and hands out the same ones, in order, on every later trace.
"""

import math
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax


class Weights:
    def __init__(self, given: Sequence[Array] | None = None) -> None:
        self.made: list[np.ndarray] = []
        self._given = None if given is None else iter(given)
        self._rng = np.random.default_rng(0)

    def __call__(self, *shape: int, scale: float = 0.1, mean: float = 0.0) -> Array:
        if self._given is not None:
            return next(self._given)
        values = self._rng.standard_normal(shape, np.float32) * np.float32(scale)
        self.made.append(values + np.float32(mean))
        return jnp.zeros(shape, jnp.float32)


def bind(model: Callable, *inputs: np.ndarray) -> tuple[Callable, list, tuple]:
    """A model as `(function(weights, *inputs), weights, inputs)`."""
    maker = Weights()
    jax.eval_shape(lambda *xs: model(maker, *xs), *inputs)
    return (lambda weights, *xs: model(Weights(weights), *xs)), maker.made, inputs


def dense(w: Weights, x: Array, width: int) -> Array:
    return x @ w(x.shape[-1], width, scale=x.shape[-1] ** -0.5) + w(width)


def conv(w: Weights, x: Array, size: int, filters: int, stride: int = 1, groups: int = 1) -> Array:
    """NHWC, with batch normalisation already folded into the kernel and a bias."""
    channels = x.shape[-1] // groups
    kernel = w(size, size, channels, filters, scale=(size * size * channels) ** -0.5)
    edge = (size - 1) // 2 if size > stride else 0
    layout = ("NHWC", "HWIO", "NHWC")
    y = lax.conv_general_dilated(
        x, kernel, (stride, stride), [(edge, edge)] * 2, None, None, layout, groups
    )
    return y + w(filters)


def layer_norm(w: Weights, x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    deviation = jnp.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5)
    return centred / deviation * w(x.shape[-1], mean=1.0) + w(x.shape[-1])


def attend(q: Array, k: Array, v: Array, causal: bool = False) -> Array:
    """Over (batch, head, time, feature)."""
    scores = q @ k.swapaxes(-1, -2) / math.sqrt(q.shape[-1])
    if causal:
        scores = jnp.where(jnp.tril(jnp.ones(scores.shape[-2:], bool)), scores, -1e30)
    return jax.nn.softmax(scores) @ v


def heads_of(x: Array, heads: int) -> Array:
    return x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


def encoder_layer(w: Weights, x: Array, heads: int, causal: bool = False) -> Array:
    width, h = x.shape[-1], layer_norm(w, x)
    q, k, v = (heads_of(dense(w, h, width), heads) for _ in range(3))
    x = x + dense(w, attend(q, k, v, causal).swapaxes(1, 2).reshape(x.shape), width)
    hidden = jax.nn.gelu(dense(w, layer_norm(w, x), 4 * width), approximate=False)
    return x + dense(w, hidden, width)
