"""The elementwise op after a reduction, which can be applied while the totals are in registers.

A GPU's thread runs any such op. A CPU's microkernel takes only a bias and a ReLU.
"""

from collections.abc import Container
from math import copysign, prod
from typing import NamedTuple

from hloopt.analysis.aliases import base_of, fill_before
from hloopt.analysis.contraction import Contraction
from hloopt.analysis.loops import covers
from hloopt.analysis.strides import address, is_regular
from hloopt.core import affine
from hloopt.core.affine import Expr
from hloopt.core.nodes import READS, WRITES, Op, Value
from hloopt.dialects import arith, linalg, memref


class Epilogue(NamedTuple):
    op: linalg.Structured
    relu: bool
    places: list[tuple[Value, Expr]]
    """Its output, and any bias, with their addresses in the contraction's loops."""


def pointwise_consumer(producer: linalg.Structured) -> tuple[linalg.Structured, list[Expr]] | None:
    """The next op on buffers, if each of its points needs just one finished point of `producer`;
    and each of its loops, in those of `producer`."""
    op = producer.following
    while op and not (op.regions or op.effects & (READS | WRITES) or op.may_trap):
        op = op.following
    if not isinstance(op, linalg.Structured) or "reduction" in op.iterator_types:
        return None
    written = set(producer.indexing_maps[len(producer.inputs) :])
    read = {index for value, index in zip(op.args, op.indexing_maps) if value in producer.outputs}
    if len(written) != 1 or len(read) != 1 or not all(map(is_regular, op.args)):
        return None
    total, index, sizes = producer.args[-1], read.pop(), op.loop_sizes()
    if not covers(total, index) or prod(sizes) != prod(total.shape) or _interferes(producer, op):
        return None
    matched = dict(zip((expr.dim for expr in index.results), written.pop().results))
    return op, [matched.get(loop, affine.constant(0)) for loop in range(len(sizes))]


def _interferes(producer: linalg.Structured, op: linalg.Structured) -> bool:
    """Whether `op` reaches the totals by another way, or writes what `producer` still reads."""
    totals = set(map(base_of, producer.outputs))
    read = set(map(base_of, (*producer.inputs, *producer.captures())))
    others = [*(value for value in op.args if value not in producer.outputs), *op.captures()]
    return (
        not totals.isdisjoint(map(base_of, others))
        or not read.isdisjoint(map(base_of, op.outputs))
        or any(inner.effects & WRITES for inner in op.descendants())
    )


def is_temporary(buffer: Value, ops: Container[Op | None]) -> bool:
    """Whether only these ops see it, so that it need not be stored if they are fused."""
    users = [user for user in buffer.users if not isinstance(user, memref.Dealloc)]
    return buffer.made_by(memref.Alloc) is not None and all(user in ops for user in users)


def epilogue_of(c: Contraction) -> Epilogue | None:
    """What follows a product, if a microkernel can apply it."""
    if (consumer := pointwise_consumer(c.op)) is None:
        return None
    (op, loops), product = consumer, c.op.args[-1]
    if len(op.outputs) != 1 or op.args.count(product) != 1 or product is op.args[-1]:
        return None
    total, result = op.block.args[op.args.index(product)], op.block.last.args[0]
    value = relu_operand(result) or result
    bias = addend(value, total)
    if not is_temporary(product, [fill_before(c.op, product), c.op, op]):
        return None
    if value is not total and bias not in range(len(op.inputs)):
        return None
    places = [
        (op.args[i], address(op.args[i], op.indexing_maps[i].results).substitute(loops))
        for i in (-1, bias)
        if i is not None
    ]
    in_rows = all(place.is_linear and place.coefficient(c.n) == 1 for _, place in places)
    by_row = any(place.coefficient(loop) for _, place in places[1:] for loop in c.m)
    return Epilogue(op, value is not result, places) if in_rows and not by_row else None


def is_plus_zero(value: Value) -> bool:
    number = arith.constant_of(value)
    return bool(number == 0 and copysign(1, number) > 0)


def relu_operand(value: Value) -> Value | None:
    """The x of `max(x, 0)`."""
    top = value.made_by(arith.MaximumF)
    return top.args[is_plus_zero(top.lhs)] if top and any(map(is_plus_zero, top.args)) else None


def addend(value: Value, scalar: Value) -> int | None:
    """In a linalg body, the position of the operand that `value` adds to the argument `scalar`."""
    if not isinstance(value.op, (arith.AddF, arith.AddI)) or value.op.args.count(scalar) != 1:
        return None
    other = value.op.args[value.op.lhs is scalar]
    return other.index if other.op is None and other.home is scalar.home else None
