"""Finding the ops that make and use a matrix of scores.

Scores come from a shallow product, and are far larger than its operands. They have a row for each
query and a column for each key. Their other axes are the batch.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from math import prod

from hloopt.analysis.aliases import unreshaped
from hloopt.analysis.combiners import combiners_of, summed_loops
from hloopt.analysis.contraction import orientations
from hloopt.analysis.factors import factors_of
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Shape
from hloopt.dialects import linalg
from hloopt.schedule.epilogues import is_plus_zero
from hloopt.schedule.tiling.tiles import granule_of

_DEEPEST = 512
"""A deeper product is better blocked by itself."""


class Role(Enum):
    SCORE_PRODUCT = auto()
    """Queries times keys."""
    ELEMENTWISE = auto()
    ROW_REDUCTION = auto()
    ROW_MAP = auto()
    """From numbers that each row has, another."""
    ROW_PRODUCT = auto()
    """It sums along rows, as scores times values do."""
    COLUMN_PRODUCT = auto()
    """It sums along columns, as the gradient of the keys does."""


MAKE_SCORES = Role.SCORE_PRODUCT, Role.ELEMENTWISE
MAKE_ROWS = Role.ROW_REDUCTION, Role.ROW_MAP
USE_UP = Role.ROW_PRODUCT, Role.COLUMN_PRODUCT


@dataclass(eq=False)
class Member:
    op: linalg.Generic
    loops: dict[int, int]
    """Its loop along each axis of the scores."""
    role: Role

    @property
    def depth_loop(self) -> int:
        """A product's loop that the scores lack."""
        return min(set(range(len(self.op.iterator_types))) - set(self.loops.values()))

    @property
    def depth(self) -> int:
        return self.op.loop_sizes()[self.depth_loop]

    def axes_of(self, position: int) -> list[int]:
        """Those along which an operand changes."""
        used = {dim for expr in self.op.indexing_maps[position].results for dim in expr.dims()}
        return [axis for axis, loop in sorted(self.loops.items()) if loop in used]


@dataclass
class Scores:
    shape: Shape
    row: int
    column: int
    """The axes along which rows, and columns, are counted."""
    members: list[Member]

    @property
    def batch(self) -> list[int]:
        return [axis for axis in range(len(self.shape)) if axis not in (self.row, self.column)]

    def made_by(self, roles: Container[Role]) -> list[Value]:
        return [value for one in self.members if one.role in roles for value in one.op.results]


def is_score_product(op: Op) -> bool:
    if not _is_product(op) or not isinstance(op, linalg.Generic):
        return False
    depths = [op.loop_sizes()[loop] for loop in summed_loops(op)]
    return len(depths) == 1 and depths[0] <= _DEEPEST and _is_larger(op.result, op.inputs)


def _is_larger(result: Value, inputs: Iterable[Value]) -> bool:
    return all(prod(result.shape) > prod(value.shape) for value in inputs)


def _is_product(op: Op) -> bool:
    """Of its first two operands. Any more only give a loop its size."""
    if not isinstance(op, linalg.Generic) or not op.results or not orientations(op):
        return False
    fill = op.outputs[0].made_by(linalg.Fill)
    factors = factors_of(op) or ()
    on_floats = all(types.is_float(one.narrow.type) and not one.decoding for one in factors)
    is_plain = on_floats and not any(scalar.used for scalar in op.block.args[2:-1])
    return is_plain and fill is not None and is_plus_zero(fill.inputs[0])


class ScoresTest:
    """Whether a value is as large as a product's scores, and is made from some such scores."""

    def __init__(self, product: linalg.Generic) -> None:
        self._product, self._known = product, dict[Value, bool]()

    def __call__(self, value: Value) -> bool:
        if value not in self._known:
            self._known[value] = self._decide(value)
        return self._known[value]

    def _decide(self, value: Value) -> bool:
        op, product = value.made_by(linalg.Generic), self._product
        if op is None or op.parent is not product.parent:
            return False
        if prod(value.shape) != prod(product.result.shape):
            return False
        if summed_loops(op):
            return is_score_product(op)
        return any(self(unreshaped(one)) for one in op.inputs)


def scores_of(product: linalg.Generic) -> Scores | None:
    """In no order. None if some other op needs the scores, which must then be stored anyway."""
    sizes = product.loop_sizes()
    written = [expr.dim for expr in product.indexing_maps[-1].results if expr.dim is not None]
    shape = tuple(sizes[loop] for loop in written)
    found = _connected(product, dict(enumerate(written)))
    if found is None or 1 in shape:
        return None
    reduced = [
        axis
        for op, loops in found.items()
        for axis, loop in loops.items()
        if op.iterator_types[loop] == "reduction" and len(loops) == len(op.iterator_types)
    ]
    column, first = (reduced or [len(shape) - 1])[0], Member(product, found[product], Role.ROW_MAP)
    keys, queries = sorted(map(first.axes_of, (0, 1)), key=lambda axes: column not in axes)
    if not (own := [axis for axis in queries if axis not in keys]):
        return None
    scores = Scores(shape, max(own, key=shape.__getitem__), column, [])
    for op, loops in found.items():
        if (member := _member(op, loops, scores)) is None:
            return None
        scores.members.append(member)
    _add_row_maps(scores)
    return scores


