"""An update changes no answer, and copies no array, through any nest of loops and branches."""

import random
import re

import numpy as np
import pytest
from random_programs import same_bits

import hloopt
from hloopt.analysis.loops import is_inside
from hloopt.dialects import arith, linalg, scf
from hloopt.formats.text import read
from native.compare import assert_matches_interpreter, variant

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax


class Nest:
    """A random function of some arrays. It reads and writes old versions too, and out of bounds."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.shape = self.rng.choice([(131,), (67, 2), (33, 32)])

    def index(self, keys):
        return keys[self.rng.randrange(len(keys))] * self.rng.choice([1, 1, 2, 60]) + self.pick(
            0, 1
        )

    def pick(self, *choices):
        return self.rng.choice(choices)

    def read(self, seen, keys):
        at = self.pick(0, self.index(keys), self.index(keys))
        return self.pick(*seen)[at] * self.pick(1.0, 1.0, -1.0, -0.0)

    def test(self, seen, keys):
        return self.pick(self.index(keys), self.read(seen, keys).ravel()[0]) > 0

    def update(self, x, seen, keys):
        new, at = self.read(seen, keys), self.index(keys)
        match self.rng.randrange(10):
            case 0:
                return x.at[jnp.stack([at, self.index(keys), at])].add(new)
            case 1:
                return lax.dynamic_update_slice_in_dim(x, jnp.stack([new, -new]), at, 0)
            case 2:
                return x.at[3].set(new)
            case 3:
                return x.reshape(1, -1).at[0, at].set(new.ravel()[0]).reshape(x.shape)
            case 4:
                return self.pick(-x, jnp.roll(x, 1, 0), jnp.zeros_like(x), self.pick(*seen))
            case 5 | 6:
                return x.at[at].add(new)
        return x.at[at].set(new)

    def block(self, arrays, seen, keys, depth):
        arrays, seen = list(arrays), list(seen) if self.rng.random() < 0.2 else []
        for _ in range(self.rng.randint(1, 3)):
            seen = [*seen, *arrays] if self.rng.random() < 0.5 else list(arrays)
            arrays = list(self.statement(arrays, seen, keys, depth))
        return arrays

    def statement(self, arrays, seen, keys, depth):
        def inner(arrays=arrays, keys=keys):
            return self.block(arrays, seen, keys, depth - 1)

        def unchanged():
            return arrays

        match self.rng.randrange(0 if depth else 6, 12):
            case 0:
                return self.loop(arrays, inner, keys)
            case 1 | 2:
                return lax.cond(
                    self.test(seen, keys), inner, self.pick(inner, unchanged, unchanged)
                )
            case 3:
                return lax.switch(self.index(keys), [lambda: inner(), unchanged, lambda: inner()])
            case 4 | 5:
                news, others = inner(), self.pick(inner, unchanged, unchanged)()
                test = self.test(self.pick(seen, news), keys)
                return [jnp.where(test, *pair) for pair in zip(news, others)]
            case 6:
                return self.rng.sample(arrays, len(arrays))
        at = self.rng.randrange(len(arrays))
        return [*arrays[:at], self.update(arrays[at], seen, keys), *arrays[at + 1 :]]

    def loop(self, arrays, body, keys):
        def step(arrays, key):
            return body(arrays, [key, *keys]), None

        return lax.scan(step, arrays, jnp.arange(self.pick(1, 3, 4)) - keys[0])[0]

    def text(self):
        def nest(arrays, keys):
            return self.loop(arrays, lambda xs, keys: self.block(xs, arrays, keys, 2), list(keys))

        def gradient(arrays, keys):
            return jax.vjp(lambda arrays: nest(arrays, keys), arrays)[1](arrays)

        function = self.pick(nest, nest, gradient)
        arguments = [jnp.zeros(self.shape)] * self.pick(1, 2, 3), jnp.zeros(3, int)
        if self.rng.random() < 0.25:
            function = jax.vmap(function)
            arguments = jax.tree.map(lambda x: jnp.stack([x, x]), arguments)
        return jax.jit(function, keep_unused=True).lower(*arguments).as_text()


@pytest.mark.parametrize("seed", [2, 3, 4, 5])
def test_random_nests(seed):
    assert_matches_interpreter(Nest(seed).text(), *variant(seed), seed=seed, special=seed % 3 == 0)


def accept_or_reject(i, a):
    flipped = a.at[i].set(-a[i])
    return jnp.where(flipped[i] * flipped[i + 1] > 0, flipped, a)


def inner_loop(a):
    return lax.fori_loop(0, 3, lambda j, a: a.at[j].add(a[2 * j]), a)


STEPS = {
    "cond": lambda i, a: lax.cond(a[i] > 0, lambda: a.at[i].set(a[i - 1]), lambda: a),
    "where": lambda i, a: jnp.where(a[i] > 0, a.at[i].set(a[i - 1]), a),
    "both": lambda i, a: jnp.where(a[i] > 0, a.at[i].set(1), a.at[i + 1].add(a[0])),
    "switch": lambda i, a: lax.switch(i, [lambda a: a, lambda a: a.at[i].add(1), inner_loop], a),
    "swap": lambda i, a: a.at[i].set(a[2 * i]).at[2 * i].set(a[i]),
    "scatter": lambda i, a: jnp.where(a[i] > 0, a.at[jnp.stack([i, 2 * i, i])].add(a[1]), a),
    "accept_or_reject": accept_or_reject,
}
FORMS = {
    "plain": lambda f: f,
    "vmap": lambda f: lambda x: jax.vmap(f)(jnp.stack([x, -x])),
    "grad": lambda f: lambda x: jax.vjp(f, x)[1](x),
}


def work_on_whole_arrays(text):
    """The linalg ops in a loop that write 1,009 elements, unless a -0.0 has been seen."""
    module = read(
        hloopt.optimize(text, "--tensor-passes=tile=0", "--reuse-carried-tensors", "--bufferize")
    )
    return [
        op
        for op in module.find(linalg.Structured)
        if is_inside(op, scf.While, scf.For) and 1009 in op.outputs[0].shape
        if not (isinstance(op.enclosing, scf.If) and op.find(arith.AddF) and not op.inputs)
    ]


@pytest.mark.parametrize(
    ("step", "form"),
    [
        *((step, "plain") for step in STEPS),
        *((step, "vmap") for step in ("cond", "both")),
        *((step, "grad") for step in ("cond", "where", "switch", "swap", "scatter")),
    ],
)
def test_an_update_costs_what_it_changes(step, form):
    function = FORMS[form](lambda x: lax.fori_loop(0, 9, STEPS[step], x))
    text = jax.jit(function).lower(jnp.zeros(1009)).as_text()
    assert not work_on_whole_arrays(text)


def test_a_gradient_keeps_the_signs_of_zeros():
    def step(i, a):
        return a.at[i].set(a[i + 1] * a[i + 2])

    function = FORMS["grad"](lambda x: lax.fori_loop(0, 9, step, x))
    x = np.where(np.arange(200) % 3, -0.0, 2).astype("f")
    text = jax.jit(function).lower(x).as_text()
    assert same_bits(hloopt.compile(text)(x)[0], hloopt.interpret(text, x)[0])


def test_a_donated_array_is_updated_under_a_branch():
    def write(rows, row):
        return lax.cond(row[0] > 0, lambda: rows.at[3].set(row), lambda: rows)

    text = jax.jit(write, donate_argnums=0).lower(jnp.zeros((1009, 4)), jnp.ones(4)).as_text()
    buffers = hloopt.optimize(text, "--update-in-place", "--tensor-passes", "--bufferize")
    assert not re.search(r"(memref.alloc|linalg.copy).*1009", buffers)
    rows = np.zeros((1009, 4), "f")
    hloopt.compile(buffers)(rows, np.ones(4, "f"))
    assert rows.sum() == rows[3].sum() == 4


@pytest.mark.parametrize(
    "step",
    [
        lambda i, a, b, c: (b, c, a.at[i].add(1)),
        lambda i, a, b, c: (b, jnp.roll(b, 1) - a, c),
        lambda i, a, b, c: (jnp.roll(a, 1), jnp.roll(b, 2), a),
    ],
)
def test_carried_arrays_change_places_without_copies(step):
    def function(a, b, c, count):
        return lax.fori_loop(0, count, lambda i, state: step(i, *state), (a, b, c))

    arrays = np.arange(3 * 1031, dtype="f").reshape(3, -1)
    text = jax.jit(function).lower(*arrays, 0).as_text()
    buffers = hloopt.optimize(text, "--tensor-passes", "--bufferize", "--swap-carried-buffers")
    assert not any(is_inside(op, scf.While) for op in read(buffers).find(linalg.Copy))
    kernel = hloopt.compile(buffers)
    for count in map(np.int32, range(4)):
        assert all(map(same_bits, kernel(*arrays, count), hloopt.interpret(text, *arrays, count)))
