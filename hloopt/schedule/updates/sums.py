"""A carried array plus one that is zero but for a few windows: the gradient of reading a slice.

Only the windows need the addition, except that -0.0 + 0.0 is 0.0. So the loop carries a flag that
says whether the array may hold a -0.0, and adds zero to all of it only then.
"""

from hloopt.analysis import remarks
from hloopt.analysis.cost import elements
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.emit.hlo_builder import HloInserter
from hloopt.schedule.updates.negative_zeros import NegativeZeroFlags
from hloopt.schedule.updates.windows import Update, is_large_sum, is_small_part, is_zero

_MOST_TERMS = 8
"""The ops that a sparse array is made of. Adding it takes about their number squared."""


def is_sparse(value: Value) -> bool:
    """Whether it is zero outside a few small windows."""
    pending = [value]
    for _ in range(2 * _MOST_TERMS):
        value = pending.pop()
        if update := Update.of(value):
            pending.append(update.old)
        elif value.op is not None and is_large_sum(value.op):
            pending += value.op.args
        elif not (is_zero(value) or _is_padded_window(value.op)):
            return False
        if not pending:
            return True
    return False


def _is_padded_window(op: Op | None) -> bool:
    if not isinstance(op, hlo.Pad) or not is_zero(op.args[1]) or any(op.interior_padding):
        return False
    crops = min(*op.edge_padding_low, *op.edge_padding_high) < 0
    return not crops and is_small_part(op.args[0], op.result)


def narrow_sums(function: Op, *, signed_zeros: bool) -> bool:
    flags, sums = NegativeZeroFlags(), list[tuple[Op, int, Value | None]]()
    for op in filter(is_large_sum, function.descendants()):
        sparse = [*map(is_sparse, op.args)]
        if sparse.count(True) != 1:
            continue
        dense = op.args[at := sparse.index(False)]
        if not signed_zeros or not types.is_float(dense.type):
            sums += [(op, at, None)] if flags.carried_before(dense) else []
        elif carried := flags.depends_on(dense):
            sums.append((op, at, flags.flag_of(carried)))
    for op, at, flag in sums:
        remarks.remark(op, "sum with a sparse array", "only the nonzero windows are added")
        op.replace([_added(HloInserter(op), op.args[at], op.args[1 - at], flag)])
    flags.carry()
    return bool(sums)


def _added(b: HloInserter, dense: Value, sparse: Value, flag: Value | None) -> Value:
    result = dense
    if flag is not None:
        plus_zero = b.region((), lambda: [b.make(hlo.Add, dense, b.full(0, dense.type))])
        result = b.make(hlo.If, flag, regions=[plus_zero, b.region((), lambda: [dense])])
    terms = _terms(b, sparse)
    updates = _updates_in(terms)
    if len(updates) == 1 and isinstance(update := terms[0], Update):
        if not isinstance(update.op, hlo.Scatter):
            return update.write(b, result, b.make(hlo.Add, update.read(b, dense), update.news))
        if update.adds and _is_one_window(update.op):
            return update.again(b, result, b.make(hlo.Add, update.news, _zeros(b, update)))
    return _add_terms(b, dense, result, terms, updates)


_Terms = list["Update | _Terms"]
"""How a sparse array comes from zeros: each step is an update, or a sparse array to add."""


def _terms(b: HloInserter, value: Value) -> _Terms:
    if isinstance(op := value.op, hlo.Add):
        return [*_terms(b, op.lhs), _terms(b, op.rhs)]
    if isinstance(op, hlo.Pad):
        starts = [b.full(start, hlo.scalar(types.i64)) for start in op.edge_padding_low]
        value = b.make(hlo.DynamicUpdateSlice, b.full(0, value.type), op.args[0], starts)
    if (update := Update.of(value)) is None:
        return []
    before = _terms(b, update.old)
    return [*before, update] if before or not update.writes_zeros else []


def _updates_in(terms: _Terms) -> list[Update]:
    return [
        u for term in terms for u in ([term] if isinstance(term, Update) else _updates_in(term))
    ]


def _is_one_window(op: hlo.Scatter) -> bool:
    return elements(op.args[1]) == len(op.scatter_dimension_numbers.scatter_dims_to_operand_dims)


def _zeros(b: HloInserter, update: Update) -> Value:
    return b.full(0, update.news.type)


def _add_terms(b: HloInserter, old: Value, x: Value, terms: _Terms, windows: list[Update]) -> Value:
    """`x`, with the sum of `old` and a sparse array in the windows. To need no second array, the
    sparse one is built in those windows of `x`."""
    saved = [window.read(b, old) for window in windows]
    for window in windows:
        x = window.write(b, x, _zeros(b, window))
    for term in terms:
        x = term.again(b, x) if isinstance(term, Update) else _add_terms(b, x, x, term, windows)
    sums = [b.make(hlo.Add, part, window.read(b, x)) for part, window in zip(saved, windows)]
    for window, total in zip(windows, sums):
        x = window.write(b, x, total)
    return x
