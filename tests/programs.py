"""StableHLO programs in a short notation, for the rules' examples and for random programs.

`f32[2, 3]` is a new argument, Python's operators and slices work on tensors, and a number stands
for a splat. The ops are built as written: nothing is simplified.
"""

import math
from contextvars import ContextVar
from functools import partial

import numpy as np

from hloopt.core import attributes, types
from hloopt.core.nodes import OP_CLASSES, Block, Region
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.formats.text import write

_blocks = ContextVar("blocks")
"""The blocks being built, the function's first."""
_callees = ContextVar("callees")


def program(body):
    """The text of a `@main` that returns what `body()` does: a tensor, or a list of them."""
    _callees.set(callees := [])
    module = Module.empty()
    for each in (func.Func.define("main", _function_body(body), private=False), *callees):
        module.block.append(each)
    return write(module)


def function(body):
    """A private function beside `@main`. Its arguments, too, are made as they are used."""
    block, callees = _function_body(body), _callees.get()
    callees.append(func.Func.define(f"f{len(callees)}", block))
    return callees[-1]


def call(callee, operands):
    return emit(func.Call, operands, types=callee.outputs, callee=callee.sym_name)


def _function_body(body):
    token = _blocks.set([entry := Block()])
    try:
        entry.append(func.Return.build(_values(body())))
    finally:
        _blocks.reset(token)
    return entry


def from_example(example):
    """A rule's example, which is either MLIR already or an expression in this notation."""
    return example if "func.func" in example else program(lambda: eval(example, dict(NOTATION)))


def _values(tensors):
    return [t.value for t in (tensors if isinstance(tensors, list | tuple) else [tensors])]


def emit(kind, *operands, **properties):
    """Append an op, and give its result, or a list of them."""
    groups = [_values(x) if isinstance(x, list | tuple) else x.value for x in operands]
    op = _blocks.get()[-1].append(kind.build(*groups, **properties))
    results = [Tensor(result) for result in op.results]
    return results[0] if len(results) == 1 and not isinstance(op, hlo.AnyValues) else results


def region(body, *arg_types):
    _blocks.get().append(block := Block(arg_types))
    block.append(hlo.Return.build(_values(body(*map(Tensor, block.args)))))
    return Region(_blocks.get().pop())


class Element:
    """An element type. Indexed with a shape, it gives a new argument."""

    def __init__(self, type_):
        self.type = type_

    def __getitem__(self, shape):
        shape = shape if isinstance(shape, tuple) else (shape,)
        return Tensor(type_=types.tensor(shape, self.type))


class Tensor:
    """A value; or only a type, until its first use makes it an argument."""

    def __init__(self, value=None, type_=None):
        self._value, self.type = value, type_ or value.type
        self.shape, self.element = types.shape_of(self.type), types.element_of(self.type)

    @property
    def value(self):
        if self._value is None:
            self._value = _blocks.get()[0].add_arg(self.type)
        return self._value

    def __getitem__(self, spans):
        spans = spans if isinstance(spans, tuple) else (spans,)
        return emit(
            hlo.Slice,
            self,
            start_indices=[span.start for span in spans],
            limit_indices=[span.stop for span in spans],
            strides=[span.step or 1 for span in spans],
        )

    def __neg__(self):
        return emit(hlo.Negate, self)

    def __matmul__(self, other):
        return dot(self, other, [len(self.shape) - 1], [0])


def apply(kind, *operands, **properties):
    like = next(x for x in reversed(operands) if isinstance(x, Tensor))
    tensors = [x if isinstance(x, Tensor) else const(like, x) for x in operands]
    return emit(kind, *tensors, **properties)


_OPERATORS = {"add": hlo.Add, "sub": hlo.Subtract, "mul": hlo.Multiply, "truediv": hlo.Divide}
for _name, _kind in _OPERATORS.items():
    setattr(Tensor, f"__{_name}__", lambda x, y, kind=_kind: apply(kind, x, y))
    setattr(Tensor, f"__r{_name}__", lambda x, y, kind=_kind: apply(kind, y, x))


def const(like, numbers):
    return emit(hlo.Constant, value=attributes.dense(np.asarray(numbers), like.type))


def scalar(like, number):
    return number if isinstance(number, Tensor) else const(Element(like.element)[()], number)


def iota(like, axis):
    return emit(hlo.Iota, types=[like.type], iota_dimension=axis)


def convert(x, element):
    return emit(hlo.Convert, x, types=[types.tensor(x.shape, element.type)])


def compare(direction, x, y):
    return apply(hlo.Compare, x, y, comparison_direction=direction)


