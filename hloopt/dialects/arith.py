"""Integer and floating-point arithmetic."""

from collections.abc import Sequence
from typing import Any, ClassVar

from hloopt.core import attributes, types
from hloopt.core.attributes import Dense
from hloopt.core.codecs import ANY, FLAG, numbered
from hloopt.core.fields import Operand, Prop, optional
from hloopt.core.interning import spell
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type
from hloopt.dialects.common.elementwise import (
    FAST_MATH,
    Binary,
    Elementwise,
    FloatBinary,
    FloatUnary,
    IntegerBinary,
    category_of,
)
from hloopt.dialects.common.upstream import check_inferred, check_types, fast_math_flags, flags_of
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

_OVERFLOW = flags_of("#arith.overflow", ("nsw", "nuw"), ", ")
_INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
_FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
_ROUNDINGS = "to_nearest_even downward upward toward_zero to_nearest_away"


class Constant(Op):
    name = "arith.constant"
    syntax = "$attrs $value"
    value = Prop(ANY)
    is_constant = True

    @staticmethod
    def of(number: float, type_: Type) -> "Constant":
        """A scalar, or a vector or tensor with that number everywhere."""
        if types.element_of(type_) is type_:
            return Constant.build(value=attributes.scalar(number, type_))
        if not types.is_float(type_):
            number = attributes.wrap(int(number), type_)
        return Constant.build(value=attributes.dense(number, type_))

    def infer(self) -> Sequence[Type]:
        if (type_ := attributes.type_of(self.value)) is None:
            raise self.error("needs a number or a dense constant as its value")
        return [type_]

    def check(self) -> None:
        check_inferred(self)
        if self.result.element is self.result.type and not category_of(self.result.type):
            raise self.error(f"needs a signless type, not {spell(self.result.type)}")


def constant_of(value: Value) -> Any:
    """The number that a scalar or splat constant holds; None for any other value."""
    op = value.op
    if type(op) is not Constant:
        return None
    held = op.properties["value"]
    return held.splat if type(held) is Dense else attributes.number_of(held)


class Combiner(Op):
    """Associative and commutative, apart from rounding, so a reduction by it has no order."""

    commutative = True
    reduction_kind: ClassVar[str]
    """Its name in `vector.reduction`."""
    neutral: ClassVar[float | None] = None
    """What a part of a reduction starts from. None means the initial value, which does no harm
    however often it is combined."""
    rounds: ClassVar[bool] = False


class _Wrapping(IntegerBinary):
    syntax = "$lhs, $rhs(? overflow$overflow_flags?) $attrs : $type(lhs, rhs, result)"
    overflow_flags = Prop(_OVERFLOW, (), key="overflowFlags", elide=True)


class _Truncating(IntegerBinary):
    syntax = "$lhs, $rhs(? exact$is_exact?) $attrs : $type(lhs, rhs, result)"
    is_exact = Prop(FLAG, False, key="isExact", elide=True)


class Division(IntegerBinary):
    work = "division"

    @property
    def may_trap(self) -> bool:  # type: ignore[override]
        """It traps on a zero divisor, and if signed on the least integer over -1."""
        return self.rhs.element is types.i1 or constant_of(self.rhs) in (None, 0, -1)


class AddI(_Wrapping, Combiner):
    name = "arith.addi"
    reduction_kind = "add"
    neutral = 0


class SubI(_Wrapping):
    name = "arith.subi"


class MulI(_Wrapping, Combiner):
    name = "arith.muli"
    reduction_kind = "mul"
    neutral = 1


class ShLI(_Wrapping):
    name = "arith.shli"


class ShRSI(_Truncating):
    name = "arith.shrsi"


class ShRUI(_Truncating):
    name = "arith.shrui"


class DivSI(_Truncating, Division):
    name = "arith.divsi"


class DivUI(_Truncating, Division):
    name = "arith.divui"


class RemSI(Division):
    name = "arith.remsi"
    work = "remainder"


class RemUI(Division):
    name = "arith.remui"
    work = "remainder"


class CeilDivSI(Division):
    name = "arith.ceildivsi"


class CeilDivUI(Division):
    name = "arith.ceildivui"


class FloorDivSI(Division):
    name = "arith.floordivsi"


class AndI(IntegerBinary, Combiner):
    name = "arith.andi"
    reduction_kind = "and"


class OrI(IntegerBinary, Combiner):
    name = "arith.ori"
    reduction_kind = "or"


class XOrI(IntegerBinary, Combiner):
    name = "arith.xori"
    reduction_kind = "xor"
    neutral = 0


class MaxSI(IntegerBinary, Combiner):
    name = "arith.maxsi"
    reduction_kind = "maxsi"


class MaxUI(IntegerBinary, Combiner):
    name = "arith.maxui"
    reduction_kind = "maxui"


class MinSI(IntegerBinary, Combiner):
    name = "arith.minsi"
    reduction_kind = "minsi"


class MinUI(IntegerBinary, Combiner):
    name = "arith.minui"
    reduction_kind = "minui"


class NegF(FloatUnary):
    name = "arith.negf"


class AddF(FloatBinary, Combiner):
    name = "arith.addf"
    reduction_kind = "add"
    neutral = -0.0
    rounds = True


class SubF(FloatBinary):
    name = "arith.subf"


class MulF(FloatBinary, Combiner):
    name = "arith.mulf"
    reduction_kind = "mul"
    neutral = 1
    rounds = True


class DivF(FloatBinary):
    name = "arith.divf"
    work = "division"


