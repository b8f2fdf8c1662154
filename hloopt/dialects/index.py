"""Arithmetic on `index`, which has 64 bits on every target."""

from collections.abc import Sequence
from typing import ClassVar

from hloopt.core import types
from hloopt.core.codecs import BOOL, enumeration, integer_of
from hloopt.core.fields import Operand, Prop
from hloopt.core.nodes import Op
from hloopt.core.types import Type
from hloopt.dialects import arith
from hloopt.dialects.common.upstream import check_indices, check_inferred

COMPLETE = True
_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")


class _Computed(Op):
    """An op on indices whose result has one fixed type."""

    gives: ClassVar[Type] = types.index

    def infer(self) -> Sequence[Type]:
        return [self.gives]

    def check(self) -> None:
        check_indices(self, self.args, len(self.args), "operands")
        check_inferred(self)


class Constant(_Computed):
    name = "index.constant"
    syntax = "$attrs $value"
    value = Prop(integer_of(types.index))


class BoolConstant(_Computed):
    name = "index.bool.constant"
    syntax = "$attrs $value"
    value = Prop(BOOL)
    gives = types.i1


class SizeOf(_Computed):
    name = "index.sizeof"
    syntax = "$attrs"
    value = types.bit_width(types.index)


class Binary(_Computed):
    syntax = "$lhs, $rhs $attrs"
    lhs = Operand()
    rhs = Operand()
    in_arith: ClassVar[type[Op]]
    """The op that does the same."""

    @property
    def may_trap(self) -> bool:  # type: ignore[override]
        divides = issubclass(self.in_arith, arith.Division)
        return divides and arith.constant_of(self.rhs) in (None, 0, -1)


def _binary(name: str, kind: type[Op]) -> type[Op]:
    members = {"name": f"index.{name}", "in_arith": kind, "commutative": kind.commutative}
    return type(name.title(), (Binary,), members)


Add, Sub = _binary("add", arith.AddI), _binary("sub", arith.SubI)
Mul, Shl = _binary("mul", arith.MulI), _binary("shl", arith.ShLI)
DivS, DivU = _binary("divs", arith.DivSI), _binary("divu", arith.DivUI)
RemS, RemU = _binary("rems", arith.RemSI), _binary("remu", arith.RemUI)
CeilDivS, CeilDivU = _binary("ceildivs", arith.CeilDivSI), _binary("ceildivu", arith.CeilDivUI)
FloorDivS = _binary("floordivs", arith.FloorDivSI)
MaxS, MaxU = _binary("maxs", arith.MaxSI), _binary("maxu", arith.MaxUI)
MinS, MinU = _binary("mins", arith.MinSI), _binary("minu", arith.MinUI)
ShrS, ShrU = _binary("shrs", arith.ShRSI), _binary("shru", arith.ShRUI)
And, Or, Xor = _binary("and", arith.AndI), _binary("or", arith.OrI), _binary("xor", arith.XOrI)


class Cmp(_Computed):
    name = "index.cmp"
    syntax = "$pred($lhs, $rhs) $attrs"
    lhs = Operand()
    rhs = Operand()
    pred = Prop(enumeration("#index<cmp_predicate {}>", _PREDICATES))
    gives = types.i1


class Cast(Op):
    syntax = "$input $attrs : $type(input) to $type(result)"
    input = Operand()
    in_arith: ClassVar[type[Op]]

    def check(self) -> None:
        others = [v.type for v in (self.input, self.result) if v.type is not types.index]
        is_scalar = [type_ is types.element_of(type_) for type_ in others] == [True]
        if not is_scalar or types.kind_of(others[0]) not in ("b", "i", "u"):
            raise self.error("needs index on one side, and an integer on the other")


class CastS(Cast):
    name = "index.casts"
    in_arith = arith.IndexCast


class CastU(Cast):
    name = "index.castu"
    in_arith = arith.IndexCastUI