def reshape(x, *shape):
    return emit(hlo.Reshape, x, types=[types.tensor(shape, x.element)])


def transpose(x, *order):
    return emit(hlo.Transpose, x, permutation=order)


def reverse(x, *axes):
    return emit(hlo.Reverse, x, dimensions=axes)


def broadcast(x, shape, places):
    type_ = types.tensor(shape, x.element)
    return emit(hlo.BroadcastInDim, x, types=[type_], broadcast_dimensions=places)


def concat(axis, *pieces):
    return emit(hlo.Concatenate, pieces, dimension=axis)


def pad(x, fill, low, high, interior=None):
    edges = {"edge_padding_low": low, "edge_padding_high": high}
    return emit(hlo.Pad, x, scalar(x, fill), interior_padding=interior or [0] * len(low), **edges)


def dynamic_slice(x, starts, sizes):
    return emit(hlo.DynamicSlice, x, starts, slice_sizes=sizes)


def dynamic_update_slice(x, new, starts):
    return emit(hlo.DynamicUpdateSlice, x, new, starts)


def reduce(function, x, axes, init=None):
    """By `add` or another binary function; without `init`, from its identity."""
    [kind] = function.args
    if init is None:
        is_float = types.is_float(x.type)
        bits, is_signed = types.bit_width(x.type), types.kind_of(x.type) == "i"
        least = -math.inf if is_float else -(is_signed << (bits - 1))
        most = math.inf if is_float else (1 << (bits - is_signed)) - 1
        ones = -1 if is_signed else most
        init = {hlo.Multiply: 1, hlo.Maximum: least, hlo.Minimum: most, hlo.And: ones}.get(kind, 0)
    body = hlo.combining(kind, x.element)
    return emit(hlo.Reduce, [x], [scalar(x, init)], regions=[body], dimensions=axes)


def dot(x, y, x_summed, y_summed, x_batch=(), y_batch=()):
    numbers = hlo.DotDimensions(*map(tuple, (x_batch, y_batch, x_summed, y_summed)))
    return emit(hlo.DotGeneral, x, y, dot_dimension_numbers=numbers)


def convolution(x, kernel):
    """Channels last, in the image and in the kernel."""
    rank, counts = len(x.shape), {"feature_group_count": 1, "batch_group_count": 1}
    image = 0, rank - 1, tuple(range(1, rank - 1))
    numbers = hlo.ConvDimensions(*image, rank - 2, rank - 1, tuple(range(rank - 2)), *image)
    return emit(hlo.Convolution, x, kernel, dimension_numbers=numbers, **counts)


def if_(pred, *branches):
    return emit(hlo.If, pred, regions=[region(branch) for branch in branches])


def case(selector, *branches):
    return emit(hlo.Case, selector, regions=[region(branch) for branch in branches])


def loop(count, body, *initial):
    """`body(i, *carried)` for each i below `count`, as a `while`. The counter is not a result."""
    carried = [const(Element(types.i32)[()], 0), *initial]
    arg_types = [x.type for x in carried]

    def step(i, *values):
        following = body(i, *values)
        return [i + 1, *(following if isinstance(following, list) else [following])]

    regions = [region(lambda i, *_: compare("LT", i, count), *arg_types), region(step, *arg_types)]
    return emit(hlo.While, carried, regions=regions)[1:]


ELEMENTS = {
    **{name: Element(types.FLOATS[name]) for name in ("bf16", "f16", "f32", "f64")},
    **{f"i{bits}": Element(types.integer(bits)) for bits in (1, 8, 16, 32, 64)},
    **{f"ui{bits}": Element(types.integer(bits, "ui")) for bits in (8, 16, 32, 64)},
}
FUNCTIONS = {
    name.removeprefix("stablehlo."): partial(apply, kind)
    for name, kind in OP_CLASSES.items()
    if name.startswith("stablehlo.") and issubclass(kind, hlo.Elementwise)
}
"""The elementwise ops by name. In examples, one that Python has taken ends in an underscore."""
_BUILDERS = (
    *(broadcast, case, compare, concat, const, convert, convolution, dot, dynamic_slice),
    *(dynamic_update_slice, if_, iota, loop, pad, reduce, reshape, reverse, transpose),
)
NOTATION = {
    **FUNCTIONS,
    **{f"{name}_": FUNCTIONS[name] for name in ("abs", "and", "complex", "not", "or")},
    **{builder.__name__: builder for builder in _BUILDERS},
    **{direction: direction for direction in ("EQ", "NE", "LT", "LE", "GT", "GE")},
    **ELEMENTS,
    "inf": math.inf,
}
