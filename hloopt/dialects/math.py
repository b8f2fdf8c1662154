"""Elementary functions."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.fields import Operand
from hloopt.core.types import Type
from hloopt.dialects.common.elementwise import (
    FAST_MATH,
    Elementwise,
    FloatBinary,
    FloatUnary,
    IntegerBinary,
    IntegerUnary,
)
from hloopt.dialects.common.upstream import check_inferred, check_types, fast_math_flags


class Transcendental(FloatUnary):
    work = "transcendental"


class AbsF(FloatUnary):
    name = "math.absf"


class Acos(Transcendental):
    name = "math.acos"


class Acosh(Transcendental):
    name = "math.acosh"


class Asin(Transcendental):
    name = "math.asin"


class Asinh(Transcendental):
    name = "math.asinh"


class Atan(Transcendental):
    name = "math.atan"


class Atanh(Transcendental):
    name = "math.atanh"


class Cbrt(Transcendental):
    name = "math.cbrt"


class Ceil(FloatUnary):
    name = "math.ceil"


class Cos(Transcendental):
    name = "math.cos"


class Cosh(Transcendental):
    name = "math.cosh"


class Erf(Transcendental):
    name = "math.erf"


class Erfc(Transcendental):
    name = "math.erfc"


class Exp(Transcendental):
    name = "math.exp"


class Exp2(Transcendental):
    name = "math.exp2"


class ExpM1(Transcendental):
    name = "math.expm1"


class Floor(FloatUnary):
    name = "math.floor"


class Log(Transcendental):
    name = "math.log"


class Log10(Transcendental):
    name = "math.log10"


class Log1p(Transcendental):
    name = "math.log1p"


class Log2(Transcendental):
    name = "math.log2"


class Round(FloatUnary):
    name = "math.round"


class RoundEven(FloatUnary):
    name = "math.roundeven"


class Rsqrt(FloatUnary):
    name = "math.rsqrt"
    work = "root"


class Sin(Transcendental):
    name = "math.sin"


class Sinh(Transcendental):
    name = "math.sinh"


class Sqrt(FloatUnary):
    name = "math.sqrt"
    work = "root"


class Tan(Transcendental):
    name = "math.tan"


class Tanh(Transcendental):
    name = "math.tanh"


class Trunc(FloatUnary):
    name = "math.trunc"


class Atan2(FloatBinary):
    name = "math.atan2"
    work = "compound"


class CopySign(FloatBinary):
    name = "math.copysign"


class PowF(FloatBinary):
    name = "math.powf"
    work = "compound"


class AbsI(IntegerUnary):
    name = "math.absi"


class Ctlz(IntegerUnary):
    name = "math.ctlz"


class Cttz(IntegerUnary):
    name = "math.cttz"


class Ctpop(IntegerUnary):
    name = "math.ctpop"


class IPowI(IntegerBinary):
    name = "math.ipowi"
    work = "compound"
    may_trap = True  # Zero to a negative power divides by zero.


class _Classification(FloatUnary):
    syntax = f"$operand{FAST_MATH} $attrs : $type(operand)"

    def fits_syntax(self) -> bool:
        """Versions of MLIR differ on where the flags go."""
        return not self.fastmath

    def infer(self) -> Sequence[Type]:
        return [types.with_element(self.operand.type, types.i1)]


class IsFinite(_Classification):
    name = "math.isfinite"


class IsInf(_Classification):
    name = "math.isinf"


class IsNaN(_Classification):
    name = "math.isnan"


class IsNormal(_Classification):
    name = "math.isnormal"


class SinCos(Transcendental):
    name = "math.sincos"
    result_count = 2

    def infer(self) -> Sequence[Type]:
        return [self.operand.type] * 2


class Fma(Elementwise):
    name = "math.fma"
    syntax = f"$a, $b, $c{FAST_MATH} $attrs : $type(a, b, c, result)"
    a = Operand()
    b = Operand()
    c = Operand()
    fastmath = fast_math_flags()


class ClampF(Elementwise):
    name = "math.clampf"
    syntax = f"$value to [$min, $max]{FAST_MATH} $attrs : $type(value, min, max, result)"
    value = Operand()
    min = Operand()
    max = Operand()
    fastmath = fast_math_flags()


class FPowI(FloatBinary):
    name = "math.fpowi"
    work = "compound"
    syntax = f"$lhs, $rhs{FAST_MATH} $attrs : $type(lhs, result), $type(rhs)"

    def check(self) -> None:
        self.check_elements(self.lhs, self.takes)
        self.check_elements(self.rhs, ("integer", "index"))
        exponent = types.with_element(self.lhs.type, self.rhs.element)
        check_types(self, [self.rhs], [exponent], "an exponent")
        check_inferred(self)
