"""Programs whose layout decides their speed: loops over columns, and chains of butterflies."""

import jax
import jax.numpy as jnp
from jax import lax

from fuzz.motifs.draws import Motif, small


def columns(d):
    """A loop that takes one index of an axis at each step, perhaps under `vmap`."""
    length, dtype, reverse = d.size(5, 300), d.any_type(), d.chance(0.3)
    before = [d.size(3, 200)] + [d.one_of(1, 2, 5)] * d.chance(0.2)
    after = [d.one_of(1, 2, 3, 4, 5, 16)] * d.chance(0.4)
    steps, is_batched = d.one_of(length, length, length // 4 + 1, length + 3), d.chance(0.5)
    axis, is_scanned = len(before) - is_batched, d.chance(0.4)
    prepared = d.one_of(lambda x: x, lambda x: x, lambda x: small(x + x), jnp.flip)

    def walk(x, indices):
        def step(state, own):
            column = own if is_scanned else lax.dynamic_index_in_dim(x, own, axis, keepdims=False)
            return (small(column + state),) * 2

        start = jnp.zeros(x.shape[:axis] + x.shape[axis + 1 :], x.dtype)
        scanned = jnp.moveaxis(x, axis, 0) if is_scanned else indices
        return [*lax.scan(step, start, scanned, reverse=reverse)]

    def function(x, indices):
        return (jax.vmap(walk, (0, None)) if is_batched else walk)(prepared(x), indices)

    arguments = [d.array((*before, length, *after), dtype), d.indices(steps, length)]
    return Motif(function, arguments, gradient_tolerance=None)


def butterflies(d):
    """Stages that each cut the rows into pieces, combine those, and join them again."""
    pieces, dtype = d.one_of(2, 2, 2, 3, 4), d.any_type()
    levels = d.randint(2, 9 if pieces == 2 else 4)
    runs = [pieces ** d.randrange(levels) for _ in range(d.randint(2, 8))]
    combine = d.one_of(jnp.maximum, lambda a, b: small(a + b), lambda a, b: small(a - b))

    def function(x):
        for run in runs:
            parts = jnp.split(x.reshape(len(x), -1, pieces * run), pieces, axis=2)
            news = [combine(part, parts[at - 1] * (at % 2 + 1)) for at, part in enumerate(parts)]
            x = jnp.concatenate(news, axis=2).reshape(x.shape)
        return [x]

    return Motif(
        function, [d.array((d.size(1, 70), pieces**levels), dtype)], gradient_tolerance=None
    )
