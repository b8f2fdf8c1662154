"""Contractions, outer products and reductions, as one step for each reduced position."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from math import prod

import numpy as np

from hloopt.conversion.flat_vectors.lanes import Flat, FlattenedOp, join
from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import vector
from hloopt.emit import Term
from hloopt.library.reductions import combine, neutral

Factor = tuple[Value, Sequence[int]]
"""An operand, and the loop that each of its dimensions follows."""


def contract(s: FlattenedOp) -> Term:
    lhs, rhs, kept = ([expr.dim for expr in function.results] for function in s.op.indexing_maps)
    return _accumulate(s, [(s.op.lhs, lhs), (s.op.rhs, rhs)], kept)


def outer_product(s: FlattenedOp) -> Term:
    return _accumulate(s, [(s.op.lhs, [0]), (s.op.rhs, [1][: s.op.rhs.rank])], range(len(s.shape)))


def reduce(s: FlattenedOp) -> Term:
    loops = range(len(s.flat(s.op.args[0]).shape))
    reduced = getattr(s.op, "reduction_dims", loops)
    return _accumulate(s, [(s.op.args[0], loops)], [loop for loop in loops if loop not in reduced])


def scan(s: FlattenedOp) -> list[Term]:
    source, dim = s.flat(s.op.source), s.op.reduction_dim
    lanes = np.moveaxis(source.lanes, dim, 0)
    rows = [source.pick(row) for row in (lanes if s.op.inclusive else lanes[:-1])]
    rows = rows if s.op.inclusive else [s.flat(s.op.initial_value).term, *rows]
    totals = list(accumulate(rows, partial(combine, s.op.kind)))
    stacked = Flat(join(totals), lanes.shape)
    return [stacked.pick(np.moveaxis(stacked.lanes, 0, dim)), totals[-1]]


def _accumulate(s: FlattenedOp, factors: Sequence[Factor], kept: Sequence[int]) -> Term:
    """Combine the op's accumulator with the factors' product, over the loops that are not kept."""
    kind, result = s.op.kind, s.op.result
    sizes = {loop: n for value, loops in factors for loop, n in zip(loops, s.flat(value).shape)}
    order = [*sorted(sizes.keys() - kept), *kept]
    positions = dict(zip(order, np.indices([sizes[loop] for loop in order])))
    steps = prod(sizes[loop] for loop in sizes.keys() - kept) if result.shape else 1

    def spread(operand: Flat, loops: Sequence[int]) -> list[Term]:
        lanes = operand.lanes[tuple(positions[loop] for loop in loops)]
        whole = np.broadcast_to(lanes, [sizes[loop] for loop in order])
        return [operand.pick(row) for row in whole.reshape(steps, -1)]

    widened = [(Flat(Term(s.b, v).to(result.element), s.flat(v).shape), at) for v, at in factors]
    masks = None if s.mask is None else spread(s.mask, range(len(order)))
    total = None if s.op.acc is None else Term(s.b, s.op.acc)
    fuses = kind == "add" and types.is_float(result.type) and result.shape and masks is None
    for step, (term, *other) in enumerate(zip(*(spread(*factor) for factor in widened))):
        if fuses and other and total is not None:
            total = term.apply(vector.Fma, *other, total)
            continue
        term = term * other[0] if other else term
        if masks is not None:
            term = masks[step].select(term, neutral(kind, term.type))
        if not result.shape:
            flags = getattr(s.op, "fastmath", ())
            made = vector.Reduction.build(term.value, s.op.acc, kind=kind, fastmath=flags)
            return Term(s.b, s.b.add(made).result)
        total = term if total is None else combine(kind, total, term)
    assert total is not None
    return total
