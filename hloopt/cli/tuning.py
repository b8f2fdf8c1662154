"""`--tune`: a search over the options of `--pack` and `--tile-and-fuse`."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from time import perf_counter
from typing import NamedTuple

import numpy as np

from hloopt import runtime
from hloopt.analysis.stages import stage_of
from hloopt.cli.arrays import Array
from hloopt.cli.programs import Job
from hloopt.cli.runner import Program, arguments_for, timed
from hloopt.cli.streams import write_text
from hloopt.cli.terminal import scaled, show_message
from hloopt.core.numbers import finfo
from hloopt.driver.execute import execute, load
from hloopt.errors import Error
from hloopt.pipeline.options import Setting, Settings, spell_flag
from hloopt.pipeline.plan import Group, Plan, Step, calls
from hloopt.pipeline.planner import Planner
from hloopt.pipeline.stages import Stage

_SIZES = (64, 128, 256, 32, 512)
_SPACE: list[tuple[str, str, Sequence[Setting]]] = [
    ("tile-and-fuse", "order", ["nm", "mn"]),
    ("tile-and-fuse", "tile", list(product(_SIZES, repeat=2))),
    ("pack", "block", list(product((32, 64), (32, 64), (32, 64, 256)))),
]
_ROUNDS = 7
_MARGIN = 0.97
"""A rival must take less than this share of the best time, or the gain may be noise."""

Choice = dict[str, Settings]
"""The settings of each bundle that is tuned."""


class _Trial(NamedTuple):
    choice: Choice
    call: partial[list[Array]]


class Tuner:
    """Changes one option at a time, and keeps what is faster."""

    def __init__(self, job: Job) -> None:
        self._job, self._planner = job, Planner(job.catalog)
        self._start = dict(_settings_in(job.plan))
        is_late = stage_of(load(job.source.text, job.source.name)) > Stage.TENSOR
        if is_late or not self._start:
            raise Error("--tune needs IR on tensors, and --pack or --tile-and-fuse in the pipeline")
        kernel = self._compile(self._start)
        pattern = job.run.init_type or "normal"  # With all ones, wrong indices give right answers.
        program = Program.of(job.run.entry or "main", kernel)
        self._arguments = arguments_for(program, job.run._replace(init_type=pattern))
        self._first = _Trial(self._start, partial(kernel, *self._arguments))
        self._expected = self._first.call()

    def search(self, seconds: float) -> None:
        """Each trial goes to stderr, and the best flags to stdout."""
        best, deadline = self._first, perf_counter() + seconds
        for bundle, option, value in _moves():
            if perf_counter() > deadline:
                break
            if bundle in best.choice and best.choice[bundle][option] != value:
                choice = best.choice | {bundle: best.choice[bundle] | {option: value}}
                best = self._better(best, choice)
        default, tuned = _race(self._first, best)
        if best is not self._first and tuned < _MARGIN * default:
            show_message(
                f"best: {scaled(tuned, 's')}, against {scaled(default, 's')} at the start\n"
            )
        else:
            best = self._first
            show_message(f"nothing was faster than the start, at {scaled(default, 's')}\n")
        write_text(f"{self._flags(best.choice)}\n")

    def _better(self, best: _Trial, choice: Choice) -> _Trial:
        rival = _Trial(choice, partial(self._compile(choice), *self._arguments))
        if not all(map(_agrees, rival.call(), self._expected)):
            show_message(f"{'rejected':>9}  {self._flags(choice)}: its results differ\n")
            return best
        to_beat, seconds = _race(best, rival)
        show_message(f"{scaled(seconds, 's'):>9}  {self._flags(choice)}\n")
        return rival if seconds < _MARGIN * to_beat else best

    def _compile(self, choice: Choice) -> runtime.Kernel:
        source, run = self._job.source, self._job.run
        module = load(source.text, source.name)
        execute(tuple(self._with(step, choice) for step in self._job.plan), module)
        entry = run.entry or "main"
        return runtime.load(
            module, entry, threads=run.threads, opt_level=run.opt_level, openmp=run.openmp
        )

    def _with(self, step: Step, choice: Choice) -> Step:
        if not isinstance(step, Group):
            return step
        if step.bundle.name in choice:
            added = [call for call in calls(step.steps) if call.is_added]
            return self._planner.with_added(step.bundle, choice[step.bundle.name], added)[-1]
        return step._replace(steps=tuple(self._with(inner, choice) for inner in step.steps))

    def _flags(self, choice: Choice) -> str:
        find = self._job.catalog.find
        return " ".join(spell_flag(n, settings, find(n).options) for n, settings in choice.items())


def _settings_in(plan: Plan) -> Iterator[tuple[str, Settings]]:
    for step in plan:
        if isinstance(step, Group):
            if any(step.bundle.name == bundle for bundle, _, _ in _SPACE):
                yield step.bundle.name, step.settings
            yield from _settings_in(step.steps)


def _moves() -> Iterator[tuple[str, str, Setting]]:
    """The options take turns, so that a short budget reaches them all."""
    for position in range(max(len(values) for _, _, values in _SPACE)):
        yield from ((b, o, values[position]) for b, o, values in _SPACE if position < len(values))


def _race(*trials: _Trial) -> list[float]:
    """Best times. The trials take turns, because a shared machine's speed drifts."""
    rounds = [[timed(trial.call) for trial in trials] for _ in range(_ROUNDS)]
    return [min(times) for times in zip(*rounds)]


def _agrees(actual: Array, expected: Array) -> bool:
    """Sums may be reordered, so floats agree to half their digits, relative to the largest."""
    if expected.dtype.kind in "biu" or "int" in expected.dtype.name:
        return bool(np.array_equal(actual, expected))
    tolerance = float(finfo(expected.dtype).eps) ** 0.5
    actual, expected = actual.astype(complex), expected.astype(complex)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0.0)
    return bool(np.allclose(actual, expected, rtol=0, atol=tolerance * scale, equal_nan=True))
