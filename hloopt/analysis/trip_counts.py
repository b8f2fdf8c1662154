"""How often regions run, where constants decide it. Ops are told by name, to import no dialect."""

from math import prod
from typing import Any, NamedTuple

from hloopt.core import types
from hloopt.core.nodes import Argument, Op, Value


class Counter(NamedTuple):
    argument: Argument
    """Of the loop's body."""
    values: range


def integer_of(value: Value) -> int | None:
    op = value.op
    if op is None or not op.is_constant or types.kind_of(value.type) not in ("i", "u"):
        return None
    attribute = op.properties.get("value")
    return getattr(attribute, "splat", getattr(attribute, "number", None))


def _range(start: Value, stop: Value, step: Value) -> range | None:
    first, last, stride = map(integer_of, (start, stop, step))
    if first is None or last is None or stride is None or stride <= 0:
        return None
    return range(first, last, stride)


def _range_from_start(start: Value, stop: Value, step: Value) -> range | None:
    """The distances from its start, for a loop such as `%i to %i + 1024`."""
    op, stride = stop.op, integer_of(step)
    if op is None or op.name != "arith.addi" or start not in op.args or not stride or stride < 0:
        return None
    length = integer_of(op.args[op.args[0] is start])
    return None if length is None else range(0, length, stride)


def counter_of(loop: Op) -> Counter | None:
    """The counter of a `stablehlo.while` that goes like `for i in range(...)`, as a scan does."""
    cond, body = (region.entry for region in loop.regions)
    test: Any = cond.last.args[0].op
    if test is None or test.name != "stablehlo.compare" or test.comparison_direction != "LT":
        return None
    if test.lhs.op is not None or test.lhs.home is not cond:
        return None
    counter = body.args[position := test.lhs.index]
    advance = body.last.args[position].op
    if advance is None or advance.name != "stablehlo.add" or counter not in advance.args:
        return None
    values = _range(loop.args[position], test.rhs, advance.args[advance.args[0] is counter])
    if values is None or values.stop + values.step > 1 << (types.bit_width(counter.type) - 1):
        return None  # It might wrap.
    return Counter(counter, values)


def trip_count(op: Any) -> int | None:
    """None for a loop whose count is not known, and for any other op."""
    ranges: list[range | None]
    if op.name == "stablehlo.while":
        ranges = [counter.values if (counter := counter_of(op)) else None]
    elif op.name == "scf.for":
        bounds = op.lower_bound, op.upper_bound, op.step
        ranges = [
            _range(*bounds) if integer_of(bounds[0]) is not None else _range_from_start(*bounds)
        ]
    elif op.name == "scf.parallel":
        ranges = list(map(_range, op.lower_bound, op.upper_bound, op.step))
    elif op.name == "scf.forall" and len(op.args) == len(op.outputs):
        ranges = list(map(range, op.static_lower_bound, op.static_upper_bound, op.static_step))
    else:
        return None
    return None if None in ranges else prod(map(_length, ranges))


def _length(values: Any) -> int:
    """`len` overflows beyond 63 bits."""
    return int(max(0, -((values.start - values.stop) // values.step)))