class RemF(FloatBinary):
    name = "arith.remf"
    work = "remainder"


class MaximumF(FloatBinary, Combiner):
    name = "arith.maximumf"
    reduction_kind = "maximumf"


class MinimumF(FloatBinary, Combiner):
    name = "arith.minimumf"
    reduction_kind = "minimumf"


class MaxNumF(FloatBinary):
    name = "arith.maxnumf"


class MinNumF(FloatBinary):
    name = "arith.minnumf"


class _Extended(IntegerBinary):
    result_count = 2
    commutative = True

    def infer(self) -> Sequence[Type]:
        return [self.lhs.type] * 2


class MulSIExtended(_Extended):
    name = "arith.mulsi_extended"


class MulUIExtended(_Extended):
    name = "arith.mului_extended"


class AddUIExtended(_Extended):
    name = "arith.addui_extended"
    syntax = "$lhs, $rhs $attrs : $types(results)"

    def infer(self) -> Sequence[Type]:
        return [self.lhs.type, types.with_element(self.lhs.type, types.i1)]


class _Comparison(Binary):
    def infer(self) -> Sequence[Type]:
        return [types.with_element(self.lhs.type, types.i1)]


class CmpI(_Comparison):
    name = "arith.cmpi"
    syntax = "$predicate, $lhs, $rhs $attrs : $type(lhs, rhs)"
    predicate = Prop(numbered(_INTEGER_PREDICATES.split()))
    takes = ("integer", "index")


class CmpF(_Comparison):
    name = "arith.cmpf"
    syntax = f"$predicate, $lhs, $rhs{FAST_MATH} $attrs : $type(lhs, rhs)"
    predicate = Prop(numbered(_FLOAT_PREDICATES.split()))
    fastmath = fast_math_flags()


class Select(Elementwise):
    name = "arith.select"
    syntax = "$condition, $true_value, $false_value $attrs : $typing"
    condition = Operand()
    true_value = Operand()
    false_value = Operand()

    def infer(self) -> Sequence[Type]:
        return [self.true_value.type]

    @staticmethod
    def read_typing(reader: Reader, draft: Draft) -> None:
        *condition, chosen = reader.separated(reader.type)
        reader.require_types(draft.args(), [*(condition or [types.i1]), chosen, chosen])

    def write_typing(self, printer: Printer) -> str:
        scalar = self.condition.type is types.i1
        return types.spell_all([self.condition.type] * (not scalar) + [self.result.type])

    def check(self) -> None:
        chosen = self.result.type
        scalar = self.condition.type is types.i1
        condition = types.i1 if scalar else types.with_element(chosen, types.i1)
        check_types(self, self.args, [condition, chosen, chosen], "operands")


class Cast(Elementwise):
    """A change of element type."""

    syntax = "$input $attrs : $type(input) to $type(result)"
    input = Operand()
    gives: ClassVar[tuple[str, ...]] = ("float",)
    widens: ClassVar[int | None] = None
    """The sign of the change in width, if that is fixed."""

    def infer(self) -> None:
        return None

    def check(self) -> None:
        source, target = self.input.type, self.result.type
        self.check_elements(self.input, self.takes)
        self.check_elements(self.result, self.gives)
        if types.with_element(source, self.result.element) is not target:
            raise self.error(f"cannot change the shape: {spell(source)} to {spell(target)}")
        change = types.bit_width(target) - types.bit_width(source)
        if self.widens not in (None, (change > 0) - (change < 0)):
            wanted = ("as wide as", "wider than", "narrower than")[self.widens or 0]
            raise self.error(f"needs a result {wanted} {spell(source)}, not {spell(target)}")


class _IntegerExtension(Cast):
    takes = gives = ("integer",)
    widens = 1


class _ToFloat(Cast):
    takes = ("integer",)


class _ToInteger(Cast):
    gives = ("integer",)


class _IndexCast(Cast):
    takes = gives = ("integer", "index")

    def check(self) -> None:
        super().check()
        if (self.input.element is types.index) == (self.result.element is types.index):
            raise self.error("needs index on exactly one side")


class ExtSI(_IntegerExtension):
    name = "arith.extsi"


class ExtUI(_IntegerExtension):
    name = "arith.extui"


class SIToFP(_ToFloat):
    name = "arith.sitofp"


class UIToFP(_ToFloat):
    name = "arith.uitofp"


class FPToSI(_ToInteger):
    name = "arith.fptosi"


class FPToUI(_ToInteger):
    name = "arith.fptoui"


class IndexCast(_IndexCast):
    name = "arith.index_cast"


class IndexCastUI(_IndexCast):
    name = "arith.index_castui"


class TruncI(Cast):
    name = "arith.trunci"
    syntax = "$input(? overflow$overflow_flags?) $attrs : $type(input) to $type(result)"
    overflow_flags = Prop(_OVERFLOW, (), key="overflowFlags", elide=True)
    takes = gives = ("integer",)
    widens = -1


class ExtF(Cast):
    name = "arith.extf"
    syntax = f"$input{FAST_MATH} $attrs : $type(input) to $type(result)"
    fastmath = fast_math_flags()
    widens = 1


class TruncF(Cast):
    name = "arith.truncf"
    syntax = f"$input(? $roundingmode?){FAST_MATH} $attrs : $type(input) to $type(result)"
    roundingmode = optional(numbered(_ROUNDINGS.split(), types.i32))
    fastmath = fast_math_flags()
    widens = -1


class Bitcast(Cast):
    name = "arith.bitcast"
    takes = gives = ("integer", "float")
    widens = 0
