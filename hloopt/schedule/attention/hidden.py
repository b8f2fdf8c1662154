"""The check that to skip a row's hidden scores changed nothing.

It computes, at run time, an interval that holds each value in any hidden column of the row. The
skip was exact if all their terms of a sum are zero, and all are below a maximum. Rounding keeps
the order of numbers, so an interval's ends are computed by the ops themselves. Where a value may be
NaN, the ends are NaN, and then every comparison fails.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

from hloopt.analysis.combiners import combiners_of
from hloopt.core import affine, types
from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import arith, linalg, math, tensor
from hloopt.emit import Builder, Index, Term
from hloopt.emit.structured import empty, filled, generic
from hloopt.schedule.attention.masks import FAR_BELOW, Mask
from hloopt.schedule.attention.scores import MAKE_ROWS, USE_UP, Member, Role, Scores

_RISING = (
    arith.AddF,
    arith.MaximumF,
    arith.MinimumF,
    arith.ExtF,
    arith.TruncF,
    math.Exp,
    math.Tanh,
)
_AT_CORNERS = (*_RISING, arith.SubF, arith.NegF, arith.MulF, arith.DivF)
"""Their extremes lie where each operand is at an end of its interval."""


class Interval(NamedTuple):
    low: Term
    high: Term

    @staticmethod
    def around(*terms: Term) -> "Interval":
        return Interval(reduce(Term.min, terms), reduce(Term.max, terms))

    @property
    def ends(self) -> Sequence[Term]:
        return [self.low] if self.low is self.high else self

    def gives_zero(self, factor: Term | float = 1) -> Term:
        return reduce(Term.__and__, ((end * factor).eq(0) for end in self.ends))


class Magnitudes:
    """The largest magnitude in each tensor, or NaN. It is found once, before `anchor`."""

    def __init__(self, anchor: Op) -> None:
        self._b, self._found = Builder.before(anchor), dict[Value, Value]()

    def __call__(self, value: Value) -> Value:
        if value not in self._found:
            b, element = self._b, value.element
            with b.inside(Block([element] * 2)) as body:
                b.add(linalg.Yield.build([abs(Term(b, body.args[0])).max(body.args[1]).value]))
            loops = [dim for dim, size in enumerate(value.shape) if size != 1]
            index = affine.renumbering(loops, value.rank)
            start = filled(b, empty(b, (), element), b.constant(0, element))
            sizes = [value.shape[dim] for dim in loops]
            largest = generic(b, sizes, range(len(sizes)), [(value, index)], [(start, [])], body)
            self._found[value] = b(tensor.Extract, largest.result, [])
        return self._found[value]


class HiddenScores:
    """Of the row at `place`, whose reductions gave `totals`."""

    def __init__(
        self,
        b: Builder,
        scores: Scores,
        mask: Mask,
        magnitudes: Magnitudes,
        place: Mapping[int, Index],
        totals: Mapping[Value, Value],
    ) -> None:
        self.b, self.scores, self.mask, self.magnitudes = b, scores, mask, magnitudes
        self.place, self.totals = place, totals
        self.known: dict[Value, Interval | None] = {v: self._point(t) for v, t in totals.items()}

    def are_harmless(self) -> Term | None:
        """None if there is an op whose interval is not known."""
        tests: list[Term | None] = []
        for member in self.scores.members:
            op = member.op
            if member.role is Role.SCORE_PRODUCT:
                x, y = (self._magnitude(value).to(op.result.element) for value in op.args[:2])
                bound = x * y * (2 * member.depth)  # Twice, for the rounding of the sum.
                bound += bound * 0  # Infinities may cancel.
                self.known[op.result] = Interval(-bound, bound)
            elif member.role in USE_UP:
                own, other = sorted(op.args[:2], key=lambda value: value not in self.known)
                factor, found = self._magnitude(other), self.known[own]
                tests.append(found and found.gives_zero(factor.to(own.element) * 0 + 1))
            elif member.role is not Role.ROW_MAP:
                self._run_body(member)
                if member.role in MAKE_ROWS:
                    tests += map(self._changes_nothing, combiners_of(op) or (), op.results)
                else:
                    self.known.update(zip(op.results, map(self._interval, op.block.last.args)))
        passed = [test for test in tests if test is not None]
        return reduce(Term.__and__, passed) if len(passed) == len(tests) else None

    def _changes_nothing(self, combiner: Op, result: Value) -> Term | None:
        terms = [self._interval(value) for value in combiner.args]
        if (term := terms[0] or terms[1]) is None:
            return None
        if isinstance(combiner, arith.MaximumF):
            return term.high < self.totals[result]
        return term.gives_zero() if isinstance(combiner, arith.AddF) else None

    def _point(self, value: Value) -> Interval:
        term = Term(self.b, value)
        return Interval(term, term)

    def _magnitude(self, value: Value) -> Term:
        return Term(self.b, self.magnitudes(value))

    def _anywhere_in(self, value: Value) -> Interval | None:
        if not types.is_float(value.element) or not types.is_static(value.type):
            return None
        return Interval(-(bound := self._magnitude(value)), bound)

    def _interval(self, value: Value) -> Interval | None:
        """A value from outside the body is the same everywhere."""
        return self.known[value] if value in self.known else self._point(value)

    def _run_body(self, member: Member) -> None:
        op, axes = member.op, {loop: axis for axis, loop in member.loops.items()}
        at = [self.place.get(axes[loop], 0) for loop in range(len(axes))]
        self.known.update(dict.fromkeys(op.block.args))
        for position, (value, scalar) in enumerate(zip(op.inputs, op.block.args)):
            if value in self.known:
                found = self.known[value]
            elif self.scores.column in member.axes_of(position):
                found = None if scalar is self.mask.value else self._anywhere_in(value)
            elif types.is_tensor(value.type):
                index = [self.b.evaluate(e, at) for e in op.indexing_maps[position].results]
                found = self._point(self.b(tensor.Extract, value, [*map(self.b.index, index)]))
            else:
                found = self._point(value)
            self._set(scalar, found)
        totals = set(op.block.args[len(op.inputs) :])
        for inner in op.block.contents()[:-1]:
            if isinstance(inner, linalg.Index):
                is_column = axes[inner.dim] == self.scores.column
                found = None if is_column else self._point(self.b.index(at[inner.dim]))
            elif inner.regions or len(inner.results) != 1 or not totals.isdisjoint(inner.args):
                found = None
            else:
                found = self._apply(inner, [*map(self._interval, inner.args)])
            for result in inner.results:
                self._set(result, found)

    def _set(self, value: Value, found: Interval | None) -> None:
        if value is self.mask.value and self.mask.hides_if is None:
            ends = (self.b.constant(end, value.type) for end in (float("-inf"), FAR_BELOW))
            found = Interval(*(Term(self.b, end) for end in ends))
        self.known[value] = found

    def _apply(self, op: Op, args: list[Interval | None]) -> Interval | None:
        def on(*terms: Term) -> Term:
            return Term(self.b, self.b.add(op.copy_with([term.value for term in terms])).result)

        if isinstance(op, arith.Select) and op.args[0] is self.mask.value:
            return args[1 if self.mask.hides_if else 2]
        if isinstance(op, tensor.Extract):
            return self._anywhere_in(op.args[0])
        given = [arg for arg in args if arg is not None]
        if len(given) == len(args) and all(arg.low is arg.high for arg in given):
            return None if op.may_trap else self._point(on(*(arg.low for arg in given)).value)
        if not types.is_float(op.result.type):
            return None
        if isinstance(op, arith.SIToFP | arith.UIToFP):
            bound = Term(self.b, self.b.constant(2.0**64, types.f32)).to(op.result.type)
            return Interval(-bound, bound)
        if isinstance(op, arith.Select):
            return args[1] and args[2] and Interval.around(*args[1].ends, *args[2].ends)
        if len(given) < len(args) or not isinstance(op, _AT_CORNERS):
            return None
        if isinstance(op, arith.DivF) and given[1].low is not given[1].high:
            return None
        corners = [arg.ends for arg in given]
        if isinstance(op, arith.MulF | arith.DivF):  # A zero inside may make a NaN.
            corners = [[*e, e[0].max(0).min(e[1])] if len(e) == 2 else e for e in corners]
        return Interval.around(*(on(*corner) for corner in product(*corners)))
