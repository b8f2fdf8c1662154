"""What each of JAX's LAPACK calls takes and gives, and how SciPy's LAPACK computes it.

A matrix is stored by columns here: an m by n one is an array of shape (n, m).
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hloopt.host.fortran import Argument, Calls, Workspace, call_each, one_thread, scratch

Array = NDArray[Any]

_DTYPES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128"}
_REAL, _COMPLEX = dict(zip("sdcz", "sdsd")), dict(zip("sdcz", "czcz"))
_LETTERS = {"uplo": "LU", "side": "LR", "diag": "NU", "trans_x": "NTC", "sort": "N"}
_LETTERS |= {"compute_left": "NV", "compute_right": "NV", "mode": "NVAS"}
_NOT_FINITE = -4
"""JAX's `info` for a matrix that would make LAPACK print a complaint, or never end."""
_LEAST_SHARED = 512**3
"""With less work, m n min(m, n), the BLAS's threads cost more than they save. They also go on
spinning afterwards, on cores that the program needs."""


class Problem:
    """One call's sizes and options, which are its attributes. A letter's option is a string."""

    def __init__(self, name: str, batch: int, facts: Mapping[str, Any]) -> None:
        self.name, self.members, self._facts = name, np.arange(batch), facts
        self.element, self.part = _DTYPES[name[0]], _DTYPES[_REAL[name[0]]]
        self.work = Workspace(self.element)
        self.calls: Calls | None = None

    def __getattr__(self, name: str) -> Any:
        return self._facts[name]

    def call(self, *arguments: Argument) -> None:
        self.calls = call_each(self.name, self.members, *arguments)

    def if_complex(self, *arguments: Argument) -> Sequence[Argument]:
        return arguments if self.element != self.part else ()

    def skip_unless_finite(self, a: Array, info: Array) -> None:
        finite = np.isfinite(a).all((1, 2))
        self.members, info[~finite] = np.flatnonzero(finite), _NOT_FINITE


class Routine(NamedTuple):
    form: str
    """Each array's type and sizes, after the batch's. The types are T, its real part R, the
    complex C and the 32-bit I. The size k is the lesser of m and n, and l is n - 1."""
    options: str
    compute: Callable[..., None]
    """Takes the problem, the operands, and the results, which start as zeros."""
    fits: Callable[[Problem], bool] = lambda _: True


def _columns(a: Array) -> tuple[Array, int]:
    """A matrix, and its leading dimension."""
    return a, max(a.shape[-1], 1)


def _filled(result: Array, a: Array) -> tuple[Array, int]:
    """For a routine that works in place."""
    result[...] = a
    return _columns(result)


def _no_info() -> Array:
    return scratch(1, np.int32)


def _potrf(p: Problem, a: Array, factor: Array, info: Array) -> None:
    p.call(p.uplo, p.n, *_filled(factor, a), info)


def _trsm(p: Problem, a: Array, b: Array, x: Array) -> None:
    one = np.ones(1, p.element)
    p.call(p.side, p.uplo, p.trans_x, p.diag, p.m, p.n, one, *_columns(a), *_filled(x, b))


def _getrf(p: Problem, a: Array, factors: Array, pivots: Array, info: Array) -> None:
    p.call(p.m, p.n, *_filled(factors, a), pivots, info)


def _geqrf(p: Problem, a: Array, factors: Array, taus: Array) -> None:
    p.call(p.m, p.n, *_filled(factors, a), taus, p.work, _no_info())


def _geqp3(p: Problem, a: Array, fixed: Array, factors: Array, order: Array, taus: Array) -> None:
    order[...], norms = fixed, p.if_complex(scratch(2 * p.n, p.part))
    p.call(p.m, p.n, *_filled(factors, a), order, taus, p.work, *norms, _no_info())


def _orgqr(p: Problem, a: Array, taus: Array, q: Array) -> None:
    p.call(p.m, p.n, p.j, *_filled(q, a), taus, p.work, _no_info())


def _ormqr(p: Problem, a: Array, taus: Array, c: Array, product: Array) -> None:
    how = "N" if not p.transpose else "T" if p.element == p.part else "C"
    reflectors = _columns(a.copy())  # LAPACK writes to them for a while.
    head = "L" if p.left else "R", how, p.m, p.n, p.j
    p.call(*head, *reflectors, taus, *_filled(product, c), p.work, _no_info())


def _syevd(p: Problem, a: Array, vectors: Array, values: Array, info: Array) -> None:
    if not np.isfinite(a).all():
        p.skip_unless_finite(np.triu(a) if p.uplo == "L" else np.tril(a), info)
    if p.mode == "N" and p.part == "float32" and p.n > 1:
        _eigenvalues(p, np.triu(a) if p.uplo == "L" else np.tril(a), values, info)
        return
    spaces = p.work, *p.if_complex(Workspace(p.part)), Workspace(np.int32)
    p.call(p.mode, p.uplo, p.n, *_filled(vectors, a), values, *spaces, info)


