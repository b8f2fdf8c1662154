"""A program with its arguments and steps, and the ways in which hloopt can get it wrong."""

import re
import traceback
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import without_cleanup
from random_programs import same_bits

import hloopt
from fuzz.gpus import back_end_of, device_of
from fuzz.guards import call_guarded
from fuzz.schedules import with_schedule
from fuzz.steps import flat_steps
from hloopt.analysis.signature import entry_function
from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.driver import reduce
from hloopt.formats.text import read

FAST_MATH = "--fast-math"


class Case(NamedTuple):
    """The fields after `steps` still make sense when the program has been shrunk."""

    text: str
    arguments: list
    steps: tuple = ()
    threads: int = 1
    tolerance: float = 0
    """The error that a float result may have, as a share of its largest element or of 1."""
    bound: slice | None = None
    """The arguments that are given to `--bind`."""
    donated: slice | None = None
    """The arguments that are updated in place, if a result has their type."""
    schedule: str = ""
    additions: tuple = ()
    """Pairs of a pass's name and a step to run after it."""
    cuts: tuple = ()
    """How far along the pipeline to print and read the IR, which must change nothing."""
    specialize: bool = True
    static: str = ""
    """If the text is polymorphic StableHLO, the same function for the arguments' shapes."""
    may_grow: bool = False
    """Whether nothing bounds the whole numbers that it sums, as in the gradient of a loop."""

    @property
    def source(self):
        return with_schedule(self.text, self.schedule) if self.schedule else self.text

    def _tensors(self, chosen):
        """The positions of some arguments, which are tensors of static size."""
        inputs = entry_function(read(self.text), "main").inputs if chosen else ()
        is_static = [types.is_tensor(x) and types.DYNAMIC not in types.shape_of(x) for x in inputs]
        return [at for at, is_so in enumerate(is_static) if is_so][chosen or slice(0)]

    def updates(self, results):
        """For each argument that is updated in place, the position of its result."""
        free, pairs = dict(enumerate((y.shape, y.dtype) for y in results)), {}
        for at in self._tensors(self.donated):
            wanted = self.arguments[at].shape, self.arguments[at].dtype
            if fitting := [position for position, type_ in free.items() if type_ == wanted]:
                del free[pairs.setdefault(at, fitting[0])]
        return pairs

    def all_steps(self, updates):
        """Those for `hloopt.compile`."""
        steps, bound = [], self._tensors(self.bound)
        if updates:
            lists = _listed(updates), _listed(updates.values())
            steps.append("--update-in-place=arguments={} results={}".format(*lists))
        if bound := [at for at in bound if at not in updates]:
            steps.append(f"--bind={_listed(bound)}")
        steps += [*self.steps, *("--preprocess", "--transform-interpreter") * bool(self.schedule)]
        return flat_steps(steps, self.additions) if self.additions else tuple(steps)


def _listed(numbers):
    return ",".join(map(str, numbers))


class Fault(NamedTuple):
    kind: str
    """Shrinking keeps this the same."""
    detail: str = ""


class Callbacks:
    """Stands for each function that a program calls back, and notes what it is given. A call with
    one array is answered, and the answer depends on how many calls came before."""

    def __init__(self):
        self.given = []

    def __call__(self, *arrays):
        self.given += map(np.array, arrays)
        return [np.roll(x, len(self.given)) for x in arrays] if len(arrays) == 1 else []

    def for_program(self, text):
        return [self] * (1 + max(map(int, re.findall(r"index = (\d+) : ui64", text)), default=-1))

    def taken(self):
        given, self.given = self.given, []
        return given


def _is_stablehlo(text):
    return not re.search(r"= (arith|linalg|tensor)\.", text)


def interpreted(text, arguments):
    """The results, and then what the callbacks were given."""
    if not _is_stablehlo(text):  # The interpreter knows nothing else.
        return without_cleanup.compiled(text)(*arguments), []
    log = Callbacks()
    return hloopt.interpret(text, *arguments, callbacks=log.for_program(text)), log.taken()


def tolerance_for(case, results):
    """From 2**24 on, f32 lacks some whole numbers, so the order of a sum changes its result."""
    floats = (abs(x.astype(float)) for x in results if "float" in x.dtype.name)
    has_grown = case.may_grow and any((x[np.isfinite(x)] >= 2**24).any() for x in floats)
    return max(case.tolerance, 1e-4 * has_grown)


