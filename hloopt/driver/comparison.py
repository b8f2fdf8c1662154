"""Running two versions of a program on the same seeded inputs, and telling them apart."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import inf, nan
from typing import NamedTuple

import numpy as np

from hloopt.analysis.cost import cost_of
from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.nodes import Op
from hloopt.core.types import Shape, Type
from hloopt.dialects import llvm, memref
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.dialects.common.functions import FunctionLike
from hloopt.driver.behaviour import (
    Array,
    Behaviour,
    Compile,
    Subject,
    callers_inputs,
    external_functions,
    is_interpreted,
)
from hloopt.driver.dynamic_sizes import DynamicSizes
from hloopt.errors import Error
from hloopt.library.sample_data import sample_array
from hloopt.rewrite.assumptions import NINF, NNAN, NSZ, REASSOC, Assumptions

_SPECIALS = {
    NSZ: ("signed zeros", (0.0, -0.0)),
    NINF: ("infinities", (inf, -inf)),
    NNAN: ("NaNs", (nan, -nan)),
}
_TOLERANCE = {8: 0.25, 16: 3e-2, 32: 1e-3, 64: 1e-9}
"""By the bits of a program's narrowest float, relative to the largest element of a result."""
_SMALL = 1_000_000
"""Programs that move fewer bytes get more draws of each kind of input."""
_CLOCK = re.compile(
    r"perf\.(bench|st\w+_timer)|rtclock|(_mlir_ciface_)?nanoTime|clock_gettime|perf_"
)
_ASSERTION = re.compile(r"check\.|cf\.assert|__assert_fail")
_ADDRESS = re.compile(r"base@ = \w+|(?:offset|strides) = (?:-?\d+|\[.*?\])")
"""In what `printMemref` prints: where the elements are, which is for the passes to choose."""
_NUMBER = re.compile(r"(-?(?:\d+(?:\.\d*)?(?:e[-+]?\d+)?|\binf\b|\bnan\b))")
_ANY_LINE = "\n"
_PRINTED_TOLERANCE = 2e-5
"""A float is printed with six digits."""


class Trial(NamedTuple):
    entry: str
    inputs: str
    """What kind they are, for messages."""
    arguments: list[Array]
    expected: Behaviour


