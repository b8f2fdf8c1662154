"""Python's operators on scalar and vector values."""

from __future__ import annotations

import builtins
from typing import Any

from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type
from hloopt.dialects import arith, math
from hloopt.emit.builder import Builder


class Term:
    """A value that adds ops to a builder when it is computed with.

    A Python number takes the other side's type. Integers are signed unless marked `unsigned`;
    comparisons of floats are false on NaN, except `ne`.
    """

    def __init__(self, builder: Builder, value: Value, unsigned: bool = False) -> None:
        self.builder, self.value, self.unsigned = builder, value, unsigned

    @property
    def type(self) -> Type:
        return self.value.type

    def like(self, other: Like) -> Term:
        """A number or value as a term of this one's type."""
        if isinstance(other, Term):
            return other
        value = other if isinstance(other, Value) else self.builder.constant(other, self.type)
        return Term(self.builder, value, self.unsigned)

    def apply(self, kind: builtins.type[Op], *others: Like, **properties: Any) -> Term:
        """An op with this as its first operand."""
        operands = [self.like(other).value for other in others]
        return self.like(self.builder(kind, self.value, *operands, **properties))

    def _pick(self, on_floats: Any, signed: Any, unsigned: Any = None) -> Any:
        if types.is_float(self.type):
            return on_floats
        return unsigned if self.unsigned and unsigned else signed

    def __add__(self, other: Like) -> Term:
        return self.apply(self._pick(arith.AddF, arith.AddI), other)

    def __sub__(self, other: Like) -> Term:
        return self.apply(self._pick(arith.SubF, arith.SubI), other)

    def __mul__(self, other: Like) -> Term:
        return self.apply(self._pick(arith.MulF, arith.MulI), other)

    def __truediv__(self, other: Like) -> Term:
        """On integers it rounds towards zero."""
        return self.apply(self._pick(arith.DivF, arith.DivSI, arith.DivUI), other)

    def __mod__(self, other: Like) -> Term:
        """The remainder has the sign of the dividend."""
        return self.apply(self._pick(arith.RemF, arith.RemSI, arith.RemUI), other)

    def __radd__(self, other: float) -> Term:
        return self + other

    def __rsub__(self, other: float) -> Term:
        return self.like(other) - self

    def __rmul__(self, other: float) -> Term:
        return self * other

    def __rtruediv__(self, other: float) -> Term:
        return self.like(other) / self

    def __neg__(self) -> Term:
        return self.apply(arith.NegF) if types.is_float(self.type) else 0 - self

    def __abs__(self) -> Term:
        return self.apply(self._pick(math.AbsF, math.AbsI))

    def __and__(self, other: Like) -> Term:
        return self.apply(arith.AndI, other)

    def __or__(self, other: Like) -> Term:
        return self.apply(arith.OrI, other)

    def __xor__(self, other: Like) -> Term:
        return self.apply(arith.XOrI, other)

    def __invert__(self) -> Term:
        return self ^ -1

    def __lshift__(self, other: Like) -> Term:
        return self.apply(arith.ShLI, other)

    def __rshift__(self, other: Like) -> Term:
        return self.apply(arith.ShRUI if self.unsigned else arith.ShRSI, other)

    def compare(self, relation: str, other: Like) -> Term:
        """`relation` is eq, ne, lt, le, gt or ge."""
        if types.is_float(self.type):
            prefix = "u" if relation == "ne" else "o"
        else:
            prefix = "" if relation in ("eq", "ne") else "u" if self.unsigned else "s"
        return self.apply(self._pick(arith.CmpF, arith.CmpI), other, predicate=prefix + relation)

    def eq(self, other: Like) -> Term:
        return self.compare("eq", other)

    def ne(self, other: Like) -> Term:
        return self.compare("ne", other)

    def __lt__(self, other: Like) -> Term:
        return self.compare("lt", other)

    def __le__(self, other: Like) -> Term:
        return self.compare("le", other)

    def __gt__(self, other: Like) -> Term:
        return self.compare("gt", other)

    def __ge__(self, other: Like) -> Term:
        return self.compare("ge", other)

    def min(self, other: Like) -> Term:
        return self.apply(self._pick(arith.MinimumF, arith.MinSI, arith.MinUI), other)

    def max(self, other: Like) -> Term:
        return self.apply(self._pick(arith.MaximumF, arith.MaxSI, arith.MaxUI), other)

    def select(self, then: Like, otherwise: Like) -> Term:
        """`then if self else otherwise`; at least one of them is a term."""
        model = then if isinstance(then, Term) else otherwise
        assert isinstance(model, Term)
        choices = model.like(then).value, model.like(otherwise).value
        return model.like(self.builder(arith.Select, self.value, *choices))

    def as_unsigned(self, unsigned: bool = True) -> Term:
        return Term(self.builder, self.value, unsigned)

    def bitcast(self, element: Type) -> Term:
        return self if element is self.value.element else self._cast(arith.Bitcast, element)

    def to(self, element: Type) -> Term:
        """The same number in another type. Floats must fit where they become integers."""
        source = self.value.element
        if source is element:
            return self
        grows = types.bit_width(element) - types.bit_width(source)
        unsigned = self.unsigned or source is types.i1
        if types.index in (source, element):
            return self._cast(arith.IndexCastUI if unsigned else arith.IndexCast, element)
        if types.is_float(source) and types.is_float(element):
            if not grows:
                return self.to(types.f32).to(element)
            return self._cast(arith.ExtF if grows > 0 else arith.TruncF, element)
        if types.is_float(source):
            return self._cast(arith.FPToUI if unsigned else arith.FPToSI, element)
        if types.is_float(element):
            return self._cast(arith.UIToFP if unsigned else arith.SIToFP, element)
        extend = arith.ExtUI if unsigned else arith.ExtSI
        return self._cast(extend if grows > 0 else arith.TruncI, element)

    def _cast(self, kind: builtins.type[Op], element: Type) -> Term:
        return self.apply(kind, to=types.with_element(self.type, element))


Like = Term | Value | float
