"""Choosing the loop that runs along the lanes, the width, and the order of the loops."""

from math import ceil, prod
from typing import NamedTuple

from hloopt.analysis.combiners import combiners_of
from hloopt.analysis.cost import body_instructions, instructions
from hloopt.analysis.loops import divided_dims
from hloopt.core import types
from hloopt.core.affine import Expr
from hloopt.core.nodes import Op, Value
from hloopt.dialects import arith, scf
from hloopt.dialects.common.elementwise import Elementwise
from hloopt.schedule.vectorizer.body import LoopBody, Place
from hloopt.targets.target import Target

WIDEST_STRIDE = 4
"""Up to this, a wide access and a shuffle beat a gather."""
LONGEST_JOINED, WIDEST_PIECE = 24, 8
"""A row that is joined from pieces is unrolled up to the first length. Vectors may run across such
rows if no piece is wider than the second."""
_LONGEST_TRANSPOSED = 31
"""Reduced rows of up to this length can be transposed in registers, to give each lane one."""
LONGEST_ROW = 128
"""Vectors may run through several rows of up to this length."""
_SHORT_LOOP = 8
"""A scalar loop of fewer steps is unrolled."""
_MOST_INSTRUCTIONS = 64
"""A body is unrolled only while it stays this small."""
_MOST_SCALAR_INSTRUCTIONS = 24
"""A longer body gains more from vectors than their masks cost."""
_MOST_WHEN_SCATTERED = 3
"""A body this short gains less from vectors than it costs to store their lanes one by one."""
_MOST_FOR_A_LOOKUP = 8
"""The same, to load them one by one. No instruction gathers elements of under 32 bits."""
_MASKED_STORE = 16
"""The instructions that it takes, on a target without mask registers."""
FEWEST_POINTS, _MOST_FOR_A_ROW = 1024, 600
"""A loop along short rows is unrolled in a nest of this size, and to this many instructions."""


class VectorPlan(NamedTuple):
    loop: int | None
    """The loop along the lanes; None for scalar code."""
    width: int
    order: list[int]
    """All the loops, outermost first; the reductions are last."""
    unrolled: int | None = None
    """A loop along a short row."""
    copies: int = 1
    """How many steps of scalar code share an iteration of the innermost loop."""

    def interleaves(self, body: LoopBody) -> bool:
        """Whether each lane writes a row, so that the unrolled steps together store vectors."""
        row = self.unrolled
        if row is None:
            return False
        return all(place.offset.coefficient(row) == 1 for place in body.stores)


def slope(
    body: LoopBody, expr: Expr, loop: int, varying: dict[Value, frozenset[int]]
) -> int | None:
    """How far an expression moves in one step of a loop; None if that is not constant."""
    through = any(loop in varying.get(body.symbols[symbol], ()) for symbol in expr.symbols())
    return None if through or loop in divided_dims(expr) else expr.coefficient(loop)


def _short_row(body: LoopBody, varying: dict[Value, frozenset[int]], lanes: int) -> int | None:
    """The loop along a gather's or a scatter's window, if that is narrower than a vector.
    Stores with a mask or a stride would take longer than the rest of such a nest."""
    loops, first = range(len(body.sizes)), body.stores[0].offset
    row = next((loop for loop in loops if first.coefficient(loop) == 1), None)
    if row is None or body.sizes[row] >= min(lanes, _SHORT_LOOP) or any(body.reductions):
        return None
    loads = [place.offset for place in body.loads.values()]
    picked = [at for at in loads if any(slope(body, at, loop, varying) is None for loop in loops)]
    reads_rows = all(slope(body, at, row, varying) in (0, 1) for at in loads)
    return row if reads_rows and (picked or len(loops) == 1) else None


def _gathers(body: LoopBody, varying: dict[Value, frozenset[int]], loop: int) -> list[Value]:
    """The loads whose addresses do not move evenly."""
    return [v for v, at in body.loads.items() if slope(body, at.offset, loop, varying) is None]


def computes(op: Op) -> bool:
    return isinstance(op, Elementwise) and op.args[0].type is not types.index


def arithmetic(body: LoopBody) -> int:
    """The instructions that compute with elements; none if those are only moved."""
    return sum(map(instructions, filter(computes, body.op.descendants())))


