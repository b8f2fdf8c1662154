"""The time that each pass takes, and the size of what it leaves."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple

from hloopt.analysis.flops import is_countable
from hloopt.dialects.builtin import Module
from hloopt.driver.observer import Observer, Outcome
from hloopt.pipeline.plan import Call, Plan


class PassTimer(Observer):
    """Seconds by pass, and by the other phases that the caller names."""

    reads_ir = False

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.runs: Counter[str] = Counter()
        self._started = perf_counter()

    @property
    def total(self) -> float:
        return perf_counter() - self._started

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self._add(name, perf_counter() - start)

    def after(self, call: Call, module: Module, outcome: Outcome) -> None:
        self._add(call.name, outcome.seconds)

    def _add(self, name: str, seconds: float) -> None:
        self.seconds[name] = self.seconds.get(name, 0.0) + seconds
        self.runs[name] += 1


class Size(NamedTuple):
    ops: int
    flops: int | None
    bytes: int | None
    """Each is None once lowering has hidden it."""


class PassRecord(NamedTuple):
    name: str
    size: Size
    outcome: Outcome


class Statistics(Observer):
    """A row for the input, and one for each run of a pass."""

    def __init__(self) -> None:
        self.rows: list[PassRecord] = []

    def start(self, plan: Plan, module: Module) -> None:
        self.rows.append(PassRecord("input", _measure(module), Outcome(True, 0.0)))

    def after(self, call: Call, module: Module, outcome: Outcome) -> None:
        size = _measure(module) if outcome.changed else self.rows[-1].size
        self.rows.append(PassRecord(call.name, size, outcome))


def _measure(module: Module) -> Size:
    from hloopt.analysis.cost import cost_of

    ops = len(module.descendants())
    if not is_countable(module):
        return Size(ops, None, None)
    cost = cost_of(module)
    return Size(ops, cost.flops, cost.bytes or None)
