"""Arithmetic on single complex numbers."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ComplexType

from hloopt.core import attributes, types
from hloopt.core.codecs import ANY, list_of
from hloopt.core.fields import Operand, Prop
from hloopt.core.interning import spell
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type
from hloopt.dialects.common.elementwise import FAST_MATH, category_of
from hloopt.dialects.common.upstream import check_inferred, check_types, fast_math_flags

COMPLETE = True


def _is_complex(type_: Type) -> bool:
    return type(type_) is ComplexType and types.is_float(types.part_of(type_))


def _check_complex(op: Op, value: Value) -> None:
    if not _is_complex(value.type):
        raise op.error(f"needs a complex number with float parts, not {spell(value.type)}")


class Constant(Op):
    name = "complex.constant"
    syntax = "$value $attrs : $type(result)"
    value = Prop(list_of(ANY))

    def check(self) -> None:
        _check_complex(self, self.result)
        part = types.part_of(self.result.type)
        if [attributes.type_of(number) is part for number in self.value] != [True, True]:
            raise self.error(f"needs two numbers of type {spell(part)}")


class Create(Op):
    name = "complex.create"
    syntax = "$real, $imaginary $attrs : $type(result)"
    real = Operand()
    imaginary = Operand()

    def infer(self) -> Sequence[Type]:
        return [types.complex_of(self.real.type)]

    def check(self) -> None:
        _check_complex(self, self.result)
        check_types(self, self.args, [types.part_of(self.result.type)] * 2, "parts")


class Bitcast(Op):
    name = "complex.bitcast"
    syntax = "$operand $attrs : $type(operand) to $type(result)"
    operand = Operand()

    def check(self) -> None:
        source, target = self.operand.type, self.result.type
        others = [type_ for type_ in (source, target) if not _is_complex(type_)]
        is_scalar = [t is types.element_of(t) and bool(category_of(t)) for t in others] == [True]
        fits = is_scalar and types.bit_width(source) == types.bit_width(target)
        if source is not target and not fits:
            raise self.error("needs a complex number, and an integer or float of the same width")


class _Arithmetic(Op):
    def infer(self) -> Sequence[Type]:
        return [self.args[0].type]

    def check(self) -> None:
        _check_complex(self, self.args[0])
        check_types(self, self.args, [self.args[0].type] * len(self.args), "operands")
        check_inferred(self)


class Unary(_Arithmetic):
    syntax = f"$operand{FAST_MATH} $attrs : $type(operand)"
    operand = Operand()
    fastmath = fast_math_flags()


class _Measure(Unary):
    """Its result is real."""

    def infer(self) -> Sequence[Type]:
        return [types.part_of(self.operand.type)]


class _Pairwise(_Arithmetic):
    lhs = Operand()
    rhs = Operand()


class Binary(_Pairwise):
    syntax = f"$lhs, $rhs{FAST_MATH} $attrs : $type(lhs, rhs)"
    fastmath = fast_math_flags()


class _Comparison(_Pairwise):
    syntax = "$lhs, $rhs $attrs : $type(lhs, rhs)"

    def infer(self) -> Sequence[Type]:
        return [types.i1]


class PowI(Binary):
    name = "complex.powi"
    syntax = f"$lhs, $rhs{FAST_MATH} $attrs : $type(lhs), $type(rhs)"

    def check(self) -> None:
        _check_complex(self, self.lhs)
        if self.rhs.type is not self.rhs.element or category_of(self.rhs.type) != "integer":
            raise self.error(f"needs an integer exponent, not {spell(self.rhs.type)}")
        check_inferred(self)


def _family(base: type[Op], names: str) -> list[type[Op]]:
    return [type(name.title(), (base,), {"name": f"complex.{name}"}) for name in names.split()]


Abs, Angle, Re, Im = _family(_Measure, "abs angle re im")
Neg, Conj, Sign, Sqrt, Rsqrt = _family(Unary, "neg conj sign sqrt rsqrt")
Exp, Expm1, Log, Log1p = _family(Unary, "exp expm1 log log1p")
Sin, Cos, Tan, Tanh = _family(Unary, "sin cos tan tanh")
Add, Sub, Mul, Div, Pow, Atan2 = _family(Binary, "add sub mul div pow atan2")
Eq, Neq = _family(_Comparison, "eq neq")