def fault_of(case):
    """The first thing that goes wrong, or None. A stray access ends the process."""
    phase = "interpreter"
    try:
        results, given = interpreted(case.static or case.text, case.arguments)
        phase = "optimiser"
        granted = [FAST_MATH] * (FAST_MATH in case.steps)
        tolerance = tolerance_for(case, results)
        same = partial(is_close, tolerance=tolerance) if tolerance else same_bits
        differs = partial(
            difference, expected=[*results, *given], same=same_values if granted else same
        )
        if _is_stablehlo(case.text):
            optimised = hloopt.optimize(case.text, *granted, "--hlo-opt", *_refining(case))
            if detail := differs([*chain(*interpreted(optimised, case.arguments))]):
                return Fault("the optimiser changes the answer", detail)
        phase = "compiler"
        steps, log = case.all_steps(updates := case.updates(results)), Callbacks()
        callbacks = log.for_program(case.text)
        options = {"threads": case.threads, "specialize": case.specialize, "callbacks": callbacks}
        kernel = hloopt.compile(case.source, *steps, **options)
        back_end = back_end_of(case.steps)
        for at_end in (True, False) if not back_end else (True,) * bool(device_of(back_end)):
            found = call_guarded(kernel, case.arguments, at_end, updates)
            if detail := differs([*found, *log.taken()]):
                return Fault("native code gives another answer", detail)
        phase = "pipe"
        if case.cuts and not _obeys_composition(case, steps):
            return Fault("a pipe changes the output")
    except Exception as error:
        return failure(phase, error)
    return None


def _refining(case):
    """The step that makes its program static, if that is polymorphic."""
    inputs = entry_function(read(case.static), "main").inputs if case.static else ()
    return [f"--refine-shapes=types={','.join(map(spell, inputs))}"] * bool(inputs)


def failure(phase, error):
    cause = error.__cause__ or error
    last = traceback.extract_tb(cause.__traceback__)[-1]
    words = re.sub(r"\d+|<.*>", "", getattr(error, "message", str(error)))[:70]
    kind = f"the {phase} fails in {Path(last.filename).name}: {words}"
    return Fault(kind, "".join(traceback.format_exception(cause, limit=-5)))


def _obeys_composition(case, steps):
    text, flat = case.source, steps if case.additions else flat_steps(steps)
    for start, stop in pairwise([0, *(int(cut * len(flat)) for cut in case.cuts), len(flat)]):
        text = hloopt.optimize(text, *flat[start:stop])
    return text == hloopt.optimize(case.source, *flat)


def same_values(new, old):
    return np.array_equal(new, old) or not np.isfinite(old).all()


def is_close(new, old, tolerance):
    """With the same NaNs and infinities."""
    if (new.dtype, new.shape) != (old.dtype, old.shape) or "float" not in old.dtype.name:
        return same_bits(new, old)
    new, old = new.astype(float), old.astype(float)
    scale = np.abs(old[np.isfinite(old)]).max(initial=1)
    return np.allclose(new, old, rtol=0, atol=tolerance * scale, equal_nan=True)


def difference(found, expected, same=same_bits):
    if len(found) != len(expected):
        return f"there are {len(found)} results and callbacks' arrays, not {len(expected)}"
    for position, (new, old) in enumerate(zip(found, expected)):
        if not same(new, old):
            return f"result {position} {_first_difference(new, old)}"
    return None


@np.errstate(invalid="ignore")
def _first_difference(new, old):
    if (new.dtype, new.shape) != (old.dtype, old.shape):
        return f"is {new.dtype}{new.shape}, and should be {old.dtype}{old.shape}"
    x, y = new.astype(float), old.astype(float)
    differs = ((new != old) | (np.signbit(x) != np.signbit(y))) & ~(np.isnan(x) & np.isnan(y))
    gaps = np.where(differs, np.nan_to_num(abs(x - y), nan=np.inf), -1)
    at = tuple(map(int, np.unravel_index(gaps.argmax(), x.shape)))
    return f"is {new[at]} at {at}, and should be {old[at]} ({differs.sum()} of {x.size} differ)"


def opinion_of_xla(case):
    from semantics.programs import on_xla

    if case.static or not _is_stablehlo(case.text) or Callbacks().for_program(case.text):
        return Fault("XLA has no opinion")
    same = partial(is_close, tolerance=case.tolerance) if case.tolerance else same_values
    try:
        found = on_xla(case.text, case.arguments)
        differs = difference(found, hloopt.interpret(case.text, *case.arguments), same)
    except BaseException as error:  # Without JAX, this is pytest's skip.
        return Fault("XLA has no opinion", str(error)[:200])
    return Fault("XLA differs from the interpreter", differs) if differs else None


def shrink(case, fails):
    """A smaller case that still `fails`."""
    if case.static:
        return case  # The two texts would no longer agree.
    for name in ("cuts", "additions", "schedule", "bound", "donated", "threads"):
        plain = case._replace(**{name: Case._field_defaults[name]})
        if getattr(plain, name) != getattr(case, name) and fails(plain):
            case = plain
    for addition in case.additions if len(case.additions) > 1 else ():
        if fails(alone := case._replace(additions=(addition,))):
            case = alone
            break
    with suppress(hloopt.Error):  # What JAX writes is several times as long as it need be.
        tidy = case._replace(text=hloopt.optimize(case.text, "--inline", "--cleanup"))
        case = tidy if fails(tidy) else case

    def whole(small):
        return case._replace(text=small.text, steps=small.steps, arguments=list(small.arguments))

    start = reduce.Case(case.text, case.steps, case.arguments)
    return whole(reduce.Reducer(start, lambda small: fails(whole(small))).run())
