"""A map with its operands, made as simple as what is known of them allows."""

from collections.abc import Sequence
from math import prod

from hloopt.core import affine as algebra
from hloopt.core.affine import Atom, Expr, Map
from hloopt.core.nodes import Op, Value
from hloopt.dialects import affine, arith
from hloopt.rewrite.patterns import has_foreign_attributes

_ZERO = algebra.constant(0)
_UNBOUNDED = 2**63


def _alone(atom: Atom) -> Expr:
    return Expr(((atom, 1),))


def _quotient(atom: Atom, by: Expr) -> Expr | None:
    """Of a term that is plainly a multiple of a divisor."""
    if _alone(atom) == by:
        return algebra.constant(1)
    return atom[1 + (atom[1] == by)] if atom[0] == "*" and by in atom[1:] else None


def _divide(operator: str, left: Expr, by: Expr) -> Expr:
    whole, rest = _ZERO, algebra.constant(left.constant)
    for atom, factor in left.terms:
        if (quotient := _quotient(atom, by)) is not None:
            whole += quotient * factor
        elif operator == atom[0] == "mod" and (atom[2] == by or atom[2] % by == _ZERO):
            rest += atom[1] * factor
        else:
            rest += _alone(atom) * factor
    divided = _ZERO if rest == _ZERO and by.terms else rest.divide(operator, by)
    return divided if operator == "mod" else whole + divided


