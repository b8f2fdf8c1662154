"""Reductions, over whole dimensions or over windows."""

import operator
from collections.abc import Callable, Sequence
from math import ceil, inf, prod

from hloopt.analysis.combiners import accumulator
from hloopt.analysis.running_reductions import ReducerKind, has_small_window, reducer_kind
from hloopt.conversion.to_linalg.elements import linearize, padded
from hloopt.conversion.to_linalg.encodings import encoding_of
from hloopt.conversion.to_linalg.generics import Output, loop_nest
from hloopt.conversion.to_linalg.nest_builder import NestBuilder, Point, Tensors, Terms
from hloopt.conversion.to_linalg.scalars import convert
from hloopt.core import types
from hloopt.core.affine import Expr
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type
from hloopt.dialects import math
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import Term
from hloopt.emit.sums import TERMS


def converted(tensors: Tensors, source: Value, held: Type, element: Type) -> Value:
    """A stored tensor of `held` numbers as one of `element`s."""
    if held is element:
        return source

    def work(k: NestBuilder, point: Point, _: Terms) -> list[Term]:
        number = encoding_of(held).from_storage(Term(k.b, k.read(source, point)))
        return [convert(number, held, element)]

    return loop_nest(tensors, source.shape, [Output(element, range(source.rank))], work)[0]


def scalar(tensors: Tensors, value: Value, element: Type) -> Value:
    """A rank-0 value as a stored `element`, outside any nest."""
    number = convert(NestBuilder(tensors).element(value, ()), value.element, element)
    return encoding_of(element).to_storage(number).value


def _log_add_exp(x: Term, y: Term) -> list[Term]:
    """Two equal infinities have no difference, but their sum is the answer."""
    gap = x - y
    rest = (-gap.apply(math.AbsF)).apply(math.Exp).apply(math.Log1p)
    return [gap.eq(gap).select(x.max(y) + rest, x + y)]


_FORMULAS: dict[ReducerKind, Callable[..., list[Term]]] = {
    ReducerKind.SUM: lambda x, y: [x + y],
    ReducerKind.PRODUCT: lambda x, y: [x * y],
    ReducerKind.LOG_SUM_EXP: _log_add_exp,
    ReducerKind.COMPLEX_PRODUCT: lambda a, b, c, d: [a * c - b * d, a * d + b * c],
}


_BYTE = types.integer(8, "ui")
_LOGICAL: dict[type[Op], Callable[[Term, Term], Term]] = {
    **dict.fromkeys((hlo.Or, hlo.Add, hlo.Maximum), operator.or_),
    **dict.fromkeys((hlo.And, hlo.Multiply, hlo.Minimum), operator.and_),
    hlo.Xor: operator.xor,
}


def _logical_combiner(op: hlo.Reduce) -> Callable[[Term, Term], Term] | None:
    """What it does, if it is such as `any` or `all`."""
    (result, *others), block = op.block.last.args, op.block
    if others or result.element is not types.i1 or op.args[0].element is not types.i1:
        return None
    made = result.op
    return _LOGICAL.get(type(made)) if made and set(made.args) == set(block.args) else None