def _eigenvalues(p: Problem, a: Array, values: Array, info: Array) -> None:
    """As `syevd` finds them alone, but with its QR steps in 64 bits. In 32, they would be several
    times less accurate than those that come with vectors."""
    parts = a.view(p.part)
    exponents = np.frexp(abs(parts).max((1, 2), keepdims=True))[1].clip(-126, 126)
    parts *= np.ldexp(np.float32(1), -exponents)
    beside, taus = np.zeros_like(values), scratch(p.n, p.element)
    name = "ssytrd" if p.element == p.part else "chetrd"
    call_each(name, p.members, p.uplo, p.n, *_columns(a), values, beside, taus, p.work, info)
    wide = values.astype(np.float64)
    call_each("dsterf", p.members, p.n, wide, beside.astype(np.float64), info)
    with np.errstate(over="ignore", under="ignore"):
        values[...] = np.ldexp(wide, exponents[:, 0])


def _svd(p: Problem, a: Array, spoilt: Array, s: Array, u: Array, vh: Array, info: Array) -> None:
    p.skip_unless_finite(a, info)
    arrays = p.m, p.n, *_filled(spoilt, a), s, *_columns(u), *_columns(vh), p.work
    if p.name.endswith("gesvd"):
        p.call(p.mode, p.mode, *arrays, *p.if_complex(scratch(5 * p.k, p.part)), info)
    else:
        size = p.k * (7 if p.mode == "N" else max(5 * p.k + 7, 2 * max(p.m, p.n) + 2 * p.k + 1))
        reals = () if p.element == p.part else (scratch(size, p.part),)
        p.call(p.mode, *arrays, *reals, scratch(8 * p.k, np.int32), info)


def _svd_fits(p: Problem) -> bool:
    return p.mode == "N" or (p.u, p.v) == {"A": (p.m, p.n), "S": (p.k, p.k)}[p.mode]


def _geev(p: Problem, a: Array, *results: Array) -> None:
    *values, left, right, info = results
    p.skip_unless_finite(a, info)
    sides = [side if side.dtype == a.dtype else np.zeros_like(a) for side in (left, right)]
    arrays: Sequence[Argument]
    arrays = *_columns(a.copy()), *values, *_columns(sides[0]), *_columns(sides[1]), p.work
    reals = p.if_complex(scratch(2 * p.n, p.part))
    p.call(p.compute_left, p.compute_right, p.n, *arrays, *reals, info)
    for packed, side, mode in zip(sides, (left, right), (p.compute_left, p.compute_right)):
        if packed is not side and mode == "V":
            # Two real vectors hold the parts of a conjugate pair, whose positive one comes first.
            side[...], (member, first) = packed, np.nonzero(values[1][:, :-1] > 0)
            side.imag[member, first] = packed[member, first + 1]
            side[member, first + 1] = side[member, first].conj()


def _gees(p: Problem, a: Array, form: Array, vectors: Array, *results: Array) -> None:
    *values, selected, info = results
    p.skip_unless_finite(a, info)
    unused = scratch(p.n, np.int32)  # For the function that selects, and for its answers.
    arrays: Sequence[Argument]
    arrays = *_filled(form, a), selected, *values, *_columns(vectors), p.work
    p.call(p.mode, p.sort, unused, p.n, *arrays, *p.if_complex(scratch(p.n, p.part)), unused, info)


def _gehrd(p: Problem, a: Array, factors: Array, taus: Array, info: Array) -> None:
    p.call(p.n, p.low, p.high, *_filled(factors, a), taus, p.work, info)


def _sytrd(p: Problem, a: Array, factors: Array, *results: Array) -> None:
    *diagonals, taus, info = results
    p.call(p.uplo, p.n, *_filled(factors, a), *diagonals, taus, p.work, info)


def _has_vectors_or_none(p: Problem) -> bool:
    return p.mode in "NV"


