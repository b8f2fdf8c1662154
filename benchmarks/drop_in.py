"""`hloopt.jax.jit` beside `jax.jit`, as a user calls them."""

from statistics import median
from typing import NamedTuple

import jax

import hloopt.jax
from benchmarks.timing import check, finished, race, repeats_for, timed


class Outcome(NamedTuple):
    """Seconds."""

    ours: float
    theirs: float
    our_first: float
    their_first: float

    @property
    def gain(self):
        return self.theirs / self.ours


def compare(name, function, arguments, rounds):
    arguments = jax.device_put(arguments)
    jax.jit(function).trace(*arguments)  # So that neither pays for what tracing imports.
    theirs = finished(jax.jit(function), *arguments)
    ours = finished(hloopt.jax.jit(function, fallback=False), *arguments)
    (their_first, expected), (our_first, found) = timed(theirs), timed(ours)
    check(name, found, expected, tolerance=2e-3)
    calls = {"ours": ours, "theirs": theirs}
    best = race(calls, rounds, repeats_for(timed(theirs)[0]), pause=0.03)
    return Outcome(best["ours"], best["theirs"], our_first, their_first)


def report(cases, rounds):
    """Print a line for each case, and give its speed over XLA's."""
    print(f"{'':28} hloopt ms    XLA ms  over XLA  first call s  XLA's s")
    outcomes = {}
    for name, make in cases.items():
        one = outcomes[name] = compare(name, *make(), rounds)
        print(
            f"{name:28} {one.ours * 1e3:9.3f} {one.theirs * 1e3:9.3f} {one.gain:8.2f}x"
            f" {one.our_first:13.2f} {one.their_first:8.2f}",
            flush=True,
        )
    firsts = median(one.our_first / one.their_first for one in outcomes.values())
    print(f"the median first call takes {firsts:.2f}x XLA's time")
    return {name: one.gain for name, one in outcomes.items()}