def _joins_short_rows(body: LoopBody) -> bool:
    """Whether branches choose the elements along each row, as in a concatenation."""
    first, loops = body.stores[0].offset, range(len(body.sizes))
    row = next((loop for loop in loops if first.coefficient(loop) == 1), None)
    if row is None or any(body.reductions) or prod(body.sizes) < FEWEST_POINTS:
        return False
    tests = [op.condition.op for op in body.op.block if isinstance(op, scf.If)]
    forms = [body.forms.get(test.args[0]) for test in tests if isinstance(test, arith.CmpI)]
    is_joined = any(form is not None and form.dims() == {row} for form in forms)
    return is_joined and WIDEST_STRIDE < body.sizes[row] <= LONGEST_JOINED


def _plan_for_joining(
    body: LoopBody, varying: dict[Value, frozenset[int]], lanes: int
) -> VectorPlan | None:
    """Unrolled along the row, each step keeps only one piece's code. Elements that are only moved
    need no vectors, since LLVM merges the moves of neighbours."""
    written = body.stores[0].offset
    order = sorted(range(len(body.sizes)), key=lambda loop: -abs(written.coefficient(loop)))
    (loop, row), size = order[-2:], body.sizes[order[-1]]
    if not (work := arithmetic(body)):
        return VectorPlan(None, 1, order, row)
    steps = [slope(body, place.offset, loop, varying) for place in body.loads.values()]
    fits = (
        body.sizes[loop] >= lanes
        and work <= _MOST_FOR_A_ROW // 2
        and all(step is not None and 0 <= step <= WIDEST_PIECE for step in steps)
        and all(slope(body, place.offset, loop, varying) == size for place in body.stores)
    )
    return VectorPlan(loop, lanes, order, row) if fits else None


def has_rows(
    body: LoopBody, place: Place, row: int, loop: int, varying: dict[Value, frozenset[int]]
) -> bool:
    """Whether the rows that `row` runs along lie end to end, one for each step of `loop`."""
    slopes = [slope(body, place.offset, each, varying) for each in (row, loop)]
    return slopes == [1, body.sizes[row]]


def transposes_rows_of(length: int) -> bool:
    """Whether reduced rows of this length fit in registers, but are slow to shuffle apart."""
    return WIDEST_STRIDE < length <= _LONGEST_TRANSPOSED


def is_transposed(body: LoopBody, row: int) -> bool:
    """Whether it is all that is reduced, along rows that are transposed in registers."""
    reduced = [loop for loop, reduces in enumerate(body.reductions) if reduces]
    return reduced == [row] and transposes_rows_of(body.sizes[row])


def _wastes_lanes(length: int, lanes: int) -> bool:
    """Whether such rows are reduced faster transposed than with vectors along each."""
    return length != lanes and length <= (15 if lanes >= 16 else 12)


def _row_in_lane(
    body: LoopBody, varying: dict[Value, frozenset[int]], loop: int, work: int
) -> int | None:
    """The loop along short rows that lie end to end, if each step of `loop` takes one of them.
    It reduces rows that are read, takes them apart, or fills all that are written."""
    if body.reductions[loop] or prod(body.sizes) < FEWEST_POINTS:
        return None
    steps = {slope(body, place.offset, loop, varying) for place in body.stores}
    stores_vectors = steps == {1} and not any(body.reductions)
    for row, size in enumerate(body.sizes):
        if (size <= WIDEST_STRIDE or is_transposed(body, row)) and size * work <= _MOST_FOR_A_ROW:
            reads = body.reductions[row] or stores_vectors
            holds, places = (any, body.loads.values()) if reads else (all, body.stores)
            if holds(has_rows(body, place, row, loop, varying) for place in places):
                return row
    return None


def _is_computed_wider(body: LoopBody, values: list[Value]) -> bool:
    """Whether it works in f64 for narrower results, as the special functions do. Their long chains
    of dependent ops leave the core idle unless two run side by side."""
    is_narrow = all(types.bit_width(place.buffer.type) < 64 for place in body.stores)
    return is_narrow and any(value.type is types.f64 for value in values)


def _elements(body: LoopBody, varying: dict[Value, frozenset[int]]) -> list[Value]:
    values = (*varying, *body.op.block.last.args)
    return [value for value in values if value.type is not types.index]


def lanes_for(
    body: LoopBody, varying: dict[Value, frozenset[int]], target: Target, narrowest: int = 16
) -> int:
    widths = (types.bit_width(value.type) for value in _elements(body, varying))
    return target.vector_bits // max([narrowest, *widths])


