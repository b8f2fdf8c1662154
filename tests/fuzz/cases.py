"""A program with its arguments and steps, and the ways in which hloopt can get it wrong."""

import random
import re
import traceback
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from native.compare import STAGES
from native.layers import KINDS, layer
from random_programs import random_arguments, random_program, same_bits

import hloopt
from fuzz.generator import SIZES, wide_program, with_extremes
from fuzz.guards import call_guarded
from hloopt.driver import reduce
from hloopt.formats.text import read, write
from hloopt.targets.target import host, set_target

FAST_MATH = "--fast-math"


class Case(NamedTuple):
    text: str
    arguments: list
    steps: tuple = ()
    threads: int = 1
    cut: bool = False
    """Whether to check, too, that printing and reading between the stages changes nothing."""


class Fault(NamedTuple):
    kind: str
    """Shrinking keeps this the same."""
    detail: str = ""


def case_of(seed):
    rng = random.Random(f"case{seed}")
    if rng.random() < 0.08:
        return _fast_math_case(seed, rng)
    text = layer(rng.choice([*KINDS]), seed) if rng.random() < 0.12 else wide_program(seed)
    set_target(module := read(text), host()._replace(cores=rng.choice([1, 2, 6, 16, 64])))
    text = write(module)
    arguments = random_arguments(text, seed, special=rng.random() < 0.4)
    if rng.random() < 0.5:
        arguments = [with_extremes(array, rng) for array in arguments]
    return Case(text, arguments, _steps(rng), rng.choice([1, 2, 3]), rng.random() < 0.1)


def _fast_math_case(seed, rng):
    """Finite numbers that never round, so the assumptions change only the sign of a zero."""
    elements = ("f32", "f32", "f64", "i32", "i1")
    text = random_program(seed, sizes=rng.choice(SIZES[:3]), elements=elements, rounding=False)
    return Case(text, random_arguments(text, seed), (FAST_MATH, *_steps(rng)))


def _steps(rng):
    def sizes(count):
        return ",".join(str(rng.choice([1, 2, 3, 4, 8, 16, 24, 32])) for _ in range(count))

    tiling = f"--tile-and-fuse=tile={sizes(2)} order={rng.choice(['mn', 'nm'])}"
    choices = [
        ["--split-transposed-convolutions=least-work=0"],
        ["--preprocess=fuse=0", "--expand;--fuse;--convert-stablehlo-to-linalg;--preprocess"],
        [
            f"--pack=block={sizes(3)};--tile-and-fuse",
            f"--pack=conv-block={sizes(2)} nhwc=1 vnni=1;--tile-and-fuse",
            f"--pack;{tiling}",
            "--tensor-passes=pack=0",
            "--tensor-passes=tile=0",
        ],
        ["--linalg-to-loops;--post-processing", "--linalg-to-xsmm=elementwise=1;--post-processing"],
        ["--lowering=parallel=0"],
    ]
    targets = ["--target=generic", *["--target=avx2"] * 2 * host().has("avx2")]
    chosen = [rng.choice(targets)] * (rng.random() < 0.5)
    chosen += [rng.choice(options) for options in choices if rng.random() < 0.25]
    return tuple(step for steps in chosen for step in steps.split(";"))


def fault_of(case):
    """The first thing that goes wrong, or None. A stray access ends the process."""
    phase = "interpreter"
    try:
        expected = hloopt.interpret(case.text, *case.arguments)
        phase = "optimiser"
        granted = [FAST_MATH] * (FAST_MATH in case.steps)
        differs = partial(
            difference, expected=expected, same=_same_values if granted else same_bits
        )
        optimised = hloopt.optimize(case.text, *granted, "--hlo-opt")
        if detail := differs(hloopt.interpret(optimised, *case.arguments)):
            return Fault("the optimiser changes the answer", detail)
        phase = "compiler"
        kernel = hloopt.compile(case.text, *case.steps, threads=case.threads)
        for at_end in (True, False):
            if detail := differs(call_guarded(kernel, case.arguments, at_end)):
                return Fault("native code gives another answer", detail)
        phase = "pipe"
        if case.cut and _piped(case.text) != hloopt.optimize(case.text, *STAGES):
            return Fault("a pipe changes the output")
    except Exception as error:
        cause = error.__cause__ or error
        last = traceback.extract_tb(cause.__traceback__)[-1]
        words = re.sub(r"\d+|<.*>", "", getattr(error, "message", str(error)))[:70]
        kind = f"the {phase} fails in {Path(last.filename).name}: {words}"
        return Fault(kind, "".join(traceback.format_exception(cause, limit=-5)))
    return None


def _piped(text):
    for stage in STAGES:
        text = hloopt.optimize(text, stage)
    return text


def _same_values(new, old):
    return np.array_equal(new, old) or not np.isfinite(old).all()


def difference(found, expected, same=same_bits):
    for position, (new, old) in enumerate(zip(found, expected, strict=True)):
        if not same(new, old):
            return f"result {position} is\n{new!r}\nand should be\n{old!r}"
    return None


def opinion_of_xla(case):
    from semantics.programs import on_xla

    try:
        found = on_xla(case.text, case.arguments)
        differs = difference(found, hloopt.interpret(case.text, *case.arguments), _same_values)
    except BaseException as error:  # Without JAX, this is pytest's skip.
        return Fault("XLA has no opinion", str(error)[:200])
    return Fault("XLA differs from the interpreter", differs) if differs else None


def shrink(case, fails):
    """A smaller case that still `fails`."""

    def whole(small):
        return case._replace(text=small.text, steps=small.steps, arguments=list(small.arguments))

    start = reduce.Case(case.text, case.steps, case.arguments)
    return whole(reduce.Reducer(start, lambda small: fails(whole(small))).run())
