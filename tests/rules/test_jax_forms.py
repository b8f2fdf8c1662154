"""The rules fire on what JAX really writes, with its calls, converts and unit dimensions."""

import re

import numpy as np
import pytest

import hloopt

jax = pytest.importorskip("jax")
jnp = jax.numpy

X, WIDE, ROW, SQUARE = (4, 6), (4, 12), (6,), (64, 64)


def padded(x, fill=0):
    return jnp.pad(x, ((0, 0), (2, 4)), constant_values=fill)


CASES = {
    "pad times": (lambda x, y: padded(x) * y, [X, WIDE], "slice multiply pad"),
    "unit axis, slice": (lambda x: jnp.exp(x)[None][:, 1:3], [X], "slice exponential reshape"),
    "three thin products": (
        lambda x, *ws: [x @ w for w in ws],
        [(256, 16), *[(16, 8)] * 3],
        "concatenate dot_general slice slice slice",
    ),
    "pad twice": (lambda x: padded(padded(x)), [X], "pad"),
    "pad, dot": (lambda x, w: padded(x) @ w.T, [X, WIDE], "slice dot_general"),
    "pad, mean": (lambda x: padded(x, 2.0).sum(1) / 4, [X], "reduce add multiply"),
    "set in zeros": (lambda x: jnp.zeros(WIDE).at[:, 2:8].set(x), [X], "pad"),
    "add to zeros": (lambda x: jnp.zeros(WIDE).at[:, 2:8].add(x), [X], "pad"),
    "set a row": (lambda x, v: x.at[-1].set(v), [X, ROW], "reshape dynamic_update_slice"),
    "set a block": (lambda x, y: y.at[1:3, 5:7].set(x), [(2, 2), WIDE], "dynamic_update_slice"),
    "set a cell": (lambda x: x.at[2, 2].set(7), [X], "dynamic_update_slice"),
    "set outside": (lambda x, v: x.at[4].set(v), [X, ROW], "scatter"),
    "set two rows": (lambda x: x.at[jnp.array([0, 2])].set(7), [X], "scatter"),
    "take": (lambda x, y: jnp.take(x + y, 1, axis=1), [X, X], "slice slice add reshape"),
    "take outside": (lambda x: jnp.take(x, 9, axis=0, mode="clip"), [X], "slice reshape"),
    "take two": (lambda x: x[jnp.array([2, 0])], [X], "gather"),
    "stack, sum": (lambda x, y: jnp.stack([x, y]).sum(0), [X, X], "add"),
    "stack, index": (lambda x, y: jnp.stack([x, y])[1], [X, X], ""),
    "split, stack": (lambda x: jnp.stack(jnp.split(x, 2)), [X], "reshape"),
    "split, swap": (
        lambda x: jnp.stack(jnp.split(x, 2)[::-1]),
        [X],
        "slice slice reshape reshape concatenate",
    ),
    "stack of dots": (
        lambda x, y, w: jnp.stack([x @ w, y @ w]),
        [(2, 64), (2, 64), SQUARE],
        "concatenate dot_general reshape",
    ),
    "sum of scaled": (lambda x, v: (x * v).sum(0), [X, ROW], "reduce multiply"),
    "transposed dot": (lambda x, y: (x.T @ y).T, [X, X], "dot_general"),
    "switch": (lambda x: jax.lax.switch(5, [jnp.square, jnp.negative], x), [X], "negate"),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_left(name):
    function, shapes, left = CASES[name]
    rng = np.random.default_rng(0)
    arguments = [rng.integers(-4, 5, shape).astype(np.float32) for shape in shapes]
    before = jax.jit(function, keep_unused=True).lower(*arguments).as_text()
    after = hloopt.optimize(before, "--fast-math", "--hlo-opt")
    names = re.findall(r'^    %\S+ = "?stablehlo\.(\w+)', after, re.MULTILINE)
    assert [name for name in names if name != "constant"] == left.split()
    expected, found = (hloopt.interpret(text, *arguments) for text in (before, after))
    np.testing.assert_array_equal(found, expected)
