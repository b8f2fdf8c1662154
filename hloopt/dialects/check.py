"""Assertions in test programs: those of StableHLO's interpreter, and those of tpp-mlir."""

from hloopt.core import types
from hloopt.core.codecs import DENSE, FLOAT64, INT32, STRING, integer_of
from hloopt.core.fields import Operand, OptionalOperand, Prop
from hloopt.core.interning import spell
from hloopt.core.nodes import READS, WRITES, Op, spell_types
from hloopt.core.types import Type
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

COMPLETE = True

_ULPS = integer_of(types.integer(64, "ui"))


class Check(Op):
    """Stops the program unless its expectation holds."""

    result_count = 0
    effects = READS | WRITES
    may_trap = True

    def _need_one_type(self, first: Type, second: Type) -> None:
        if types.element_of(first) is first:
            raise self.error(f"compares tensors or memrefs, not {spell(first)}")
        same_element = types.element_of(first) is types.element_of(second)
        if not same_element or types.shape_of(first) != types.shape_of(second):
            raise self.error(f"cannot compare {spell(first)} with {spell(second)}")


class _OfTwo(Check):
    lhs = Operand()
    rhs = Operand()

    def check(self) -> None:
        self._need_one_type(self.lhs.type, self.rhs.type)


class _OfConstant(Check):
    lhs = Operand()
    value = Prop(DENSE)

    def check(self) -> None:
        if types.kind_of(self.lhs.type):  # A quantized tensor is compared by what it stores.
            self._need_one_type(self.lhs.type, self.value.type)


class ExpectEq(_OfTwo):
    name = "check.expect_eq"
    syntax = "$lhs, $rhs $attrs : $type(lhs, rhs)"

    def fits_syntax(self) -> bool:
        return self.lhs.type is self.rhs.type


class ExpectEqConst(_OfConstant):
    name = "check.expect_eq_const"
    syntax = "$lhs, $value $attrs"


class ExpectAlmostEq(_OfTwo):
    """The absolute tolerance is the operand `threshold` in tpp-mlir's form, else `tolerance`."""

    name = "check.expect_almost_eq"
    syntax = "$either"
    shown = ("tolerance",)
    threshold = OptionalOperand()
    tolerance = Prop(FLOAT64, 1e-4)

    def fits_syntax(self) -> bool:
        if self.threshold is None:
            return self.lhs.type is self.rhs.type
        return "tolerance" not in self.properties

    @staticmethod
    def read_either(reader: Reader, draft: Draft) -> None:
        bracketed = reader.peek("(")
        values = reader.listed("()", reader.operand) if bracketed else reader.operands()
        draft.operands[""] = values
        if reader.accept(","):
            reader.expect("tolerance", "=")
            draft.set(tolerance=FLOAT64.read(reader))
        reader.attrs(draft)
        reader.expect(":")
        written = reader.separated(reader.type)
        reader.require_types(values, written if bracketed else written * 2)

    def write_either(self, printer: Printer) -> str:
        values, attrs = printer.values(self.args), printer.attrs(self)
        attrs = attrs and f" {attrs}"
        if self.threshold is not None:
            return f"({values}){attrs} : {spell_types(self.args)}"
        if "tolerance" in self.properties:
            values += f", tolerance = {FLOAT64.write(self.tolerance)}"
        return f"{values}{attrs} : {spell(self.lhs.type)}"

    def check(self) -> None:
        super().check()
        if (threshold := self.threshold) and spell(threshold.type) not in types.FLOATS:
            raise self.error(f"needs a floating-point tolerance, not {spell(threshold.type)}")


class ExpectAlmostEqConst(_OfConstant):
    name = "check.expect_almost_eq_const"
    syntax = "$lhs, $value $attrs"
    tolerance = Prop(FLOAT64, 1e-4)


class ExpectClose(Check):
    """The distance in units of the last place lies in a range."""

    name = "check.expect_close"
    syntax = (
        "$actual, $expected(?, max_ulp_difference = $max_ulp_difference?)"
        "(?, min_ulp_difference = $min_ulp_difference?) $attrs : $type(actual), $type(expected)"
    )
    actual = Operand()
    expected = Operand()
    max_ulp_difference = Prop(_ULPS, 1)
    min_ulp_difference = Prop(_ULPS, 0)

    def check(self) -> None:
        self._need_one_type(self.actual.type, self.expected.type)


class ExpectSerializedEq(Check):
    """Compares with a file that `interpreter.probe` wrote."""

    name = "check.expect_serialized_eq"
    syntax = "$expected, probe_id = $probe_id(?, iter = $iteration?) $attrs : $type(expected)"
    needs_host = True
    expected = Operand()
    probe_id = Prop(STRING)
    iteration = Prop(INT32, 0)


class ExpectTrue(Check):
    name = "check.expect_true"
    syntax = "($operand) $attrs : $type(operand)"
    operand = Operand()

    def check(self) -> None:
        if self.operand.type is not types.i1:
            raise self.error(f"needs an i1, not {spell(self.operand.type)}")


class ExpectSane(Check):
    """No element is NaN or infinite."""

    name = "check.expect_sane"
    syntax = "($operand) $attrs : $type(operand)"
    operand = Operand()

    def check(self) -> None:
        if self.operand.element is self.operand.type or not types.is_float(self.operand.type):
            raise self.error(f"needs a tensor or memref of floats, not {spell(self.operand.type)}")
