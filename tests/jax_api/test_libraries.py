"""Libraries run unchanged under `enable()`, give XLA's results, and leave nothing to XLA."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest

jax = pytest.importorskip("jax")

import jax.numpy as jnp

import hloopt.jax
from hloopt.jax import reports

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
X = np.random.default_rng(0).standard_normal((16, 6), np.float32)
Y = np.sin(X[:, :2])


def library(name):
    if find_spec(name.partition(".")[0]) is None:
        pytest.skip(f"needs {name}, from the extra 'libraries'")
    try:
        return import_module(name)
    except ImportError as error:
        # A library may lag behind the newest JAX, but must work on the oldest.
        if jax.__version_info__ < (0, 11) or not (error.name or "").startswith("jax._src"):
            raise
        pytest.skip(f"another run has a JAX that {name} works with")


def flax_nnx():
    nnx, optax = library("flax.nnx"), library("optax")
    rngs = nnx.Rngs(0)
    layers = nnx.Linear(6, 8, rngs=rngs), nnx.BatchNorm(8, rngs=rngs), nnx.Dropout(0.2, rngs=rngs)
    model = nnx.Sequential(*layers, nnx.gelu, nnx.Linear(8, 2, rngs=rngs))
    optimizer = nnx.Optimizer(model, optax.sgd(0.1, momentum=0.9), wrt=nnx.Param)

    @nnx.jit
    def step(model, optimizer):
        loss, gradient = nnx.value_and_grad(lambda m: optax.l2_loss(m(X), Y).mean())(model)
        optimizer.update(model, gradient)
        return loss

    return [step(model, optimizer) for _ in range(3)], nnx.state(model, nnx.Param)


def flax_linen():
    nn, optax = library("flax.linen"), library("optax")
    model = nn.Sequential([nn.Conv(4, (3,)), nn.LayerNorm(), nn.relu, nn.Dense(2)])
    state = library("flax.training.train_state").TrainState.create(
        apply_fn=model.apply, params=model.init(jax.random.key(0), X), tx=optax.adamw(1e-2)
    )

    @jax.jit(donate_argnums=0)
    def step(state):
        gradient = jax.grad(lambda p: optax.huber_loss(state.apply_fn(p, X), Y).mean())
        return state.apply_gradients(grads=gradient(state.params))

    return step(step(step(state))).params


def equinox():
    eqx = library("equinox")
    model = eqx.nn.MLP(6, 2, 8, 2, key=jax.random.key(0))

    @eqx.filter_jit
    @eqx.filter_value_and_grad
    def loss(model, x):
        x = eqx.error_if(x, jnp.isnan(x).any(), "the input has a NaN")
        return jnp.mean((jax.vmap(model)(x) - Y) ** 2)

    with pytest.raises(eqx.EquinoxRuntimeError, match="the input has a NaN"):
        loss(model, X * np.nan)
    return loss(model, X)


def diffrax():
    dx = library("diffrax")
    term = dx.ODETerm(lambda t, y, rate: -rate * y)

    def final(rate):
        return dx.diffeqsolve(term, dx.Tsit5(), 0.0, 1.0, 0.1, X[0], rate).ys.sum()

    return jax.value_and_grad(final)(0.7)


def lineax():
    lx = library("lineax")
    square, tall = lx.MatrixLinearOperator(jnp.array(X[:6])), lx.MatrixLinearOperator(jnp.array(X))
    return lx.linear_solve(square, Y[:6, 0]).value, lx.linear_solve(tall, Y[:, 0], lx.QR()).value


def optimistix():
    ox = library("optimistix")
    solver = ox.LevenbergMarquardt(1e-5, 1e-5)
    return ox.least_squares(lambda y, _: jnp.sinh(y - X[0]), solver, jnp.zeros(6)).value


def blackjax():
    nuts = library("blackjax").nuts(lambda x: -jnp.sum(x**2) / 2, 0.3, jnp.ones(6))
    step, state = jax.jit(nuts.step), nuts.init(jnp.array(X[0]))
    for key in jax.random.split(jax.random.key(0), 3):
        state, _ = step(key, state)
    return state.position


@pytest.mark.parametrize(
    "use", [flax_nnx, flax_linen, equinox, diffrax, lineax, optimistix, blackjax]
)
def test_a_library_at_its_defaults(use):
    theirs = use()
    with hloopt.jax.enable(fallback=False), reports.collected() as compiled:
        ours = use()
    assert compiled
    for found, right in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        np.testing.assert_allclose(found, right, rtol=1e-3, atol=1e-5)
