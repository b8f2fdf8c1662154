"""A flag, carried by a loop, that says whether a carried array may hold a -0.0.

It is set by a search before the loop. Once it is clear, a proof by induction keeps it so; until
then, each iteration searches again.
"""

from hloopt.core import types
from hloopt.core.attributes import Dense
from hloopt.core.nodes import Op, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.emit.hlo_builder import HloInserter
from hloopt.rewrite import constant_of
from hloopt.schedule.updates.windows import Update, is_large_sum, is_zero

_FLAG = hlo.scalar(types.i1)


class NegativeZeroFlags:
    def __init__(self) -> None:
        self._carriers: dict[Value, Value | None] = {}
        self._proofs: dict[Value, _Proof] = {}
        self._flags: dict[Value, Value | None] = {}
        self._loops: dict[Op, list[tuple[Value, Value, Value | None]]] = {}
        """For each flag: its array, itself, and the outer loop's flag that it starts from."""

    def carried_before(self, value: Value) -> Value | None:
        """The argument of a loop's body of which this is a later version."""
        if value.op is None:
            loop = value.home.enclosing
            return value if isinstance(loop, hlo.While) and value.home is loop.body.entry else None
        if value not in self._carriers:
            found = [self.carried_before(earlier) for earlier in _earlier_versions(value)]
            self._carriers[value] = next(filter(None, found), None)
        return self._carriers[value]

    def depends_on(self, value: Value) -> Value | None:
        """A carried array such that, once it holds no -0.0, neither ever does again."""
        if (carried := self.carried_before(value)) is None:
            return None
        proof = self._proofs.setdefault(carried, _Proof(carried))
        following = carried.home.last.args[carried.index]
        return carried if proof.holds(value) and proof.holds(following) else None

    def flag_of(self, carried: Value) -> Value | None:
        """For what `depends_on` gave. None if it never holds a -0.0."""
        if carried not in self._flags:
            loop = carried.home.enclosing
            assert loop is not None
            outer = self.depends_on(initial := loop.args[carried.index])
            first = None if outer is None else self.flag_of(outer)
            self._flags[carried] = None
            if first is not None or not (outer or _is_plain_constant(initial)):
                self._flags[carried] = flag = carried.home.add_arg(_FLAG)
                self._loops.setdefault(loop, []).append((carried, flag, first))
        return self._flags[carried]

    def carry(self) -> None:
        """Complete the loops whose bodies have got flags."""
        for loop, flags in self._loops.items():
            test, body = (region.entry for region in loop.regions)
            outside, inside = HloInserter(loop), HloInserter(body.last)
            firsts, nexts = [], []
            for carried, flag, first in flags:
                test.add_arg(_FLAG)
                firsts.append(first or _search(outside, loop.args[carried.index]))
                nexts.append(_search_if(inside, flag, body.last.args[carried.index]))
            body.last.set_args([*body.last.args, *nexts])
            wider = outside.add(hlo.While.build([*loop.args, *firsts], regions=loop.take_regions()))
            loop.replace(wider.results[: len(loop.results)])


def _earlier_versions(value: Value) -> list[Value]:
    op = value.op
    if isinstance(op, hlo.Branching):
        return [region.entry.last.args[value.index] for region in op.regions]
    if isinstance(op, hlo.While):
        return [op.args[value.index]]
    if op is not None and is_large_sum(op):
        return list(op.args)
    if isinstance(op, hlo.Select):
        return list(op.args[1:])
    return [update.old] if (update := Update.of(value)) else []


def _is_plain_constant(value: Value) -> bool:
    known = constant_of(value)
    return isinstance(known, Dense) and known.is_splat and (is_zero(value) or known.splat != 0)


class _Proof:
    """Which values of a loop's body hold no -0.0, provided that a carried array holds none."""

    def __init__(self, carried: Value) -> None:
        self._known = {carried: True}

    def holds(self, value: Value) -> bool:
        if value not in self._known:
            self._known[value] = self._prove(value)
        return self._known[value]

    def _prove(self, value: Value) -> bool:
        op, earlier = value.op, _earlier_versions(value)
        if not earlier:
            return _is_plain_constant(value)
        if isinstance(op, hlo.Add):  # Only -0.0 + -0.0 gives -0.0.
            return self.holds(op.lhs) or self.holds(op.rhs)
        if isinstance(op, hlo.While):
            body = op.body.entry
            inner = _Proof(body.args[value.index])
            return self.holds(earlier[0]) and inner.holds(body.last.args[value.index])
        if (update := Update.of(value)) and not update.adds:
            return update.overwrites and self.holds(update.news) and self.holds(update.old)
        return False not in [self.holds(version) for version in earlier]


def _search_if(b: HloInserter, flag: Value, x: Value) -> Value:
    regions = [b.region((), lambda: [_search(b, x)]), b.region((), lambda: [flag])]
    return b.make(hlo.If, flag, regions=regions)


def _search(b: HloInserter, x: Value) -> Value:
    """Whether it holds a -0.0."""
    width = types.bit_width(x.element)
    bits = b.make(hlo.BitcastConvert, x, types=[types.with_element(x.type, types.integer(width))])
    sign = b.full(1 << (width - 1), bits.type)
    found = b.make(hlo.Compare, bits, sign, comparison_direction="EQ")
    either = b.region([_FLAG] * 2, lambda one, other: [b.make(hlo.Or, one, other)])
    start = b.full(False, _FLAG)
    return b.make(hlo.Reduce, [found], [start], regions=[either], dimensions=range(x.rank))