class Reducer:
    """The body of a reduce or reduce_window, and the types that it accumulates in."""

    def __init__(self, op: hlo.Reduce | hlo.ReduceWindow) -> None:
        self.op = op
        self.kind = kind = reducer_kind(op) if types.is_float(op.results[0].type) else None
        self._formula = kind and _FORMULAS[kind]
        self.adds = kind in (ReducerKind.SUM, ReducerKind.LOG_SUM_EXP)
        """Whether small terms can get lost beside a large total."""
        self.elements = [accumulator(r.element) if self._formula else r.element for r in op.results]
        if isinstance(op, hlo.Reduce) and (logical := _logical_combiner(op)):
            # As bytes, the totals need no conversion between steps, so they may go in any order.
            self._formula, self.elements = lambda x, y: [logical(x, y)], [_BYTE]

    def outputs(self, tensors: Tensors, dims: Sequence[int]) -> list[Output]:
        pairs = zip(self.elements, self.op.init_values)
        return [Output(element, dims, scalar(tensors, start, element)) for element, start in pairs]

    def initial(self, k: NestBuilder) -> list[Term]:
        pairs = zip(self.op.init_values, self.elements)
        return [convert(k.element(start, ()), start.element, element) for start, element in pairs]

    def combine(self, k: NestBuilder, totals: list[Term], inputs: list[Term]) -> list[Term]:
        news = [convert(x, v.element, e) for x, v, e in zip(inputs, self.op.inputs, self.elements)]
        return self.merge(k, totals, news)

    def merge(self, k: NestBuilder, totals: list[Term], others: list[Term]) -> list[Term]:
        wide, short = self.elements[0], self.op.results[0].element
        if wide is not short and has_small_window(self.op):
            # The total stays wide between steps, or --widen-sums would take out the rounding.
            terms = [convert(x, wide, short) for x in (*totals, *others)]
            return [convert(total, short, wide) for total in k.call(self.op.body, terms)]
        if self._formula:
            return self._formula(*totals, *others)
        return k.call(self.op.body, [*totals, *others])


def _results(tensors: Tensors, reducers: list[Reducer], totals: list[Value]) -> list[Value]:
    kinds = [(e, r.element) for one in reducers for e, r in zip(one.elements, one.op.results)]
    return [
        total if element is types.i1 else converted(tensors, total, held, element)
        for total, (held, element) in zip(totals, kinds)
    ]


def lower_reduces(tensors: Tensors, ops: Sequence[hlo.Reduce]) -> list[Value]:
    """Reductions of one shape along the same dimensions, in one nest."""
    shape, reduced, reducers = ops[0].args[0].shape, ops[0].dimensions, list(map(Reducer, ops))
    kept = [dim for dim in range(len(shape)) if dim not in reduced]
    if any(reducer.kind is ReducerKind.LOG_SUM_EXP for reducer in reducers):
        if ops[1:]:
            return [total for op in ops for total in lower_reduces(tensors, [op])]
        if prod(shape[dim] for dim in reduced) > 2 * TERMS:
            return _results(tensors, reducers, _log_sum_exp(tensors, reducers[0], reduced))

    def work(k: NestBuilder, point: Point, current: Terms) -> list[Term]:
        totals, results = iter(current()), []
        for reducer in reducers:
            inputs = [k.element(value, point) for value in reducer.op.inputs]
            results += reducer.combine(k, [next(totals) for _ in inputs], inputs)
        return results

    outputs = [output for reducer in reducers for output in reducer.outputs(tensors, kept)]
    return _results(tensors, reducers, loop_nest(tensors, shape, outputs, work, reduced))


def _log_sum_exp(tensors: Tensors, reducer: Reducer, reduced: Sequence[int]) -> list[Value]:
    """A tree of nests, since no later pass knows that this reducer may go in blocks."""
    (source,), (element,) = reducer.op.inputs, reducer.elements
    shape, rank, nothing = source.shape, source.rank, tensors.b.constant(-inf, element)
    partials = converted(tensors, tensors.tensor(source), source.element, element)

    def work(k: NestBuilder, point: Point, current: Terms) -> list[Term]:
        index = [*point[:dim], point[dim] * TERMS + point[rank], *point[dim + 1 : rank]]
        new = k.where(
            [(index[dim], partials.shape[dim])],
            lambda: [Term(k.b, k.read(partials, index))],
            lambda: [Term(k.b, nothing)],
        )
        return reducer.merge(k, current(), new)

    for dim in reduced:
        while shape[dim] > 1:
            steps = min(TERMS, shape[dim])
            shape = (*shape[:dim], ceil(shape[dim] / TERMS), *shape[dim + 1 :])
            output = Output(element, range(rank), nothing)
            (partials,) = loop_nest(tensors, (*shape, steps), [output], work, [rank])

    def finish(k: NestBuilder, point: Point, current: Terms) -> list[Term]:
        return reducer.merge(k, current(), [Term(k.b, k.read(partials, point))])

    kept = [dim for dim in range(rank) if dim not in reduced]
    return loop_nest(tensors, shape, reducer.outputs(tensors, kept), finish, reduced)


