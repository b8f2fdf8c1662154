"""The scalar arithmetic that the named ops stand for."""

from typing import Any

from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.nodes import Block, Op, Value
from hloopt.core.types import Type
from hloopt.dialects import arith, lookup, math
from hloopt.errors import Error

UNARY: dict[str, type[Op]] = {
    "exp": math.Exp,
    "log": math.Log,
    "abs": math.AbsF,
    "ceil": math.Ceil,
    "floor": math.Floor,
    "negf": arith.NegF,
    "round": math.Round,
    "sqrt": math.Sqrt,
    "rsqrt": math.Rsqrt,
    "tanh": math.Tanh,
    "erf": math.Erf,
}
BINARY: dict[str, tuple[type[Op] | None, ...]] = {
    "add": (arith.AddF, arith.AddI, arith.OrI),
    "sub": (arith.SubF, arith.SubI, None),
    "mul": (arith.MulF, arith.MulI, arith.AndI),
    "div": (arith.DivF, arith.DivSI, None),
    "div_unsigned": (None, arith.DivUI, None),
    "max_signed": (arith.MaximumF, arith.MaxSI, arith.MaxSI),
    "min_signed": (arith.MinimumF, arith.MinSI, arith.MinSI),
    "max_unsigned": (arith.MaximumF, arith.MaxUI, arith.MaxUI),
    "min_unsigned": (arith.MinimumF, arith.MinUI, arith.MinUI),
    "powf": (math.PowF, None, None),
}
"""For floats, integers and booleans."""
ARITIES = {
    **dict.fromkeys([*UNARY, "reciprocal", "square"], 1),
    **dict.fromkeys(BINARY, 2),
    "select": 3,
}


class Payload:
    """Appends scalar ops to a named op's body."""

    def __init__(self, block: Block, *, unsigned: bool) -> None:
        self.block, self.unsigned = block, unsigned

    def emit(self, kind: type[Op], *args: Value, **keywords: Any) -> Value:
        return self.block.append(kind.build(*args, **keywords)).result

    def apply(self, function: str, *args: Value) -> Value:
        first = args[0]
        if function == "select":
            return self.emit(arith.Select, *args)
        if function == "square":
            return self.apply("mul", first, first)
        if function == "reciprocal":
            self._require(types.is_float(first.type), function, first.type)
            return self.apply(
                "div", self.block.append(arith.Constant.of(1, first.type)).result, first
            )
        if types.kind_of(first.type) == "c":
            self._require(function in ("add", "sub", "mul", "div"), function, first.type)
            return self.emit(lookup(f"complex.{function}", generic=False), *args)
        choices = (UNARY[function],) if function in UNARY else BINARY[function]
        kind = dict(zip("fib", choices)).get(types.kind_of(first.type))
        self._require(kind is not None, function, first.type)
        assert kind is not None
        return self.emit(kind, *args)

    def cast(self, value: Value, target: Type) -> Value:
        source = value.type
        if source is target:
            return value
        self._require(
            {types.kind_of(source), types.kind_of(target)} <= set("fib"),
            f"a cast to {spell(target)}",
            source,
        )
        wider = types.bit_width(target) > types.bit_width(source)
        kind: type[Op]
        if types.is_float(source) and types.is_float(target):
            kind = arith.ExtF if wider else arith.TruncF
        elif types.is_float(source):
            kind = arith.FPToUI if self.unsigned else arith.FPToSI
        elif types.is_float(target):
            kind = arith.UIToFP if self.unsigned else arith.SIToFP
        elif types.index in (source, target):
            kind = arith.IndexCast
        else:
            kind = (arith.ExtUI if self.unsigned else arith.ExtSI) if wider else arith.TruncI
        return self.emit(kind, value, types=[target])

    @staticmethod
    def _require(supported: bool, function: str, type_: Type) -> None:
        if not supported:
            raise Error(f"a named linalg op cannot apply {function} to {spell(type_)}")