class Comparison:
    """The behaviour of a reference program, to hold other versions of it against.

    The inputs also fit `final`, a version whose dynamic sizes may have been made static.
    """

    def __init__(
        self, reference: Module, final: Module, granted: Assumptions, seed: int, compile: Compile
    ) -> None:
        self._reference, self._granted, self._compile = reference, granted, compile
        self._generator, self._sizes = np.random.default_rng(seed), DynamicSizes(reference)
        ops = reference.descendants()
        used = {type_ for op in ops for type_ in (*op.form.operand_types, *op.form.result_types)}
        floats = [type_ for type_ in used if types.kind_of(type_) in ("f", "c")]
        bits = min((types.bit_width(types.part_of(type_)) for type_ in floats), default=64)
        self._tolerance = _TOLERANCE[max(n for n in _TOLERANCE if n <= max(bits, 8))]
        self._has_floats = bool(floats)
        self._is_exact = REASSOC not in granted and not any(map(_rounds_freely, ops))
        names = {getattr(op, "call_target_name", op.name) for op in ops}
        names |= external_functions(reference)
        self._reads_clock = any(map(_CLOCK.match, names))
        self._asserts = any(map(_ASSERTION.match, names))
        self._draws = 8 if cost_of(reference).bytes < _SMALL else 1 + has_state(reference)
        self.trials: list[Trial] = []
        self.unchecked: dict[str, str] = {}
        """The functions of which nothing can be compared, each with the reason."""
        later = {function.sym_name: function for function in public_functions(final)}
        for function in public_functions(reference):
            name = function.sym_name
            try:
                trials = list(self._trials(function, later.get(name, function)))
            except Error as error:
                self.unchecked[name] = f"it cannot be run: {error.message}"
                continue
            if self._reads_clock:
                trials = list(self._without_times(trials))
            self.trials += trials
            if reason := self._why_nothing_shows([trial.expected for trial in trials]):
                self.unchecked[name] = reason

    @property
    def count(self) -> int:
        """The sets of inputs on which there is something to compare."""
        return sum(trial.entry not in self.unchecked for trial in self.trials)

    def difference(self, module: Module) -> str | None:
        """The first way in which a version behaves otherwise. Failing to run is one."""
        tolerance = 0 if self._is_exact and is_interpreted(module) else self._tolerance
        subjects = {}
        for entry, inputs, arguments, expected in self.trials:
            try:
                if entry not in subjects:
                    subjects[entry] = Subject(module, entry, self._compile)
                found = subjects[entry].observe(arguments)
            except Error as error:
                return f"@{entry} fails: {error.message}"
            if difference := self._first_difference(f"@{entry}", expected, found, tolerance):
                return f"on {inputs}, {difference}"
        return None

    def _trials(self, function: FunctionLike, later: FunctionLike) -> Iterator[Trial]:
        inputs, name = _narrowest_inputs(function, later), function.sym_name
        subject = Subject(self._reference, name, self._compile)
        for _ in range(self._draws):
            shapes = self._shapes(function, inputs, subject)
            drawn = [types.tensor(s, types.element_of(t)) for s, t in zip(shapes, inputs)]
            sizes = "" if all(map(types.is_static, inputs)) else f" ({types.spell_all(drawn)})"
            for kind, arguments in _inputs(drawn, self._granted, self._generator):
                yield Trial(name, kind + sizes, arguments, subject.observe(arguments))

    def _without_times(self, trials: Sequence[Trial]) -> Iterator[Trial]:
        """Leave out each array and printed line that ever differs on a second run."""
        subject, varying = (
            Subject(self._reference, trials[0].entry, self._compile),
            set[str | int](),
        )
        for _, _, arguments, first in trials:
            second = subject.observe(arguments)
            for name, array in second.arrays.items():
                if name in first.arrays and array.tobytes() != first.arrays[name].tobytes():
                    varying.add(name)
            lines = zip(first.printed, second.printed)
            varying.update(number for number, (a, b) in enumerate(lines) if a != b)
        for trial in trials:
            arrays, printed, failure = trial.expected
            arrays = {name: array for name, array in arrays.items() if name not in varying}
            printed = [_ANY_LINE if at in varying else line for at, line in enumerate(printed)]
            yield trial._replace(expected=Behaviour(arrays, printed, failure))

    def _shapes(
        self, function: FunctionLike, inputs: Sequence[Type], subject: Subject
    ) -> list[Shape]:
        if all(map(types.is_static, inputs)):
            return list(map(types.shape_of, inputs))
        if not is_interpreted(self._reference):
            return self._sizes.draw(function, inputs, self._generator)
        for shapes in self._sizes.guesses(inputs, self._generator):
            drawn = [types.tensor(s, types.element_of(t)) for s, t in zip(shapes, inputs)]
            try:
                arguments = [_ordinary(type_, self._generator) for type_ in drawn]
                if (failure := subject.observe(arguments).failure) is None:
                    return shapes
            except Error as error:
                failure = error.message
        raise Error(f"none of the sizes tried fit; put --refine-shapes first ({failure})")

    def _why_nothing_shows(self, seen: Sequence[Behaviour]) -> str | None:
        if all(behaviour.failure is not None for behaviour in seen):
            return f"it fails on every input: {seen[0].failure}"
        for arrays, printed, _ in seen:
            if (
                self._asserts
                or set(printed) - {_ANY_LINE}
                or any(array.size for array in arrays.values())
            ):
                return None
        return "it has no result, memref argument, print or assertion to compare"

    def _first_difference(
        self, entry: str, old: Behaviour, new: Behaviour, tolerance: float
    ) -> str | None:
        if old.failure is None and new.failure is not None:
            return f"{entry} fails: {new.failure}"
        if old.failure is not None and new.failure is None:
            return f"{entry} no longer fails with: {old.failure}"
        for name, was in old.arrays.items():
            now = new.arrays.get(name)
            if now is None or (was.shape, was.dtype) != (now.shape, now.dtype):
                return f"{name} of {entry} {'is gone' if now is None else 'has another type'}"
            if (wrong := _mismatches(was, now, self._granted, tolerance)).any():
                at = tuple(map(int, np.argwhere(wrong)[0]))
                return (
                    f"{name} of {entry} is {now[at]} at {list(at)}, and was {was[at]}"
                    f" ({wrong.sum():,} of {wrong.size:,} elements differ)"
                )
        tolerance = max(tolerance, _PRINTED_TOLERANCE) if self._has_floats else 0
        lines = zip_longest(old.printed, new.printed)
        for number, (before, after) in enumerate(lines, 1):
            if not _reads_the_same(before, after, self._granted, tolerance):
                texts = ["missing" if line is None else repr(line[:80]) for line in (after, before)]
                return f"line {number} of what {entry} prints is {texts[0]}, and was {texts[1]}"
        return None


