"""How every benchmark takes times and checks results."""

import math
import time

import jax
import numpy as np

_PAUSE = 0.15
"""Seconds between turns, for the last one's idle threads to stop spinning."""


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def race(calls, rounds, repeats=5, pause=_PAUSE):
    """The best time of each. They take turns, so that a drifting clock treats all alike."""
    best = dict.fromkeys(calls, math.inf)
    for _ in range(rounds):
        for name, call in calls.items():
            time.sleep(pause)
            best[name] = min(best[name], *(timed(call)[0] for _ in range(repeats)))
    return best


def repeats_for(seconds):
    """How many calls make a turn: many short ones, or a single long one."""
    return max(1, min(200, int(0.03 / seconds)))


def finished(function, *arguments):
    """A call of a JAX function that waits for its results."""
    return lambda: jax.block_until_ready(function(*arguments))


def check(name, found, expected, tolerance=1e-3):
    """Stop unless integers are equal, and floats agree to a share of the largest finite one."""
    for ours, theirs in zip(_arrays(found), _arrays(expected), strict=True):
        share = 3e-2 if ours.dtype.name in ("bfloat16", "float16") else tolerance
        share *= ours.dtype.kind not in "biu"
        ours, theirs = ours.astype(complex), theirs.astype(complex)
        largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        if not np.allclose(ours, theirs, rtol=0, atol=share * largest, equal_nan=True):
            raise SystemExit(f"{name}: the results differ from XLA's")


def _arrays(tree):
    for leaf in jax.tree.leaves(tree):
        is_key = jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)
        yield np.asarray(jax.random.key_data(leaf) if is_key else leaf)