def plan_for(body: LoopBody, varying: dict[Value, frozenset[int]], target: Target) -> VectorPlan:
    lanes = lanes_for(body, varying, target)
    places = [place.offset for place in (*body.loads.values(), *body.stores)]
    work = body_instructions(body.op)
    summed = prod(size for size, reduces in zip(body.sizes, body.reductions) if reduces)

    if _joins_short_rows(body) and (plan := _plan_for_joining(body, varying, lanes)):
        return plan

    reorderable = combiners_of(body.op) is not None

    def cost(loop: int) -> float:
        """Instructions for one point."""
        steps = [
            abs(s) if (s := slope(body, p, loop, varying)) is not None else lanes for p in places
        ]
        memory = sum(max(1, 2 * step - 1) if step <= WIDEST_STRIDE else 2 * lanes for step in steps)
        size = body.sizes[loop]
        if (row := _row_in_lane(body, varying, loop, work)) is not None:
            memory -= sum(step - 1 for step in steps if 1 < step <= WIDEST_STRIDE)
            pays = not reorderable or _wastes_lanes(body.sizes[row], lanes)
            if size >= lanes and pays and is_transposed(body, row):
                read = sum(has_rows(body, at, row, loop, varying) for at in body.loads.values())
                memory -= read * (2 * lanes - lanes.bit_length())
        if size < lanes and size.bit_count() > 1 and not body.reductions[loop]:
            memory += 0 if target.vectors.has_masks else _MASKED_STORE * len(body.stores) // summed
        return (work + memory) * ceil(size / lanes) / size + 12 * body.reductions[loop] / summed

    candidates = [i for i, reduces in enumerate(body.reductions) if reorderable or not reduces]
    loop = min(reversed(candidates), key=cost, default=None)
    if (row := _short_row(body, varying, lanes)) is not None and work <= _MOST_SCALAR_INSTRUCTIONS:
        fills_vector = body.sizes[row].bit_count() == 1
        loop = row if fills_vector else None
    if loop is not None and summed == 1 and work <= _MOST_WHEN_SCATTERED:
        steps = [slope(body, place.offset, loop, varying) for place in body.stores]
        loop = None if all(step and abs(step) > WIDEST_STRIDE for step in steps) else loop
    if loop is not None and summed == 1 and work <= _MOST_FOR_A_LOOKUP:
        is_narrow = any(types.bit_width(v.type) < 32 for v in _gathers(body, varying, loop))
        loop = None if is_narrow else loop

    def depth(other: int) -> tuple[bool, bool, int]:
        reduces = body.reductions[other]
        step = sum(abs(place.coefficient(other)) for place in places)
        return reduces, other == loop, 0 if reduces and not reorderable else -step

    order = sorted(range(len(body.sizes)), key=depth)
    if loop is None:
        if order and summed == 1 and body.sizes[order[-1]] < _SHORT_LOOP:
            return VectorPlan(None, 1, order, order[-1])
        is_light = summed == 1 and work <= _MOST_FOR_A_LOOKUP and prod(body.sizes) >= FEWEST_POINTS
        return VectorPlan(None, 1, order, copies=4 if is_light else 1)
    size = body.sizes[loop]
    if size >= lanes and (row := _row_in_lane(body, varying, loop, work)) is not None:
        if summed == 1:
            order.sort(key=lambda other: other == row)
        return VectorPlan(loop, lanes, order, row)
    # Several accumulators hide the latency of a reduction; elsewhere only the loop's is saved.
    room = min(_MOST_INSTRUCTIONS // work, 8 // len(body.stores))
    most = min(4 if summed > 1 else 2, room)
    if _is_computed_wider(body, _elements(body, varying)) and work <= _MOST_FOR_A_ROW:
        most = max(most, 2)
    widths = [lanes * count for count in (4, 2) if count <= most]
    width = next((w for w in widths if size % w == 0 or size >= 4 * w), lanes)
    if summed > 1 and not body.reductions[loop] and lanes < size <= lanes * min(room, 8):
        width = 1 << size.bit_length()  # All the columns are reduced in one pass over the rows.
    return VectorPlan(loop, min(width, 1 << (size - 1).bit_length()), order)


def may_run_through_rows(
    body: LoopBody, varying: dict[Value, frozenset[int]], plan: VectorPlan, lanes: int
) -> bool:
    """Whether a plan leaves lanes idle, or has strides, where no reduction is in the way."""
    if any(body.reductions) or prod(body.sizes) < FEWEST_POINTS:
        return False
    if plan.loop is None or ((size := body.sizes[plan.loop]) % lanes and size <= LONGEST_ROW):
        return True
    places = (*body.loads.values(), *body.stores)
    return any(abs(slope(body, place.offset, plan.loop, varying) or 0) > 1 for place in places)