def _reduced(expr: Expr, *, by_quotients: bool) -> Expr:
    """With multiples of its divisors taken out, and perhaps `x mod n` as `x - x floordiv n * n`."""
    total = algebra.constant(expr.constant)
    for atom, factor in expr.terms:
        value = _alone(atom)
        if len(atom) == 3 and atom[0] != "*":
            left = _reduced(atom[1], by_quotients=by_quotients)
            if by_quotients and atom[0] == "mod" and left.is_small:
                value = left - (left // atom[2]) * atom[2]
            else:
                value = _divide(atom[0], left, atom[2])
        total += value * factor
    return total


def counted_by(value: Value) -> range | None:
    """The values of an `affine.for`'s counter, if it starts from a constant."""
    loop = value.home.enclosing if value.op is None and not value.index else None
    if not isinstance(loop, affine.For) or any(e.terms for e in loop.lower_bound_map.results):
        return None
    start = max(expr.constant for expr in loop.lower_bound_map.results)
    ends = [expr.constant for expr in loop.upper_bound_map.results if not expr.terms]
    return range(start, max(start + 1, min(ends, default=_UNBOUNDED)), loop.step)


class Inputs:
    """Numbers the values that new expressions take, each once, as dimensions.

    `finish` makes symbols of those that any map took as one.
    """

    def __init__(self) -> None:
        self.values: dict[Value, int] = {}
        self._symbols: set[Value] = set()
        self.absorbed = False

    def take(self, function: Map, values: Sequence[Value], *, symbols: bool = False) -> list[Expr]:
        inputs = [self._input(x, symbols or at >= function.dims) for at, x in enumerate(values)]
        return [expr.substitute(inputs, inputs[function.dims :]) for expr in function.results]

    def _input(self, value: Value, is_symbol: bool) -> Expr:
        if (number := arith.constant_of(value)) is not None:
            return algebra.constant(number)
        if is_symbol:
            self._symbols.add(value)
        return algebra.dim(self.values.setdefault(value, len(self.values)))

    def _with(self, exprs: Sequence[Expr], at: int, value: Expr) -> list[Expr]:
        inputs = [value if i == at else algebra.dim(i) for i in range(len(self.values))]
        return [expr.substitute(inputs) for expr in exprs]

    def absorb(self, exprs: list[Expr], choice: type[Op] | None) -> list[Expr]:
        """Take in the maps that made the values, while the expressions stay small."""
        for value, at in list(self.values.items()):
            op, is_symbol = value.op, value in self._symbols
            if op is None or has_foreign_attributes(op) or all(at not in e.dims() for e in exprs):
                continue
            new = None
            if isinstance(op, affine.Apply):
                new = self._with(exprs, at, *self.take(op.map, op.args, symbols=is_symbol))
            elif isinstance(op, affine.Application) and type(op) is choice:
                new = self._with_each(exprs, at, self.take(op.map, op.args, symbols=is_symbol))
            elif isinstance(op, affine.DelinearizeIndex) and value is op.results[-1]:
                new = self._without_digits(exprs, op, is_symbol)
            if new is not None and all(expr.is_small for expr in new):
                exprs, self.absorbed = new, True
        return exprs

    def _with_each(self, exprs: list[Expr], at: int, choices: list[Expr]) -> list[Expr] | None:
        """A minimum that grows with another minimum may range over that one's results."""
        found = []
        for expr in exprs:
            if at not in expr.dims():
                found.append(expr)
            elif expr.is_linear and expr.coefficient(at) > 0:
                found += [self._with([expr], at, choice)[0] for choice in choices]
            else:
                return None
        return found if len(found) <= 32 else None

    def _without_digits(
        self, exprs: list[Expr], op: affine.DelinearizeIndex, is_symbol: bool
    ) -> list[Expr] | None:
        """Where the expressions only put an index's digits together again."""
        if op.dynamic_basis or not all(digit in self.values for digit in op.results):
            return None
        *digits, last = (self.values[digit] for digit in op.results)
        sizes, rest = op.static_basis[::-1], self._input(op.linear_index, is_symbol)
        for count, digit in enumerate(reversed(digits), 1):
            rest -= algebra.dim(digit) * prod(sizes[:count])
        new = self._with(exprs, last, rest)
        return None if any(expr.dims().intersection(digits) for expr in new) else new

    def _in_steps(self, expr: Expr) -> tuple[Expr, list[int], list[range | None]]:
        """With each loop counter as a dimension that counts its steps, and all else as symbols."""
        ranges = [*map(counted_by, self.values)]
        inputs = [
            algebra.symbol(at) if steps is None else algebra.dim(at) * steps.step + steps.start
            for at, steps in enumerate(ranges)
        ]
        sizes = [-((r.start - r.stop) // r.step) if r else 1 for r in ranges]
        return expr.substitute(inputs).within(sizes), sizes, ranges

    def bounds(self, expr: Expr) -> tuple[int, int]:
        stepped, sizes, _ = self._in_steps(expr)
        return stepped.bounds(sizes)

    def simplest(self, expr: Expr) -> Expr:
        if expr.is_linear:
            return expr
        forms = [expr, _reduced(expr, by_quotients=False), _reduced(expr, by_quotients=True)]
        stepped, _, ranges = self._in_steps(expr)
        inputs, linear = [*map(algebra.dim, range(len(ranges)))], _ZERO
        counts = list(inputs)
        for at, steps in enumerate(ranges):
            if steps:
                counts[at] = (inputs[at] - steps.start) // steps.step
                times = stepped.coefficient(at) // steps.step
                stepped -= inputs[at] * (times * steps.step)
                linear += (inputs[at] - steps.start) * times
        forms.append(linear + stepped.substitute(counts, inputs))
        return min(forms, key=lambda form: form.size)

    def deciding(self, exprs: Sequence[Expr], choice: type[Op]) -> list[Expr]:
        """Those that may be the minimum or maximum."""
        sign, kept = 1 if choice is affine.Min else -1, list(dict.fromkeys(exprs))
        for expr in reversed(list(kept)):
            if any(self.bounds((expr - other) * sign)[0] >= 0 for other in kept if other != expr):
                kept.remove(expr)
        return kept

    def finish(self, exprs: Sequence[Expr]) -> tuple[Map, list[Value]]:
        used = {at for expr in exprs for at in expr.dims()}
        dims = [x for x, at in self.values.items() if at in used and x not in self._symbols]
        symbols = [x for x, at in self.values.items() if at in used and x in self._symbols]
        names = {x: algebra.dim(at) for at, x in enumerate(dims)}
        names |= {x: algebra.symbol(at) for at, x in enumerate(symbols)}
        inputs = [names.get(value, _ZERO) for value in self.values]
        results = tuple(expr.substitute(inputs) for expr in exprs)
        return Map(len(dims), results, len(symbols)), dims + symbols


def _fits_index(expr: Expr) -> bool:
    inner = [side for atom, _ in expr.terms if len(atom) == 3 for side in atom[1:]]
    numbers = expr.constant, *(factor for _, factor in expr.terms)
    return all(abs(n) < _UNBOUNDED for n in numbers) and all(map(_fits_index, inner))


def simplified(
    function: Map, values: Sequence[Value], choice: type[Op] | None = None
) -> tuple[Map, list[Value]] | None:
    """A map whose operands come from further up, or that is smaller; None if there is none.

    `choice` is `affine.Min` or `affine.Max`, if only the least or greatest result counts.
    """
    inputs = Inputs()
    exprs = [*map(inputs.simplest, inputs.absorb(inputs.take(function, values), choice))]
    new, operands = inputs.finish(inputs.deciding(exprs, choice) if choice else exprs)
    before, after = (sum(1 + expr.size for expr in each.results) for each in (function, new))
    is_progress = inputs.absorbed or (len(operands), after) < (len(values), before)
    return (new, operands) if is_progress and all(map(_fits_index, new.results)) else None
