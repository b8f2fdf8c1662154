"""A search for cliffs: each family of op at three sizes, beside XLA."""

from benchmarks.drop_in import compare
from benchmarks.families import FAMILIES, SIDES

CASES = {name: make for family in FAMILIES.values() for name, make in family.items()}

_SLOW = 0.9
_STEEP = 2
"""How many times faster than XLA's our time may grow, from one size to the next."""
_SHORT = 50e-6
"""Below these seconds, the time is that of the call, and says nothing of growth."""


def report(cases, rounds):
    """Print the cases that are slow or grow steeply, and give every speed over XLA's."""
    gains = {}
    for name, make in cases.items():
        calls = (make(side) for side in SIDES)
        outcomes = [compare(name, function, arrays, rounds) for function, *arrays in calls]
        gains |= {f"{name} at {side}": one.gain for side, one in zip(SIDES, outcomes)}
        if findings := list(_findings(outcomes)):
            figures = ", ".join(f"{one.gain:.2f}x in {one.ours * 1e3:.3f} ms" for one in outcomes)
            print(f"{name:22} {figures}: {'; '.join(findings)}", flush=True)
    return gains


def _findings(outcomes):
    for side, one in zip(SIDES, outcomes):
        if one.gain < _SLOW:
            yield f"slow at {side}"
    for side, small, large in zip(SIDES[1:], outcomes, outcomes[1:]):
        if small.ours > _SHORT and small.gain > _STEEP * large.gain:
            yield f"grows faster than XLA's time up to {side}"
