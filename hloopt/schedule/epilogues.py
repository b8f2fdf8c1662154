"""The bias and ReLU after a product, which a microkernel can apply while it is in registers."""

from math import copysign
from typing import NamedTuple

from hloopt.analysis.aliases import base_of
from hloopt.analysis.contraction import Contraction
from hloopt.analysis.strides import address, is_regular
from hloopt.core.affine import Expr
from hloopt.core.nodes import Value
from hloopt.dialects import arith, linalg, memref


class Epilogue(NamedTuple):
    op: linalg.Generic
    relu: bool
    places: list[tuple[Value, Expr]]
    """Its output, and any bias, with their addresses in the contraction's loops."""


def is_plus_zero(value: Value) -> bool:
    number = arith.constant_of(value)
    return bool(number == 0 and copysign(1, number) > 0)


def epilogue_of(c: Contraction) -> Epilogue | None:
    if (op := _only_reader(c)) is None:
        return None
    position = op.args.index(c.op.args[-1])
    loops, body = _loops(c, op, position), _body(op, position)
    if loops is None or body is None:
        return None
    bias, relu = body
    places = [
        (op.args[i], address(op.args[i], op.indexing_maps[i].results).substitute(loops))
        for i in (-1, *bias)
    ]
    in_rows = all(place.is_linear and place.coefficient(c.n) == 1 for _, place in places)
    by_row = any(place.coefficient(loop) for _, place in places[1:] for loop in c.m)
    return Epilogue(op, relu, places) if in_rows and not by_row else None


def _only_reader(c: Contraction) -> linalg.Generic | None:
    """The next op, if the product is a temporary just for it, and it writes elsewhere."""
    product, op = c.op.args[-1], c.op.following
    while op is not None and not op.regions and (not op.effects or isinstance(op, memref.Alloc)):
        op = op.following
    if not isinstance(op, linalg.Generic) or len(op.outputs) != 1 or product not in op.inputs:
        return None
    users = [user for user in product.users if not isinstance(user, (linalg.Fill, memref.Dealloc))]
    alone = product.made_by(memref.Alloc) and len(users) == 2
    overwrites = base_of(op.args[-1]) in (base_of(c.op.args[c.a]), base_of(c.op.args[c.b]))
    return op if alone and not overwrites and all(map(is_regular, op.args)) else None


def _loops(c: Contraction, op: linalg.Generic, position: int) -> list[Expr] | None:
    """Each of the op's loops as one of the contraction's, if it visits each element once."""
    pairs = zip(op.indexing_maps[position].results, c.op.indexing_maps[-1].results)
    moving = [(read.dim, written) for read, written in pairs if read.terms or written.terms]
    matched, count = dict(moving), len(op.iterator_types)
    if "reduction" in op.iterator_types or len(moving) != count or set(matched) != {*range(count)}:
        return None
    return [matched[loop] for loop in range(count)]


def _body(op: linalg.Generic, position: int) -> tuple[list[int], bool] | None:
    """The bias's position, if any, and whether there is a ReLU; None if the body does more."""
    *inputs, _ = op.block.args
    value, relu = op.block.last.args[0], False
    if (top := value.made_by(arith.MaximumF)) and any(map(is_plus_zero, top.args)):
        value, relu = top.args[is_plus_zero(top.args[0])], True
    if value is inputs[position]:
        return [], relu
    total = value.made_by(arith.AddF)
    others = [term for term in total.args if term is not inputs[position]] if total else []
    return ([others[0].index], relu) if len(others) == 1 and others[0] in inputs else None