_SVD = Routine("Tmn > Tmn Rk Tmu Tvn I", "mode", _svd, _svd_fits)
_GEEV = partial(Routine, options="compute_left compute_right", compute=_geev)
_GEES = partial(Routine, options="mode sort", compute=_gees, fits=_has_vectors_or_none)
_ROUTINES = {
    "potrf": Routine("Tnn > Tnn I", "uplo", _potrf),
    "trsm": Routine(
        "Taa Tmn > Tmn",
        "side uplo trans_x diag",
        _trsm,
        lambda p: p.a == (p.m if p.side == "L" else p.n),
    ),
    "getrf": Routine("Tmn > Tmn Ik I", "", _getrf),
    "geqrf": Routine("Tmn > Tmn Tk", "", _geqrf),
    "geqp3": Routine("Tmn In > Tmn In Tk", "", _geqp3),
    "orgqr": Routine("Tmn Tj > Tmn", "", _orgqr, lambda p: p.m >= p.n >= p.j),
    "ormqr": Routine(
        "Tab Tj Tmn > Tmn",
        "left transpose",
        _ormqr,
        lambda p: p.a == (p.m if p.left else p.n) and p.j <= min(p.a, p.b),
    ),
    "syevd": Routine("Tnn > Tnn Rn I", "mode uplo", _syevd, _has_vectors_or_none),
    "gesdd": _SVD,
    "gesvd": _SVD,
    "geev": _GEEV("Tnn > Tn Tn Cnn Cnn I"),
    "gees": _GEES("Tnn > Tnn Tnn Tn Tn I I"),
    "gehrd": Routine(
        "Tnn > Tnn Tl I",
        "low high",
        _gehrd,
        lambda p: 1 <= p.low <= max(p.n, 1) and min(p.low, p.n) <= p.high <= p.n,
    ),
    "sytrd": Routine("Tnn > Tnn Rn Rl Tl I", "uplo", _sytrd),
}
_COMPLEX_NAMES = {"orgqr": "ungqr", "ormqr": "unmqr", "syevd": "heevd", "sytrd": "hetrd"}
_COMPLEX_ROUTINES = {_COMPLEX_NAMES.get(name, name): r for name, r in _ROUTINES.items()}
_COMPLEX_ROUTINES |= {"geev": _GEEV("Tnn > Tn Tnn Tnn I"), "gees": _GEES("Tnn > Tnn Tnn Tn I I")}

LAPACK_TARGETS = {
    f"lapack_{letter}{name}_ffi": routine
    for letters, routines in (("sd", _ROUTINES), ("cz", _COMPLEX_ROUTINES))
    for letter in letters
    for name, routine in routines.items()
}


def checked_facts(
    target: str, options: Mapping[str, int], operands: Sequence[Any], results: Sequence[Any]
) -> dict[str, Any]:
    """A call's sizes and options, from each array's shape and type. LAPACK trusts its sizes, so
    this raises a `LookupError`, `TypeError` or `ValueError` unless they all fit."""
    routine, letter = LAPACK_TARGETS[target], _name(target)[0]
    kinds = {"T": letter, "R": _REAL[letter], "C": _COMPLEX[letter]}
    dtypes = {kind: _DTYPES[name] for kind, name in kinds.items()} | {"I": "int32"}
    batch = operands[0][0][:-2]
    facts: dict[str, Any] = {name: options[name] for name in routine.options.split()}
    for name in facts.keys() & _LETTERS.keys():
        facts[name] = {ord(choice): choice for choice in _LETTERS[name]}[facts[name]]
    fits = True
    for side, forms in zip((operands, results), routine.form.split(">")):
        for (shape, dtype), form in zip(side, forms.split(), strict=True):
            sizes = zip(form[1:], shape[len(batch) :], strict=True)
            fits &= all(facts.setdefault(name, size) == size for name, size in sizes)
            fits &= (shape[: len(batch)], dtype) == (batch, dtypes[form[0]])
        n = facts["n"]
        facts |= {"k": min(facts.get("m", n), n), "l": max(n - 1, 0)}
    if not (fits and routine.fits(Problem(_name(target), 0, facts))):
        raise ValueError(f"the arrays do not fit {routine.form}")
    return facts


def compute(
    target: str, facts: Mapping[str, Any], operands: Sequence[Array], results: Sequence[Array]
) -> Calls | None:
    """All the arrays are dense. Returns the calls of the target's own routine."""
    batch = operands[0].shape[:-2]
    for result in results:
        result.fill(0)
    if count := prod(batch):
        arrays = [x.reshape(count, *x.shape[len(batch) :]) for x in (*operands, *results)]
        with threads_for(target, facts):
            LAPACK_TARGETS[target].compute(problem := Problem(_name(target), count, facts), *arrays)
        return problem.calls
    return None


def threads_for(target: str, facts: Mapping[str, Any]) -> AbstractContextManager[None]:
    """A triangular solve always divides well among threads."""
    name = _name(target)
    work = facts.get("m", facts["n"]) * facts["n"] * facts["k"] * (4 if name[0] in "cz" else 1)
    return one_thread() if work <= _LEAST_SHARED and name[1:] != "trsm" else nullcontext()


def _name(target: str) -> str:
    return target.split("_")[1]
