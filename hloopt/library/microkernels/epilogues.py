"""A scalar epilogue, applied to the vectors that a microkernel holds."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.nodes import Block, Value
from hloopt.dialects import arith, vector
from hloopt.emit import Builder


def on_vectors(b: Builder, body: Block, arguments: Sequence[Value | None], width: int) -> Value:
    """What a body of elementwise ops yields. A scalar argument stands for every lane."""
    values: dict[Value, Value | None] = dict(zip(body.args, arguments))

    def wide(old: Value) -> Value:
        value, type_ = values.get(old) or old, types.vector([width], old.element)
        if value.shape:
            return value
        if (number := arith.constant_of(value)) is not None and number == number:
            return b.constant(number, type_)
        return b(vector.Broadcast, value, to=type_)

    for op in body.contents()[:-1]:
        wider = [types.vector([width], result.type) for result in op.results]
        new = op.copy({}) if op.is_constant else op.copy_with([*map(wide, op.args)], wider)
        values.update(zip(op.results, b.add(new).results))
    return wide(body.last.args[0])