def public_functions(module: Module) -> list[FunctionLike]:
    functions = (op for op in module.block if isinstance(op, FunctionLike))
    return [
        function
        for function in functions
        if not function.is_declaration
        and getattr(function, "is_public", True)
        and getattr(function, "linkage", "external") == "external"
    ]


def has_state(module: Module) -> bool:
    """Whether one call may leave something in a global for the next."""
    globals_ = (op for op in module.block if isinstance(op, memref.Global | llvm.Global))
    return not all(op.constant for op in globals_)


def _narrowest_inputs(function: FunctionLike, later: FunctionLike) -> list[Type]:
    inputs, refined = callers_inputs(function), callers_inputs(later)
    for position, type_ in enumerate(inputs):
        if not types.is_static(type_) and len(refined) == len(inputs):
            inputs[position] = type_ = refined[position]
        if not (types.is_ranked(type_) and types.kind_of(type_)):
            raise Error(f"--check cannot make up argument {position}, of type {spell(type_)}")
    return inputs


def _rounds_freely(op: Op) -> bool:
    is_complex = any(types.kind_of(value.type) == "c" for value in op.args)
    return is_complex or (isinstance(op, hlo.HloOp) and op.rounds_freely)


def _inputs(
    inputs: Sequence[Type], granted: Assumptions, generator: np.random.Generator
) -> Iterator[tuple[str, list[Array]]]:
    """Ordinary arguments, and then some with each kind of special value that is not ruled out."""
    yield "ordinary inputs", [_ordinary(type_, generator) for type_ in inputs]
    for assumption, (name, specials) in _SPECIALS.items():
        if assumption not in granted and any(map(types.is_float, inputs)):
            arguments = [_ordinary(type_, generator) for type_ in inputs]
            for type_, array in zip(inputs, arguments):
                if types.is_float(type_):
                    _sprinkle(array, specials, generator)
            yield f"inputs with {name}", arguments


def _ordinary(type_: Type, generator: np.random.Generator) -> Array:
    array = sample_array(type_, "normal", generator)
    if types.kind_of(type_) == "i" and types.element_of(type_) is not types.index:
        array = np.where(generator.random(array.shape) < 0.25, -array, array).astype(array.dtype)
    return array


def _sprinkle(array: Array, specials: Sequence[float], generator: np.random.Generator) -> None:
    """Many zeros, or a few others: in a large program, many would drown every result."""
    most = array.size if 0 in specials else min(array.size, 4)
    places = generator.integers(max(array.size, 1), size=generator.integers(most + 1))
    with np.errstate(all="ignore"):
        array.flat[places] = generator.choice(specials, len(places)).astype(array.dtype)


def _mismatches(old: Array, new: Array, granted: Assumptions, tolerance: float) -> Array:
    if old.dtype.kind in "biu" or "int" in old.dtype.name:
        return np.asarray(old != new)
    if old.dtype.kind == "c":
        parts = (old.real, new.real), (old.imag, new.imag)
        return np.asarray(np.logical_or(*[_mismatches(*p, granted, tolerance) for p in parts]))
    old, new = old.astype(np.float64), new.astype(np.float64)
    scale = np.abs(old[np.isfinite(old)]).max(initial=0)
    same = np.isclose(old, new, rtol=0, atol=tolerance * scale, equal_nan=True)
    if NSZ in granted:  # Dividing by a zero of the other sign gives the other infinity.
        same |= np.isinf(old) & np.isinf(new)
    else:
        same &= (old != 0) | (new != 0) | (np.signbit(old) == np.signbit(new))
    # Where the program itself breaks an assumption, any answer is allowed.
    same |= (np.isnan(old) & (NNAN in granted)) | (np.isinf(old) & (NINF in granted))
    return np.asarray(~same)


def _reads_the_same(
    old: str | None, new: str | None, granted: Assumptions, tolerance: float
) -> bool:
    """Whether two printed lines have the same words, and numbers that are close."""
    if old is None or new is None:
        return False
    if old in (new, _ANY_LINE):
        return True
    was, now = (_NUMBER.split(_ADDRESS.sub("", line)) for line in (old, new))
    if was[::2] != now[::2]:
        return False
    if not tolerance:
        return was == now
    numbers = [np.array(parts[1::2], np.float64) for parts in (was, now)]
    return not _mismatches(numbers[0], numbers[1], granted, tolerance).any()
