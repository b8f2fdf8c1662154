"""How each of StableHLO's element types is kept in memory and in a register.

Memory holds NumPy's bytes. Past this pass there are only signless integers of 8 to 64 bits and
the four common floats, so narrow types are widened as they are loaded.
"""

import math

from hloopt.core import attributes, types
from hloopt.core.interning import spell
from hloopt.core.types import Type
from hloopt.dialects import math as math_ops
from hloopt.emit import Term
from hloopt.errors import Error


class Encoding:
    """A type that the machine has."""

    def __init__(self, element: Type) -> None:
        self.element, self.bits = element, types.bit_width(element)
        self.unsigned = types.kind_of(element) in "ub"
        self.storage = element if types.is_float(element) else types.integer(max(8, self.bits))
        self.register = self.storage

    def from_storage(self, stored: Term) -> Term:
        return stored.as_unsigned(self.unsigned)

    def to_storage(self, number: Term) -> Term:
        return number

    def rounded(self, number: Term) -> Term:
        """Bring a register's value, which may have more range or precision, into the type."""
        return number

    def to_bits(self, number: Term) -> Term:
        word = types.integer(types.bit_width(self.storage))
        return self.to_storage(number).bitcast(word).as_unsigned()

    def from_bits(self, bits: Term) -> Term:
        """The number in the low bits of an integer."""
        word = bits.to(types.integer(types.bit_width(self.storage)))
        return self.from_storage(word.bitcast(self.storage))


class _Boolean(Encoding):
    def __init__(self, element: Type) -> None:
        super().__init__(element)
        self.register = types.i1

    def from_storage(self, stored: Term) -> Term:
        return stored.ne(0).as_unsigned()

    def to_storage(self, number: Term) -> Term:
        return number.to(types.i8)

    def from_bits(self, bits: Term) -> Term:
        return bits.to(types.i1).as_unsigned()


class _NarrowInteger(Encoding):
    def from_storage(self, stored: Term) -> Term:
        return self.rounded(stored)

    def to_storage(self, number: Term) -> Term:
        return number & (1 << self.bits) - 1

    def rounded(self, number: Term) -> Term:
        return (number.as_unsigned(self.unsigned) << 8 - self.bits) >> 8 - self.bits


class _NarrowFloat(Encoding):
    """A float of at most 8 bits, held in an f32. Its layout is read off its values."""

    def __init__(self, element: Type) -> None:
        super().__init__(element)
        self.storage, self.register = types.i8, types.f32
        values = [
            attributes.float_from_bits(code, element).number for code in range(1 << self.bits)
        ]
        self.signed = any(value < 0 for value in values)
        self.sign = (1 << self.bits - 1) * self.signed
        self.mantissa = (values.index(2.0) - values.index(1.0)).bit_length() - 1
        self.bias = values.index(1.0) >> self.mantissa
        self.largest = values.index(max(filter(math.isfinite, values)))
        self.infinity = values.index(math.inf) if math.inf in values else None
        nans = [code for code, value in enumerate(values) if math.isnan(value)]
        self.nan = max(
            (code for code in nans if code < self.sign), default=nans[0] if nans else None
        )
        self.has_negative_zero = self.nan != self.sign

    def from_storage(self, stored: Term) -> Term:
        code = stored.as_unsigned().to(types.i32).as_unsigned(False)
        size = code & (self.sign - 1 if self.signed else 0xFF)
        number = ((size << 23 - self.mantissa) + (127 - self.bias << 23)).bitcast(types.f32)
        tiny = size.to(types.f32) * 2.0 ** (1 - self.bias - self.mantissa)
        number = (size < 1 << self.mantissa).select(tiny if self.signed else 2.0**-127, number)
        number = (size > self.largest).select(math.nan, number)
        if self.infinity is not None:
            number = size.eq(self.infinity).select(math.inf, number)
        number = (code & self.sign).ne(0).select(-number, number)
        return number if self.has_negative_zero else code.eq(self.sign).select(math.nan, number)

    def to_storage(self, number: Term) -> Term:
        wide = number.as_unsigned(False).to(types.f64)
        size, spare = wide.apply(math_ops.AbsF), 52 - self.mantissa
        bits = size.bitcast(types.i64)
        tie = (bits >> spare) & 1 if self.mantissa else 1
        code = ((bits + ((1 << spare - 1) - 1) + tie) >> spare) - (
            1023 - self.bias << self.mantissa
        )
        if self.signed:
            is_tiny = size < 2.0 ** (1 - self.bias)
            steps = is_tiny.select(size, 0.0) * 2.0 ** (self.bias + self.mantissa - 1)
            code = is_tiny.select(steps.apply(math_ops.RoundEven).to(types.i64), code)
        overflow = next(c for c in (self.infinity, self.nan, self.largest) if c is not None)
        code = (code > self.largest).select(overflow, code.max(0))
        negative = wide.bitcast(types.i64) < 0
        if not self.has_negative_zero:
            negative &= code.ne(0)
        code = negative.select(code | self.sign, code)
        invalid = wide.ne(wide) if self.signed else ~(wide > 0)
        return invalid.select(self.sign if self.nan is None else self.nan, code).to(types.i8)

    def rounded(self, number: Term) -> Term:
        return self.from_storage(self.to_storage(number))


_formats: dict[str, Encoding] = {}


def encoding_of(element: Type) -> Encoding:
    name = spell(element)
    if name not in _formats:
        kind, bits = types.kind_of(element), types.bit_width(element)
        if kind not in ("b", "i", "u", "f") or bits not in (*range(1, 9), 16, 32, 64):
            raise Error(f"elements of type {name} cannot be compiled")
        narrow = {"b": _Boolean, "f": _NarrowFloat}.get(kind, _NarrowInteger)
        _formats[name] = (narrow if bits < 8 + (kind == "f") else Encoding)(element)
    return _formats[name]
