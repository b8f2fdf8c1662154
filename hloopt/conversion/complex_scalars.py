"""The complex dialect, as arithmetic on real parts.

A number is held in an integer with the same bytes, so every op that only moves it stays as it is.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_
from typing import Any

from xdsl.dialects.builtin import FunctionType, UnrankedMemRefType
from xdsl.ir import Attribute, TypeAttribute

from hloopt.analysis.signature import record_signature
from hloopt.conversion.to_linalg import scalars
from hloopt.core import attributes, types
from hloopt.core.nodes import Block, Op, Value
from hloopt.core.types import Type
from hloopt.dialects import arith, complex, func, linalg
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder, Term
from hloopt.emit import stablehlo as xp
from hloopt.emit.hlo_builder import HloInserter
from hloopt.emit.structured import generalize
from hloopt.library import complex_math as cm
from hloopt.library.complex_math import Pair

Parts = Sequence[Term]

_EXACT: dict[type[Op], Callable[..., Parts]] = {
    complex.Create: lambda real, imag: [*real, *imag],
    complex.Re: lambda z: z[:1],
    complex.Im: lambda z: z[1:],
    complex.Neg: lambda z: [-z[0], -z[1]],
    complex.Conj: lambda z: [z[0], -z[1]],
    complex.Eq: lambda z, w: [reduce(and_, map(Term.eq, z, w))],
    complex.Neq: lambda z, w: [~reduce(and_, map(Term.eq, z, w))],
}
_FORMULAS: dict[type[Op], Callable[..., Any]] = {
    complex.Abs: lambda z: [cm.magnitude(z)],
    complex.Angle: lambda z: [xp.atan2(z.imag, z.real)],
    complex.Add: cm.add,
    complex.Sub: cm.subtract,
    complex.Mul: cm.multiply,
    complex.Div: cm.divide,
    complex.Pow: cm.power,
    complex.Atan2: cm.atan2,
    complex.Sign: cm.sign,
    complex.Sqrt: cm.sqrt,
    complex.Rsqrt: cm.rsqrt,
    complex.Exp: cm.exp,
    complex.Expm1: cm.expm1,
    complex.Log: cm.log,
    complex.Log1p: cm.log1p,
    complex.Sin: cm.sine,
    complex.Cos: cm.cosine,
    complex.Tan: cm.tangent,
    complex.Tanh: cm.tanh,
}


def lower_complex(module: Module) -> None:
    for named in module.find(linalg.Structured):
        if type(named) is not linalg.Generic and any(map(_is_arithmetic, named.block)):
            generalize(named)
    for function in module.find(func.Func):
        if function.is_public and _held(function.function_type) is not function.function_type:
            record_signature(function)
    ops = module.descendants()
    values: list[Value] = [value for op in ops for value in op.results]
    values += [v for op in ops for region in op.regions for block in region for v in block.args]
    parts = {v: types.part_of(v.type) for v in values if types.kind_of(v.type) == "c"}
    for value in parts:
        value.retype(_held(value.type))
    lowering = _Lowering(parts)
    for op in ops:
        if _is_arithmetic(op):
            lowering.replace(op)
        elif any(_held(old) is not old for old in op.properties.values()):
            op.properties = {key: _held(old) for key, old in op.properties.items()}


def _is_arithmetic(op: Op) -> bool:
    return op.name.startswith("complex.")


def _held(old: Attribute) -> Attribute:
    """A type or a constant, with integers in place of its complex numbers."""
    if isinstance(old, FunctionType):
        return types.function(map(_held, old.inputs), map(_held, old.outputs))
    if isinstance(old, attributes.Dense) and types.kind_of(old.type) == "c":
        return attributes.dense_from_bytes(old.raw, _held(old.type))
    if not isinstance(old, TypeAttribute) or types.kind_of(old) != "c":
        return old
    bits = types.integer(types.bit_width(old))
    if type(old) is UnrankedMemRefType:
        return types.unranked_memref(bits, types.present(old.memory_space))
    return types.with_element(old, bits)


class _Lowering:
    def __init__(self, part_types: dict[Value, Type]) -> None:
        self._part_types = part_types
        """For each value that is complex."""
        self._known: dict[Value, list[Value]] = {}
        """The parts of the numbers that were computed here."""

    def replace(self, op: Op) -> None:
        b = Builder.before(op)
        if isinstance(op, complex.Bitcast):
            new = b(arith.Bitcast, op.operand, to=op.result.type)
        else:
            made = self._compute(b, op)
            new = _joined(made) if len(made) == 2 else made[0].value
            self._known[new] = [term.value for term in made]
        if op.result in self._part_types:
            self._part_types[new] = self._part_types[op.result]
        op.replace([new])

    def _compute(self, b: Builder, op: Op) -> Parts:
        if isinstance(op, complex.Constant):
            return [Term(b, b(arith.Constant, value=number)) for number in op.value]
        operands = [self._parts(b, value) for value in op.args]
        if type(op) in _EXACT:
            return _EXACT[type(op)](*operands)
        part = operands[0][0].type
        if isinstance(op, complex.PowI):
            made = _integer_power([x.to(types.f64) for x in operands[0]], operands[1][0])
        else:
            wide = part if types.bit_width(part) >= 32 else types.f32
            made = _evaluate(_FORMULAS[type(op)], *[[x.to(wide) for x in z] for z in operands])
        return [x.to(part) for x in made]

    def _parts(self, b: Builder, value: Value) -> Parts:
        whole = Term(b, value)
        if (part := self._part_types.get(value)) is None:
            return [whole]
        if value in self._known:
            return [Term(b, known) for known in self._known[value]]
        bits = types.bit_width(part)
        return [x.to(types.integer(bits)).bitcast(part) for x in (whole, whole >> bits)]


def _joined(z: Parts) -> Value:
    bits = types.bit_width(z[0].type)
    low, high = (
        x.bitcast(types.integer(bits)).as_unsigned().to(types.integer(2 * bits)) for x in z
    )
    return (low | high << bits).value


def _evaluate(formula: Callable[..., Any], *operands: Parts) -> Parts:
    """The formulas build StableHLO. Do that off to the side, and emit each op's scalar code."""
    terms = [x for z in operands for x in z]
    b, draft = terms[0].builder, Block([hlo.scalar(x.type) for x in terms])
    inputs = xp.wrap(HloInserter(draft.append(hlo.Return.build([]))), draft.args)
    outputs = formula(*map(Pair, inputs[::2], inputs[1::2]))
    known: dict[Value, Term] = dict(zip(draft.args, terms))
    for op in draft.contents()[:-1]:
        if isinstance(op, hlo.Constant):
            known[op.result] = Term(b, b.bits(op.value.raw, op.result.element))
        elif isinstance(op, hlo.BitcastConvert):
            known[op.result] = known[op.operand].bitcast(op.result.element)
        else:
            assert isinstance(op, hlo.Elementwise)
            known[op.result] = scalars.compute(op, [known[value] for value in op.args])
    return [known[x.value] for x in outputs]


def _integer_power(z: Parts, exponent: Term) -> Parts:
    """By repeated squaring, so that the small powers of whole numbers are exact."""
    b, one = exponent.builder, [z[0].like(1), z[0].like(0)]

    def step(state: Sequence[Value]) -> list[Value]:
        left, *numbers = (Term(b, value) for value in state)
        power, total = numbers[:2], numbers[2:]
        total = [*map((left & 1).ne(0).select, _evaluate(cm.multiply, total, power), total)]
        state_ = (left.as_unsigned() >> 1, *_evaluate(cm.multiply, power, power), *total)
        return [x.value for x in state_]

    base = map((exponent < 0).select, _evaluate(cm.divide, one, z), z)
    start = [x.value for x in (abs(exponent), *base, *one)]
    end = b.repeat(start, lambda state: Term(b, state[0]).ne(0).value, step)
    return [Term(b, value) for value in end[3:]]
