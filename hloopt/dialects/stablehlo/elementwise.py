"""Ops that compute each element of the result from the same element of each operand."""

import re
from collections.abc import Sequence
from typing import ClassVar

from hloopt.core import types
from hloopt.core.codecs import INT32
from hloopt.core.fields import Operand, Prop, optional
from hloopt.core.interning import spell
from hloopt.core.nodes import Value
from hloopt.core.types import Type
from hloopt.dialects.stablehlo.base import (
    DataMovement,
    Foldable,
    common_shape,
    quantization,
)
from hloopt.dialects.stablehlo.records import COMPARE_TYPES, DIRECTIONS, RESULT_ACCURACY, words
from hloopt.syntax.formats import read_signature, write_signature
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

_FLOAT_FORMAT = re.compile(r"e([0-9]{1,9})m([0-9]{1,9})\b")


class Elementwise(Foldable):
    """All operands have the result's shape, but that `Select` and `Clamp` allow some scalars."""

    gives: ClassVar[str] = "same"
    """The result's elements: the "same" as the operands', their "real" part, or "boolean"."""

    def result_element(self) -> Type:
        element = self.args[-1].element
        if self.gives == "same":
            return element
        return types.i1 if self.gives == "boolean" else types.part_of(element)

    def infer(self) -> Sequence[Type] | None:
        first = self.args[0].type
        if first is not self.args[-1].type:
            return [types.tensor(common_shape(self.args), self.result_element())]
        return [first if self.gives == "same" else types.with_element(first, self.result_element())]

    def constrain(self) -> None:
        self.need_same_shape("its operands", self.args)
        self.need_same_element("its operands", self.args)


class Unary(Elementwise):
    syntax = "$operand $attrs : $same"
    operand = Operand()


class Binary(Elementwise):
    syntax = "$lhs, $rhs $attrs : $same"
    lhs = Operand()
    rhs = Operand()


class Associative(Binary):
    """Associative and commutative, apart from rounding, so a reduction by it has no order."""

    commutative = True


class Idempotent(Associative):
    """Combining a value with itself gives that value."""


class Transcendental(Unary):
    """A function whose accuracy the program may choose."""

    rounds_freely = True
    takes = "fcq"
    work = "transcendental"
    result_accuracy = optional(RESULT_ACCURACY)

    def constrain(self) -> None:
        super().constrain()
        if (asked := self.result_accuracy) is not None:
            tolerances = asked.atol, asked.rtol, asked.ulps
            self.need(all(x >= 0 for x in tolerances), "tolerances that are not negative")
            fits = asked.mode == "TOLERANCE" or not any(tolerances)
            self.need(fits, f"no tolerances in the mode {asked.mode}")


class Cbrt(Transcendental):
    name = "stablehlo.cbrt"


class Cosine(Transcendental):
    name = "stablehlo.cosine"


class Exponential(Transcendental):
    name = "stablehlo.exponential"


class Exp2(Transcendental):
    name = "stablehlo.exp2"


class ExponentialMinusOne(Transcendental):
    name = "stablehlo.exponential_minus_one"


class Log(Transcendental):
    name = "stablehlo.log"


class Log2(Transcendental):
    name = "stablehlo.log2"


class LogPlusOne(Transcendental):
    name = "stablehlo.log_plus_one"


class Logistic(Transcendental):
    name = "stablehlo.logistic"


class Rsqrt(Transcendental):
    name = "stablehlo.rsqrt"
    work = "root"


class Sine(Transcendental):
    name = "stablehlo.sine"


class Sqrt(Transcendental):
    name = "stablehlo.sqrt"
    work = "root"


class Tan(Transcendental):
    name = "stablehlo.tan"


class Tanh(Transcendental):
    name = "stablehlo.tanh"


class Abs(Unary):
    name = "stablehlo.abs"
    takes = "ifcq"
    gives = "real"


class Ceil(Unary):
    name = "stablehlo.ceil"
    takes = "fq"


class Floor(Unary):
    name = "stablehlo.floor"
    takes = "fq"


class RoundNearestAfz(Unary):
    name = "stablehlo.round_nearest_afz"
    takes = "fq"


class RoundNearestEven(Unary):
    name = "stablehlo.round_nearest_even"
    takes = "fq"


class CountLeadingZeros(Unary):
    name = "stablehlo.count_leading_zeros"
    takes = "iu"


class Popcnt(Unary):
    name = "stablehlo.popcnt"
    takes = "iu"


class Real(Unary):
    name = "stablehlo.real"
    takes = "fc"
    gives = "real"


class Imag(Unary):
    name = "stablehlo.imag"
    takes = "fc"
    gives = "real"


class IsFinite(Unary):
    name = "stablehlo.is_finite"
    syntax = "$operand $attrs : $signature"
    takes = "fq"
    gives = "boolean"


class Negate(Unary):
    name = "stablehlo.negate"
    per_axis = True
    takes = "iufcq"


class Not(Unary):
    name = "stablehlo.not"
    takes = "biu"


class Sign(Unary):
    name = "stablehlo.sign"
    takes = "ifcq"


class Add(Associative):
    name = "stablehlo.add"
    per_axis = True

    def constrain(self) -> None:
        """Of the binary ops, only this one may mix tensors quantized per axis and per tensor."""
        found = [quantization(value.type) for value in (*self.args, self.result)]
        if not any(found):
            return super().constrain()
        self.need_same_shape("its operands", self.args)
        kinds = {q and (q.bits, id(q.expressed)) for q in found}
        self.need(len(kinds) == 1, "one storage type and one expressed type throughout")
        *given, result = [q and q.axis for q in found]
        self.need(set(given) - {None} == {result} - {None}, "one quantized dimension throughout")

    @property
    def free_element(self) -> bool:  # type: ignore[override]
        return quantization(self.lhs.type) is not None


