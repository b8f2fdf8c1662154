"""Inference at published sizes, batch 1, in f32. `CASES` maps a name to a maker."""

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.inputs import normal
from benchmarks.layers import attend, bind, conv, dense, encoder_layer, heads_of, layer_norm


def resnet50(w, x):
    x = jax.nn.relu(conv(w, x, 7, 64, 2))
    x = x.reshape(1, 56, 2, 56, 2, 64).max((2, 4))  # jax2onnx mistranslates a 3x3 pool.
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            y = jax.nn.relu(conv(w, jax.nn.relu(conv(w, x, 1, width)), 3, width, stride))
            y = conv(w, y, 1, 4 * width)
            x = jax.nn.relu(y + (conv(w, x, 1, 4 * width, stride) if block == 0 else x))
    return dense(w, x.mean((1, 2)), 1000)


def mobilenet_v2(w, x):
    def relu6(y):
        return jnp.clip(y, 0.0, 6.0)

    x = relu6(conv(w, x, 3, 32, 2))
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2)]
    stages += [(6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]
    for growth, width, blocks, stride in stages:
        for block in range(blocks):
            wide = x.shape[-1] * growth
            y = relu6(conv(w, x, 1, wide)) if growth > 1 else x
            y = relu6(conv(w, y, 3, wide, 1 if block else stride, groups=wide))
            y = conv(w, y, 1, width)
            x = x + y if block else y
    return dense(w, relu6(conv(w, x, 1, 1280)).mean((1, 2)), 1000)


def bert_base(w, x):
    for _ in range(12):
        x = encoder_layer(w, x, heads=12)
    return layer_norm(w, x)


def gpt2_token(w, x, keys, values):
    """One token of GPT-2 small after 255 others: the logits and the new cache rows."""
    rows = []
    for layer in range(12):
        q, k, v = (heads_of(t, 12) for t in jnp.split(dense(w, layer_norm(w, x), 2304), 3, -1))
        rows += [k, v]
        k, v = jnp.concatenate([keys[layer], k], 2), jnp.concatenate([values[layer], v], 2)
        x = x + dense(w, attend(q, k, v).swapaxes(1, 2).reshape(x.shape), 768)
        x = x + dense(w, jax.nn.gelu(dense(w, layer_norm(w, x), 3072)), 768)
    return layer_norm(w, x) @ w(50257, 768, scale=0.04).T, jnp.stack(rows)


def long_attention(w, q, k, v):
    return attend(q, k, v, causal=True)


def small_mlp(w, x):
    """A policy network for one observation, where the cost of a call shows."""
    for _ in range(3):
        x = jnp.tanh(dense(w, x, 256))
    return dense(w, x, 12)


CASES = {
    "resnet50": lambda: bind(resnet50, normal(1, 224, 224, 3)),
    "mobilenet_v2": lambda: bind(mobilenet_v2, normal(1, 224, 224, 3)),
    "bert_base": lambda: bind(bert_base, normal(1, 128, 768)),
    "gpt2_token": lambda: bind(
        gpt2_token, normal(1, 1, 768), *np.stack([normal(12, 1, 12, 255, 64)] * 2)
    ),
    "long_attention": lambda: bind(long_attention, *normal(3, 1, 8, 4096, 64)),
    "small_mlp": lambda: bind(small_mlp, normal(1, 48)),
}
