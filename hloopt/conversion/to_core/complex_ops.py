"""Ops on complex tensors, as ops on their real and imaginary parts."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from hloopt.analysis.signature import record_signature
from hloopt.conversion.to_core.splitting import Parts, Splitter
from hloopt.core import types
from hloopt.core.nodes import Op, Value, loose_value
from hloopt.core.types import Type
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.hlo_builder import HloInserter, with_operands
from hloopt.emit.stablehlo import Tensor
from hloopt.library import complex_math as cm
from hloopt.library.complex_math import Pair
from hloopt.library.expansion_table import require_static

_FORMULAS: dict[type[Op], Callable[..., Any]] = {
    hlo.Abs: cm.magnitude,
    hlo.Add: cm.add,
    hlo.Atan2: cm.atan2,
    hlo.Cbrt: cm.cbrt,
    hlo.Clamp: lambda low, z, high: cm.minimum(cm.maximum(z, low), high),
    hlo.Complex: Pair,
    hlo.Cosine: cm.cosine,
    hlo.Divide: cm.divide,
    hlo.Exp2: cm.exp2,
    hlo.Exponential: cm.exp,
    hlo.ExponentialMinusOne: cm.expm1,
    hlo.Imag: lambda z: z.imag,
    hlo.Log: cm.log,
    hlo.Log2: cm.log2,
    hlo.LogPlusOne: cm.log1p,
    hlo.Logistic: cm.logistic,
    hlo.Maximum: cm.maximum,
    hlo.Minimum: cm.minimum,
    hlo.Multiply: cm.multiply,
    hlo.Negate: cm.negate,
    hlo.Power: cm.power,
    hlo.Real: lambda z: z.real,
    hlo.Rsqrt: cm.rsqrt,
    hlo.Sign: cm.sign,
    hlo.Sine: cm.sine,
    hlo.Sqrt: cm.sqrt,
    hlo.Subtract: cm.subtract,
    hlo.Tan: cm.tangent,
    hlo.Tanh: cm.tanh,
}


def _is_complex(type_: Type) -> bool:
    return types.kind_of(type_) == "c" and types.is_tensor(type_)


def _part_type(type_: Type) -> Type:
    return types.with_element(type_, types.part_of(type_))


def expand_complex(module: Op) -> None:
    functions = [op for op in module.block if isinstance(op, func.Func)]
    exposed = {
        function.sym_name: function
        for function in functions
        if function.is_public and any(map(_is_complex, function.inputs + function.outputs))
    }
    for function in exposed.values():
        _interleave_boundary(function)
    for call in module.find(func.Call):
        if call.callee in exposed:
            _interleave_call(call, exposed[call.callee])
    _ComplexSplitter().split(module)
    for op in module.descendants():
        if isinstance(op, hlo.Real | hlo.Imag):  # Of a real number.
            require_static(op)
            x = Tensor(HloInserter(op), op.operand)
            op.replace([(x if isinstance(op, hlo.Real) else x.like(0)).value])
    for join in module.find(hlo.Concatenate):
        _cancel_restacking(join)


class _ComplexSplitter(Splitter):
    carriers = (
        *(func.Call, func.Return, hlo.Return, hlo.ControlFlow, hlo.OptimizationBarrier),
        *(hlo.Reduce, hlo.ReduceWindow, hlo.Scatter, hlo.Sort),
    )

    def part_types(self, type_: Type) -> list[Type]:
        return [_part_type(type_)] * 2 if _is_complex(type_) else [type_]

    def rewrite(self, op: Op, *operands: Parts) -> Sequence[Parts] | None:
        if isinstance(op, hlo.DataMovement) or _only_adds(op):  # The parts do not mix.
            return [[_on_part(op, operands, part) for part in (0, 1)]]
        if op.regions or len(op.results) != 1:
            return None
        require_static(op)
        b = HloInserter(op)
        tensors = [xp.wrap(b, parts) for parts in operands]
        result = _compute(op, b, *[Pair(*x) if len(x) == 2 else x[0] for x in tensors])
        if result is None:
            return None
        parts = result if isinstance(result, Pair) else [result]
        return [[part.astype(types.part_of(op.result.type)).value for part in parts]]


def _only_adds(op: Op) -> bool:
    summing = isinstance(op, hlo.Reduce | hlo.ReduceWindow | hlo.Scatter) and op.combiner is hlo.Add
    return summing and op.args[0].element is op.result.element


def _on_part(op: Op, operands: Sequence[Parts], part: int) -> Value:
    type_ = _part_type(op.result.type)
    regions = [hlo.combining(hlo.Add, types.element_of(type_)) for _ in op.regions]
    return with_operands(
        op, [parts[part % len(parts)] for parts in operands], [type_], regions
    ).result


def _compute(op: Op, b: HloInserter, *operands: Any) -> Pair | Tensor | None:
    shape, part = op.result.shape, types.part_of(op.result.type)
    if type(op) in _FORMULAS:
        return _FORMULAS[type(op)](*operands)  # type: ignore[no-any-return]
    if isinstance(op, hlo.Compare):
        return cm.compare(op.comparison_direction, *operands)
    if isinstance(op, hlo.Constant):
        array, type_ = op.value.array, _part_type(op.result.type)
        return Pair(*xp.wrap(b, [b.full(x, type_) for x in (array.real, array.imag)]))
    if isinstance(op, hlo.Iota):
        return _as_pair(Tensor(b, b.iota(shape, op.iota_dimension, part)))
    if isinstance(op, hlo.Convert):
        return _as_pair(operands[0]) if _is_complex(op.result.type) else operands[0].real
    if isinstance(op, hlo.BitcastConvert):
        return _bitcast(operands[0], op.result)
    if isinstance(op, hlo.DotGeneral | hlo.Convolution) and _is_complex(op.result.type):
        return _bilinear(op, b, *[_as_pair(x).astype(part) for x in operands])
    return None


def _as_pair(x: Pair | Tensor) -> Pair:
    return x if isinstance(x, Pair) else Pair(x, x.like(0))


def _bilinear(op: Op, b: HloInserter, z: Pair, w: Pair) -> Pair:
    def product(x: Tensor, y: Tensor) -> Tensor:
        return Tensor(b, with_operands(op, [x.value, y.value], [_part_type(op.result.type)]).result)

    real = product(z.real, w.real) - product(z.imag, w.imag)
    return Pair(real, product(z.real, w.imag) + product(z.imag, w.real))


def _bitcast(z: Pair, result: Value) -> Pair:
    """By way of the parts in memory order."""
    parts, part, count = xp.stack(z, -1), types.part_of(result.type), 2 * math.prod(result.shape)
    if types.bit_width(part) > types.bit_width(parts.element):
        parts = parts.reshape(count, 2).view(part, [count])
    else:
        parts = parts.view(part, (*parts.shape, 2))
    return unstacked(parts.reshape(*result.shape, 2))


def unstacked(x: Tensor) -> Pair:
    return Pair(*[x.cut(-1, part, part + 1).reshape(*x.shape[:-1]) for part in (0, 1)])


def _cancel_restacking(join: hlo.Concatenate) -> None:
    """Parts that were `unstacked` only to be interleaved again stay as they were."""
    if len(join.args) != 2 or join.dimension != join.result.rank - 1:
        return
    steps: list[Op] = []
    wholes = []
    for part, value in enumerate(join.args):
        while reshape := value.made_by(hlo.Reshape):
            steps.append(reshape)
            value = reshape.operand
        cut = value.made_by(hlo.Slice)
        if cut is None or cut.operand.type is not join.result.type or cut.operand.shape[-1] != 2:
            return
        if (value.shape, cut.start_indices[-1]) != ((*join.result.shape[:-1], 1), part):
            return
        steps.append(cut)
        wholes.append(cut.operand)
    if wholes[0] is wholes[1]:
        join.replace(wholes[:1])
        for step in steps:
            if not step.result.used:
                step.remove()


def _interleave_boundary(function: func.Func) -> None:
    """Take and give real tensors with a last axis of 2, which have the same bytes."""
    record_signature(function)
    block = function.block
    assert block.first is not None
    entry, end = HloInserter(block.first), HloInserter(block.last)
    for argument in [value for value in block.args if _is_complex(value.type)]:
        require_static(function, [argument])
        whole = loose_value(argument.type)
        argument.replace_uses(whole)
        argument.retype(types.tensor((*argument.shape, 2), types.part_of(argument.type)))
        whole.replace_uses(xp.complex_from(*unstacked(Tensor(entry, argument))).value)
    block.last.set_args(_interleaved(end, block.last))
    function.refresh_type()


def _interleaved(b: HloInserter, op: Op) -> list[Value]:
    require_static(op)
    operands = xp.wrap(b, op.args)
    return [(xp.stack([z.real, z.imag], -1) if z.kind == "c" else z).value for z in operands]


def _interleave_call(call: func.Call, callee: func.Func) -> None:
    b, values = HloInserter(call), []
    results = xp.wrap(b, with_operands(call, _interleaved(b, call), callee.outputs).results)
    for x, old in zip(results, call.results):
        values.append((xp.complex_from(*unstacked(x)) if _is_complex(old.type) else x).value)
    call.replace(values)
