"""Ops that take sizes as operands, where the result's type or constants decide those."""

import numpy as np

from hloopt import interpreter
from hloopt.conversion import static_forms
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor
from hloopt.interpreter.arrays import Array
from hloopt.library.expansion_table import expands

_ADVICE = "its sizes must not depend on the arguments' values"


def known(value: Value) -> Array | None:
    """The elements of a value that does not depend on the arguments."""
    arrays: dict[Value, Array] = {}
    pending = [value]
    while pending:
        if (op := pending[-1].op) is None or not interpreter.can_evaluate(op):
            return None
        if isinstance(op, hlo.GetDimensionSize):
            arrays[op.result] = np.array(op.operand.shape[op.dimension], np.int32)
        elif missing := [operand for operand in op.args if operand not in arrays]:
            pending.append(missing[0])
            continue
        else:
            arrays.update(zip(op.results, interpreter.evaluate(op, [arrays[x] for x in op.args])))
        pending.pop()
    return arrays[value]


@expands(hlo.GetDimensionSize)
def get_dimension_size(op: hlo.GetDimensionSize, x: Tensor) -> Tensor:
    return x.new_full((), x.shape[op.dimension], types.i32)


@expands(hlo.SetDimensionSize)
def set_dimension_size(op: hlo.SetDimensionSize, x: Tensor, size: Tensor) -> Tensor:
    return x.extended(op.dimension, op.result.shape[op.dimension])


@expands(hlo.DynamicReshape)
def dynamic_reshape(op: Op, x: Tensor, sizes: Tensor) -> Tensor:
    return x.reshape(*op.result.shape)


@expands(hlo.DynamicBroadcastInDim)
def dynamic_broadcast(op: hlo.DynamicBroadcastInDim, x: Tensor, sizes: Tensor) -> Tensor:
    return x.broadcast(op.result.shape, op.broadcast_dimensions)


@expands(hlo.DynamicIota)
def dynamic_iota(op: hlo.DynamicIota, sizes: Tensor) -> Tensor:
    return sizes.new_iota(op.result.shape, op.iota_dimension, op.result.element)


@expands(hlo.DynamicPad, hlo.DynamicConv, hlo.DynamicGather)
def with_constant_sizes(op: Op, x: Tensor, *_: Tensor) -> list[Tensor]:
    if (static := static_forms.static_form(op, known, {})) is None:
        raise op.error("cannot be compiled", _ADVICE)
    static.check()
    return xp.wrap(x.builder, static.results)


@expands(hlo.RealDynamicSlice)
def real_dynamic_slice(op: Op, x: Tensor, starts: Tensor, _: Tensor, strides: Tensor) -> Tensor:
    """The result's shape gives the limits."""
    if (array := known(strides.value)) is None:
        raise op.error("cannot be compiled", "its strides must not depend on the arguments")
    steps = array.tolist()
    spans = tuple(max(0, (size - 1) * step + 1) for size, step in zip(op.result.shape, steps))
    if min(steps, default=1) < 1 or any(span > size for span, size in zip(spans, x.shape)):
        raise op.error(f"cannot take its result from shape {list(x.shape)} with strides {steps}")
    indices = [starts.cut(0, axis, axis + 1).reshape() for axis in range(x.rank)]
    window = xp.make(hlo.DynamicSlice, x, indices, slice_sizes=spans)
    origin = (0,) * x.rank
    return xp.make(hlo.Slice, window, start_indices=origin, limit_indices=spans, strides=steps)
