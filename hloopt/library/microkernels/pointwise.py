"""Vector code for the xsmm ops that work element by element."""

from collections.abc import Callable

from hloopt.core import types
from hloopt.dialects import vector, xsmm
from hloopt.emit import Builder, Term
from hloopt.targets.register_blocks import lanes_of
from hloopt.targets.target import Target

_KINDS: dict[str, Callable[..., Term]] = {
    "identity": lambda x: x,
    "zero": lambda x: x.like(0),
    "relu": lambda x: x.max(0),
    "add": Term.__add__,
    "sub": Term.__sub__,
    "mul": Term.__mul__,
    "div": Term.__truediv__,
}


def emit_pointwise(b: Builder, op: xsmm.Pointwise, target: Target) -> None:
    """Whole vectors along each row, and a shorter one for the rest."""
    *inputs, output = op.args
    (rows, columns), lanes = output.shape, lanes_of(target, output.element)
    whole = columns - columns % lanes
    with b.loop(0, rows) as row:
        for start, end, width in ((0, whole, lanes), (whole, columns, columns - whole)):
            if start < end:
                with b.loop(start, end, width) as column:
                    at = [b.index(row.index), b.index(column.index)]
                    type_ = types.vector([width], output.element)
                    terms = [Term(b, b(vector.Load, value, at, to=type_)) for value in inputs]
                    b.add(vector.Store.build(_KINDS[op.kind](*terms).value, output, at))
