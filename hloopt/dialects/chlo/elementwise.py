"""CHLO's functions of operands that have one shape."""

from hloopt.core import types
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.stablehlo.base import HloOp


class ChloOp(HloOp):
    """Unlike StableHLO, CHLO allows unranked tensors, about which nothing can be checked."""

    rounds_freely = True

    def check(self) -> None:
        if all(types.is_ranked(value.type) for value in (*self.args, *self.results)):
            super().check()


class Unary(ChloOp, hlo.Unary):
    syntax = "$operand $attrs : $type(operand) -> $type(result)"
    takes = "fc"
    work = "transcendental"


class Binary(ChloOp, hlo.Binary):
    syntax = "$lhs, $rhs $attrs : $type(lhs), $type(rhs) -> $type(result)"
    takes = "f"


class Acos(Unary):
    name = "chlo.acos"


class Acosh(Unary):
    name = "chlo.acosh"


class Asin(Unary):
    name = "chlo.asin"


class AsinAcosKernel(Unary):
    name = "chlo._asin_acos_kernel"
    takes = "c"


class Asinh(Unary):
    name = "chlo.asinh"


class Atan(Unary):
    name = "chlo.atan"


class Atanh(Unary):
    name = "chlo.atanh"


class BesselI1e(Unary):
    name = "chlo.bessel_i1e"


class Conj(Unary):
    name = "chlo.conj"
    work = "simple"


class Cosh(Unary):
    name = "chlo.cosh"


class Sinh(Unary):
    name = "chlo.sinh"


class Square(Unary):
    name = "chlo.square"
    work = "simple"


class Tan(Unary):
    name = "chlo.tan"


class Digamma(Unary):
    name = "chlo.digamma"
    work = "compound"
    takes = "f"


class Erf(Unary):
    name = "chlo.erf"
    takes = "f"


class ErfInv(Unary):
    name = "chlo.erf_inv"
    takes = "f"


class Erfc(Unary):
    name = "chlo.erfc"
    takes = "f"


class Lgamma(Unary):
    name = "chlo.lgamma"
    work = "compound"
    takes = "f"


class _Classification(Unary):
    work = "simple"
    takes = "f"
    gives = "boolean"


class IsInf(_Classification):
    name = "chlo.is_inf"


class IsNegInf(_Classification):
    name = "chlo.is_neg_inf"


class IsPosInf(_Classification):
    name = "chlo.is_pos_inf"


class NextAfter(Binary):
    name = "chlo.next_after"


class Polygamma(Binary):
    name = "chlo.polygamma"
    work = "compound"


class Zeta(Binary):
    name = "chlo.zeta"
    work = "compound"


class Mulhi(Binary):
    name = "chlo.mulhi"
    takes = "iu"
    commutative = True