def window_point(window: hlo.Window, position: Point, offset: Point) -> list[Expr]:
    """Where an element of a window lies in the dilated input."""
    steps = zip(position, offset, window.strides, window.window_dilations, window.padding)
    return [at * stride + k * dilation - low for at, k, stride, dilation, (low, _) in steps]


def lower_reduce_window(tensors: Tensors, op: hlo.ReduceWindow) -> list[Value]:
    window, rank, reducer = op.window, op.result.rank, Reducer(op)

    def work(k: NestBuilder, point: Point, current: Terms) -> list[Term]:
        index = window_point(window, point[:rank], point[rank:])
        inputs = [
            padded(k, value, index, window.base_dilations, k.element(start, ()))
            for value, start in zip(op.inputs, op.init_values)
        ]
        return reducer.combine(k, current(), inputs)

    domain, outputs = (*op.result.shape, *window.sizes), reducer.outputs(tensors, range(rank))
    totals = loop_nest(tensors, domain, outputs, work, range(rank, 2 * rank))
    return _results(tensors, [reducer], totals)


def lower_select_and_scatter(tensors: Tensors, op: hlo.SelectAndScatter) -> list[Value]:
    """First each window picks a position; then each element collects from the windows that
    picked it. Neither nest writes out of turn, so both run in parallel."""
    window, rank, element = op.window, op.operand.rank, op.result.element
    inner = range(rank, 2 * rank)

    def pick(k: NestBuilder, point: Point, current: Terms) -> list[Term]:
        best, place = current()
        index = window_point(window, point[:rank], point[rank:])
        here = Term(k.b, k.index(linearize(point[rank:], window.sizes))).to(types.i32)
        (here,) = k.where([*zip(index, op.operand.shape)], lambda: [here], lambda: [here.like(-1)])
        candidate = padded(k, op.operand, index, [1] * rank, best)
        takes = (here >= 0) & ((place < 0) | ~k.call(op.select, [best, candidate])[0])
        return [takes.select(candidate, best), takes.select(here, place)]

    held = op.operand.element
    starts = (held, 0, encoding_of(held).storage), (types.i32, -1, types.i32)
    outputs = [Output(e, range(rank), tensors.b.constant(n, stored)) for e, n, stored in starts]
    _, picks = loop_nest(tensors, (*op.source.shape, *window.sizes), outputs, pick, inner)
    reach = [-(-size // stride) for size, stride in zip(window.sizes, window.strides)]

    def collect(k: NestBuilder, point: Point, current: Terms) -> list[Term]:
        (total,) = current()
        shifted = [at + low for at, (low, _) in zip(point, window.padding)]
        steps = list(zip(shifted, window.strides, reach, point[rank:]))
        position = [at // stride - (count - 1) + i for at, stride, count, i in steps]
        offset = [at % stride + (count - 1 - i) * stride for at, stride, count, i in steps]

        def add() -> list[Term]:
            here = Term(k.b, k.index(linearize(offset, window.sizes))).to(types.i32)
            new = convert(k.element(op.source, position), op.source.element, element)
            picked = here.eq(k.read(picks, position))
            return [picked.select(k.call(op.scatter, [total, new])[0], total)]

        tests = [*zip(position, op.source.shape), *zip(offset, window.sizes)]
        return k.where(tests, add, lambda: [total])

    output = Output(element, range(rank), scalar(tensors, op.init_value, element))
    return loop_nest(tensors, (*op.operand.shape, *reach), [output], collect, inner)
