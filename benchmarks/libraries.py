"""What JAX's libraries write for real jobs. Each case gives (function, arguments)."""

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.inputs import integers, normal


def blackjax_nuts():
    """Twenty steps of NUTS on a logistic regression."""
    import blackjax

    def sample(key, start, x, y):
        def log_density(w):
            return jnp.sum(y * (x @ w) - jax.nn.softplus(x @ w)) - 0.5 * w @ w

        def step(state, key):
            state, _ = nuts.step(key, state)
            return state, state.position

        nuts = blackjax.nuts(log_density, 0.02, jnp.ones(25))
        return jax.lax.scan(step, nuts.init(start), jax.random.split(key, 20))[1]

    x = normal(1000, 25)
    y = (x @ normal(25, seed=1) * 0.3 + normal(1000, seed=2) > 0).astype(np.float32)
    return sample, (jax.random.key(0), np.zeros(25, np.float32), x, y)


def diffrax_tsit5():
    """An adaptive solve of the Lotka-Volterra equations, with 100 saved points."""
    import diffrax

    def field(t, y, p):
        return jnp.stack([p[0] * y[0] - p[1] * y[0] * y[1], p[3] * y[0] * y[1] - p[2] * y[1]])

    def solve(start, rates):
        return diffrax.diffeqsolve(
            *(diffrax.ODETerm(field), diffrax.Tsit5(), 0.0, 140.0, 0.1, start, rates),
            saveat=diffrax.SaveAt(ts=jnp.linspace(0, 140, 100)),
            stepsize_controller=diffrax.PIDController(1e-5, 1e-5),
            throw=False,
        ).ys

    return solve, (np.float32([10, 10]), np.float32([0.1, 0.02, 0.4, 0.02]))


def equinox_gru_gradient():
    """A GRU over 32 sequences of 100 steps."""
    import equinox

    def loss(cell, sequences, targets):
        def last_state(xs):
            return jax.lax.scan(lambda h, x: (cell(x, h), None), jnp.zeros(64), xs)[0]

        return jnp.mean((jax.vmap(last_state)(sequences) - targets) ** 2)

    cell = equinox.nn.GRUCell(8, 64, key=jax.random.key(0))
    return jax.value_and_grad(loss), (cell, normal(32, 100, 8), normal(32, 64, seed=1))


def flax_transformer_step():
    """One step of SGD, with momentum and clipping, on a language model of two layers."""
    import optax
    from flax import linen

    class Model(linen.Module):
        @linen.compact
        def __call__(self, tokens):
            x, mask = linen.Embed(2000, 128)(tokens), linen.make_causal_mask(tokens)
            for _ in range(2):
                x += linen.MultiHeadAttention(4)(linen.LayerNorm()(x), mask=mask)
                x += linen.Dense(128)(linen.gelu(linen.Dense(512)(linen.LayerNorm()(x))))
            return linen.Dense(2000)(x)

    def loss(weights, tokens):
        logits = Model().apply(weights, tokens[:, :-1])
        return optax.softmax_cross_entropy_with_integer_labels(logits, tokens[:, 1:]).mean()

    def step(weights, state, tokens):
        updates, state = optimiser.update(jax.grad(loss)(weights, tokens), state)
        return jnp.concatenate(
            [w.ravel() for w in jax.tree.leaves((optax.apply_updates(weights, updates), state))]
        )

    optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.sgd(1e-2, momentum=0.9))
    tokens = integers(2000, 16, 65)
    weights = Model().init(jax.random.key(0), tokens)
    return step, (weights, optimiser.init(weights), tokens)


def optimistix_curve_fit():
    """Levenberg-Marquardt on a damped oscillation, with a QR factorisation at each step."""
    import optimistix

    def curve(p, t):
        return p[0] * jnp.exp(-p[1] * t) * jnp.cos(p[2] * t + p[3]) + p[4]

    def fit(guess, t, y):
        solver = optimistix.LevenbergMarquardt(1e-4, 1e-4)
        found = optimistix.least_squares(lambda p, _: curve(p, t) - y, solver, guess, throw=False)
        return found.value

    t = np.linspace(0, 5, 500, dtype=np.float32)
    y = curve(np.float32([2, 0.7, 3, 0.3, 0.5]), t) + 0.01 * normal(500)
    return fit, (np.float32([1, 1, 2.5, 0, 0]), t, y)


CASES = {
    case.__name__: case
    for case in (
        blackjax_nuts,
        diffrax_tsit5,
        equinox_gru_gradient,
        flax_transformer_step,
        optimistix_curve_fit,
    )
}