class Maximum(Idempotent):
    name = "stablehlo.maximum"


class Minimum(Idempotent):
    name = "stablehlo.minimum"


class Multiply(Associative):
    name = "stablehlo.multiply"


class And(Idempotent):
    name = "stablehlo.and"
    takes = "biu"


class Or(Idempotent):
    name = "stablehlo.or"
    takes = "biu"


class Xor(Associative):
    name = "stablehlo.xor"
    takes = "biu"


class Subtract(Binary):
    name = "stablehlo.subtract"
    takes = "iufcq"


class Divide(Binary):
    name = "stablehlo.divide"
    work = "division"
    takes = "iufcq"


class Remainder(Binary):
    name = "stablehlo.remainder"
    work = "remainder"
    takes = "iufcq"


class Power(Binary):
    name = "stablehlo.power"
    rounds_freely = True
    work = "compound"
    takes = "iufcq"


class Atan2(Binary):
    name = "stablehlo.atan2"
    rounds_freely = True
    work = "compound"
    takes = "fcq"


class ShiftLeft(Binary):
    name = "stablehlo.shift_left"
    takes = "iu"


class ShiftRightArithmetic(Binary):
    name = "stablehlo.shift_right_arithmetic"
    takes = "iu"


class ShiftRightLogical(Binary):
    name = "stablehlo.shift_right_logical"
    takes = "iu"


class Fma(Elementwise):
    """`a * b + c`, rounded once."""

    name = "stablehlo.fma"
    syntax = "$a, $b, $c $attrs : $same"
    takes = "fq"
    a = Operand()
    b = Operand()
    c = Operand()


class Convert(Unary):
    name = "stablehlo.convert"
    takes = "biufc"

    def infer(self) -> Sequence[Type] | None:
        return [types.with_element(self.operand.type, r.element) for r in self.results] or None


class ReducePrecision(Unary):
    name = "stablehlo.reduce_precision"
    syntax = "$operand, format = $format $attrs : $same"
    shown = ("exponent_bits", "mantissa_bits")
    takes = "fq"
    exponent_bits = Prop(INT32)
    mantissa_bits = Prop(INT32)

    @staticmethod
    def read_format(reader: Reader, draft: Draft) -> None:
        found = reader.require(_FLOAT_FORMAT, "a format such as e5m10")
        draft.set(exponent_bits=int(found[1]), mantissa_bits=int(found[2]))

    def write_format(self, printer: Printer) -> str:
        return f"e{self.exponent_bits}m{self.mantissa_bits}"

    def constrain(self) -> None:
        self.need(self.exponent_bits >= 1, "at least one exponent bit")
        self.need(self.mantissa_bits >= 0, "a number of mantissa bits that is not negative")


class Complex(Binary):
    name = "stablehlo.complex"
    syntax = "$lhs, $rhs $attrs : $parts"
    takes = "f"
    gives = "complex"

    def result_element(self) -> Type:
        return types.complex_of(self.lhs.element)

    @staticmethod
    def read_parts(reader: Reader, draft: Draft) -> None:
        if reader.peek("("):
            read_signature(reader, draft)
        else:
            draft.types = [whole := reader.type()]
            part = types.with_element(whole, types.part_of(whole))
            reader.require_types(draft.args(), [part, part])

    def write_parts(self, printer: Printer) -> str:
        whole = self.result.type
        plain = self.lhs.type is self.rhs.type is types.with_element(whole, types.part_of(whole))
        return spell(whole) if plain else write_signature(self, printer)

    def constrain(self) -> None:
        super().constrain()
        self.need(self.lhs.element is types.f32 or self.lhs.element is types.f64, "f32 or f64")


class Compare(Binary):
    name = "stablehlo.compare"
    syntax = "$comparison_direction, $lhs, $rhs(?, $compare_type?) $attrs : $signature"
    gives = "boolean"
    comparison_direction = Prop(words("comparison_direction", DIRECTIONS))
    compare_type = optional(words("comparison_type", COMPARE_TYPES))


class _WithScalars(Elementwise):
    """Some operands may be scalars, which stand for every element."""

    def _shaped(self) -> list[Value]:
        return [value for value in self.args if value.shape or value is self.args[1]]

    def infer(self) -> Sequence[Type] | None:
        main = self.args[1]
        if types.is_static(main.type):
            return [main.type]
        return [types.tensor(common_shape(self._shaped()), main.element)]

    def constrain(self) -> None:
        self.need_same_shape("its operands that are not scalars", self._shaped())


class Select(_WithScalars, DataMovement):
    name = "stablehlo.select"
    syntax = "$pred, $on_true, $on_false $attrs : $choices"
    takes = "b"
    pred = Operand()
    on_true = Operand()
    on_false = Operand()

    @staticmethod
    def read_choices(reader: Reader, draft: Draft) -> None:
        if reader.peek("("):
            read_signature(reader, draft)
        else:
            pred = reader.type()
            reader.expect(",")
            draft.types = [chosen := reader.type()]
            reader.require_types(draft.args(), [pred, chosen, chosen])

    def write_choices(self, printer: Printer) -> str:
        if self.on_true.type is self.on_false.type is self.result.type:
            return f"{spell(self.pred.type)}, {spell(self.result.type)}"
        return write_signature(self, printer)

    def constrain(self) -> None:
        super().constrain()
        self.need_same_shape("its choices", self.args[1:])
        self.need_same_element("its choices", self.args[1:])


class Clamp(_WithScalars):
    name = "stablehlo.clamp"
    syntax = "$min, $operand, $max $attrs : $same"
    min = Operand()
    operand = Operand()
    max = Operand()

    def constrain(self) -> None:
        super().constrain()
        self.need_same_element("its operands", self.args)