def _connected(
    product: linalg.Generic, loops: dict[int, int]
) -> dict[linalg.Generic, dict[int, int]] | None:
    """The ops that scores pass between, each with its loop along each axis."""
    found, waiting, is_scores = {product: loops}, [product], ScoresTest(product)
    for op in waiting:
        for position, value in enumerate((*op.inputs, *op.results)):
            if not is_scores(unreshaped(value)):
                continue
            axes = _axes_along(op, position, found[op])
            if sorted(axis for axis in axes if axis is not None) != sorted(loops):
                return None
            for other in (value.op, *value.users):
                if not isinstance(other, linalg.Generic) or other.parent is not product.parent:
                    return None
                for theirs in _loops_along(other, value, axes):
                    waiting += [other] * (other not in found)
                    if theirs is None or found.setdefault(other, theirs) != theirs:
                        return None
                if other not in found:
                    return None
    return found


def _axes_along(op: linalg.Generic, position: int, loops: dict[int, int]) -> list[int | None]:
    """For each dimension of an operand, the axis that it is, if any."""
    axes: dict[int | None, int] = {loop: axis for axis, loop in loops.items()}
    return [axes.get(expr.dim) for expr in op.indexing_maps[position].results]


def _loops_along(
    op: linalg.Generic, value: Value, axes: list[int | None]
) -> Iterable[dict[int, int] | None]:
    """For each time that an op reads or makes a value, its loops along these axes."""
    for operand, function in zip((*op.inputs, *op.results), op.indexing_maps):
        if operand is value:
            pairs = [(axis, e.dim) for axis, e in zip(axes, function.results) if axis is not None]
            loops = {axis: loop for axis, loop in pairs if loop is not None}
            yield loops if len(set(loops.values())) == len(pairs) else None


def _member(op: linalg.Generic, loops: dict[int, int], scores: Scores) -> Member | None:
    member, row, column = Member(op, loops, Role.ELEMENTWISE), scores.row, scores.column
    summed = {axis for axis, loop in loops.items() if op.iterator_types[loop] == "reduction"}
    if any(granule_of(op, loop) != 1 for axis, loop in loops.items() if axis in (row, column)):
        return None
    if len(loops) == len(op.iterator_types):
        if not summed:
            return member if _only_writes(member) else None
        member.role = Role.ROW_REDUCTION
        filled = all(value.made_by(linalg.Fill) for value in op.outputs)
        whole = filled and _writes_all(member, len(loops) - 1)
        return member if summed == {column} and whole and combiners_of(op) else None
    if len(loops) + 1 != len(op.iterator_types) or not _is_product(op):
        return None
    sides = sorted(sorted({row, column}.intersection(member.axes_of(at))) for at in (0, 1))
    if not summed:
        member.role = Role.SCORE_PRODUCT
        return member if sides == sorted([[row], [column]]) else None
    along = column if summed == {column} else row
    member.role = Role.ROW_PRODUCT if along == column else Role.COLUMN_PRODUCT
    fits = sides == sorted([[along], sorted([row, column])]) and summed & {row, column} == {along}
    whole = _writes_all(member, len(loops) + 1 - len(summed))
    return member if fits and whole and member.depth <= _DEEPEST else None


def _writes_all(member: Member, loops: int) -> bool:
    """Whether each result has so many dimensions that are loops, and any other has size 1."""
    op = member.op
    return all(
        len({expr.dim for expr in function.results} - {None}) == loops
        and sum(size != 1 for size in result.shape) == loops
        for result, function in zip(op.results, op.indexing_maps[len(op.inputs) :])
    )


def _only_writes(member: Member) -> bool:
    old = member.op.block.args[len(member.op.inputs) :]
    return _writes_all(member, len(member.loops)) and not any(value.used for value in old)


def _add_row_maps(scores: Scores) -> None:
    taken = {member.op for member in scores.members}
    for member in scores.members:
        for result in member.op.results if member.role in MAKE_ROWS else ():
            axes = _axes_along(member.op, len(member.op.inputs) + result.index, member.loops)
            for op in result.users:
                if isinstance(op, linalg.Generic) and op.parent is member.op.parent:
                    loops = next(iter(_loops_along(op, result, axes)), None)
                    if op in taken or loops is None or len(loops) != len(op.iterator_types):
                        continue
                    new, sizes = Member(op, loops, Role.ROW_MAP), op.loop_sizes()
                    if _only_writes(new) and all(
                        sizes[loop] == scores.shape[axis] and granule_of(op, loop) == 1
                        for axis, loop in loops.items()
                    ):
                        scores.members.append(new)
                        taken.add(op)


def reads_own_row(reader: Member, position: int, maker: Member) -> bool:
    """Whether an operand is read at the place in the scores where it was made."""
    value = reader.op.inputs[position]
    made = _axes_along(maker.op, len(maker.op.inputs) + value.index, maker.loops)
    return _axes_along(reader.op, position, reader.loops) == made
