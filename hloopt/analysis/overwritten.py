"""The values that a loop overwrites whole, row by row, as a scan does with its outputs."""

from collections.abc import Mapping

from hloopt.analysis.trip_counts import Counter, counter_of, integer_of
from hloopt.core.nodes import Op, Value
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo


def overwritten_positions(loop: hlo.While, fusions: Mapping[str, Op]) -> set[int]:
    """Among the carried values, those of whose initial elements nothing is read or left."""
    if (counter := counter_of(loop)) is None:
        return set()
    found, body = set(), loop.body.entry
    for tested, carried, passed in zip(loop.cond.entry.args, body.args, body.last.args):
        if not tested.used and (row := _row_written(carried, passed, fusions)) is not None:
            rows = range(carried.shape[0])
            if _values_of(row, counter) in (rows, rows[::-1]):
                found.add(carried.index)
    return found


def _row_written(old: Value, new: Value, fusions: Mapping[str, Op]) -> Value | None:
    """Its index, if `new` is `old` with one row replaced, and each has no other use."""
    op = old.only_user
    if op is None or op is not new.op or new.only_user is None:
        return None
    if isinstance(op, hlo.DynamicUpdateSlice):
        is_row = op.operand is old and old.shape and op.new_values.shape == (1, *old.shape[1:])
        return op.start_indices[0] if is_row else None
    if isinstance(op, func.Call) and op.callee in fusions:
        body = fusions[op.callee].block
        row = _row_written(body.args[op.args.index(old)], body.last.args[new.index], {})
        return op.args[row.index] if row is not None and row.op is None else None
    return None


def _values_of(index: Value, counter: Counter) -> range | None:
    """What an index goes through, if it is the counter, or made of it and constants by `-`."""
    if index is counter.argument:
        return counter.values
    if (op := index.made_by(hlo.Subtract)) is None:
        return None
    for side, sign in ((0, 1), (1, -1)):
        number = integer_of(op.args[1 - side])
        if number is not None and (values := _values_of(op.args[side], counter)):
            start, stop = (sign * (end - number) for end in (values.start, values.stop))
            return range(start, stop, sign * values.step)
    return None
