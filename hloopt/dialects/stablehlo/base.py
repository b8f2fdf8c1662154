"""What all ops of StableHLO and CHLO share: how they are verified, and their kinds of types."""

import re
from collections.abc import Iterable, Sequence, Sized
from typing import ClassVar

from xdsl.dialects.builtin import TensorType, TupleType

from hloopt.core import types
from hloopt.core.fields import Operand, Operands
from hloopt.core.interning import spell
from hloopt.core.nodes import Op, Region, Value, spell_types
from hloopt.core.nodes import types_of as types_of
from hloopt.core.quantization import quantization as quantization
from hloopt.core.types import DYNAMIC, Shape, Type, shapes_agree, sizes_agree
from hloopt.core.types import without as without

TOKEN = types.dialect_type("!stablehlo.token")

_KIND_NAMES = {
    "b": "boolean",
    "i": "signed integer",
    "u": "unsigned integer",
    "f": "floating-point",
    "c": "complex",
    "q": "quantized",
}
_BOUNDS = re.compile(r"#stablehlo\.bounds<([^>]+)>")


def kind_of(type_: Type) -> str:
    """Like `types.kind_of`, with "q" for quantized elements."""
    return types.kind_of(type_) or ("q" if quantization(type_) else "")


def scalar(element: Type) -> Type:
    return types.tensor((), element)


def elements_agree(first: Type, second: Type) -> bool:
    """Equal element types, or quantized ones that differ only in scales and zero points."""
    if types.element_of(first) is types.element_of(second):
        return True
    one, other = quantization(first), quantization(second)
    if one is None or other is None:
        return False
    return one[1:4] == other[1:4] and (one.axis is None) == (other.axis is None)


def types_agree(first: Type, second: Type) -> bool:
    """Whether one value could have both types."""
    if first is second:
        return True
    if isinstance(first, TupleType) and isinstance(second, TupleType):
        return all_agree(first.types.data, second.types.data)
    if not (types.is_tensor(first) and types.is_tensor(second) and elements_agree(first, second)):
        return False
    if not (types.is_ranked(first) and types.is_ranked(second)):
        return True
    one, other = types.shape_of(first), types.shape_of(second)
    pairs = (*zip(one, bounds_of(second)), *zip(other, bounds_of(first)))
    return shapes_agree(one, other) and all(fits_in(*pair) for pair in pairs)


def fits_in(size: int, room: int) -> bool:
    return DYNAMIC in (size, room) or size <= room


def bounds_of(type_: Type) -> Shape:
    """The most that each dynamic size may be, DYNAMIC where there is no bound; or ()."""
    found = _BOUNDS.search(spell(type_))
    return (
        tuple([int(b) if b.isdigit() else DYNAMIC for b in found[1].split(", ")]) if found else ()
    )


def all_agree(first: Sequence[Type], second: Sequence[Type]) -> bool:
    return len(first) == len(second) and all(map(types_agree, first, second))


def common_shape(values: Iterable[Value]) -> Shape:
    """The shape that values share, with every size that any of them knows."""
    return tuple(map(max, zip(*[value.shape for value in values])))


class HloOp(Op):
    """`check` asks `constrain` about the operands, then holds the results against `infer`."""

    takes: ClassVar[str] = "biufcq"
    """The kinds of element that its first operand may have."""
    tensors_only: ClassVar[bool] = True
    """Whether all operands and results are ranked tensors, and none a token or a tuple."""
    free_element: ClassVar[bool] = False
    """Whether results may have another element type than `infer` gives."""
    per_axis: ClassVar[bool] = False
    """Whether its tensors may be quantized per axis, and not only per tensor."""
    evaluable: ClassVar[bool] = True
    """Whether its results follow from its operands alone, in a bounded time."""
    rounds_freely: ClassVar[bool] = False
    """Whether the specification leaves the last bits of its results open."""

    def constrain(self) -> None:
        """Raise unless the specification's constraints hold, apart from inferred types."""

    def check(self) -> None:
        if self.tensors_only:
            for value in (*self.args, *self.results):
                if type(value.type) is not TensorType or not kind_of(value.type):
                    raise self.error(f"works on ranked tensors of numbers, not {spell(value.type)}")
                if "stablehlo." in (text := spell(value.type)) or "quant." in text:
                    self._check_refinements(value)
            if self.args:
                self.need_kind("its operand", self.args[0], self.takes)
        for region in self.regions:
            if region.is_empty or region.entry.next_block is not None:
                raise self.error("needs exactly one block in each region")
        self.constrain()
        if (inferred := self.infer()) is None:
            return
        if self.free_element and len(inferred) == len(self.results):
            inferred = [types.with_element(t, r.element) for t, r in zip(inferred, self.results)]
        if not all_agree(inferred, types_of(self.results)):
            written = spell_types(self.results)
            raise self.error(f"gives ({types.spell_all(inferred)}), not the written ({written})")

    def _check_refinements(self, value: Value) -> None:
        """The bounds and the scales in a type must fit its shape."""
        text = spell(value.type)
        if bounds := bounds_of(value.type):
            fits = all(DYNAMIC in pair for pair in zip(bounds, value.shape))
            self.need(fits and len(bounds) == value.rank, f"bounds only on the ? of {text}")
        if (quantized := quantization(value.type)) is None:
            return
        usual = quantized.bits in (2, 4, 8, 16, 32) and not quantized.storage.startswith("si")
        self.need(usual, f"a storage type iN or uN of 2, 4, 8, 16 or 32 bits in {text}")
        low, high = quantized.limits
        inside = all(low <= point <= high for point in quantized.zero_points)
        self.need(inside, f"zero points within the storage range of {text}")
        if quantized.axis is not None:
            self.need(self.per_axis, f"tensors that are quantized per tensor, not {text}")
            self.need_dimensions("a quantized type", [quantized.axis], value.rank)
            fits = sizes_agree(value.shape[quantized.axis], len(quantized.scales))
            self.need(fits, f"a scale for each index of the quantized dimension of {text}")

    def need(self, holds: object, what: str) -> None:
        if not holds:
            raise self.error(f"needs {what}")

    def need_kind(self, name: str, value: Value, kinds: str) -> None:
        if kind_of(value.type) not in kinds:
            allowed = " or ".join(_KIND_NAMES[kind] for kind in kinds)
            raise self.error(f"needs {allowed} elements in {name}, not {spell(value.element)}")

    def need_dimensions(self, name: str, dimensions: Sequence[int], rank: int) -> None:
        """Distinct dimensions of a tensor of that rank."""
        for dimension in dimensions:
            if not 0 <= dimension < rank:
                raise self.error(f"has {dimension} in {name}, but the rank is {rank}")
        if len(set(dimensions)) != len(dimensions):
            raise self.error(f"repeats a dimension in {name}: {list(dimensions)}")

    def need_lengths(self, length: int, **lists: Sized | None) -> None:
        for name, items in lists.items():
            if items is not None and len(items) != length:
                raise self.error(f"needs {length} entries in {name}, not {len(items)}")

    def need_same_shape(self, name: str, values: Sequence[Value]) -> None:
        shape = common_shape(values)
        fits = all(shapes_agree(value.shape, shape) for value in values)
        if not (fits and all(all(map(fits_in, shape, bounds_of(v.type))) for v in values)):
            raise self.error(f"needs one shape for {name}, not {spell_types(values)}")

    def need_same_element(self, name: str, values: Sequence[Value]) -> None:
        if not all(elements_agree(value.type, values[0].type) for value in values):
            raise self.error(f"needs one element type for {name}, not {spell_types(values)}")

    def need_sized_result(self) -> None:
        """A result whose sizes are static, or bounded."""
        type_ = self.result.type
        bounded = isinstance(type_, TensorType) and types.present(type_.encoding) is not None
        self.need(bounded or types.is_static(type_), "a result of static shape")

    def need_index_vectors(self, length: int, **vectors: Value) -> None:
        """Operands that hold an integer for each dimension."""
        for name, value in vectors.items():
            self.need_kind(name, value, "iu")
            if value.shape != (length,):
                raise self.error(f"needs {length} integers in {name}, not {spell(value.type)}")

    def need_signature(
        self, name: str, region: Region, inputs: Sequence[Type], outputs: Sequence[Type]
    ) -> None:
        found = types_of(region.entry.args), types_of(region.entry.last.args)
        if not (all_agree(found[0], inputs) and all_agree(found[1], outputs)):
            wanted, written = types.function(inputs, outputs), types.function(*found)
            raise self.error(f"needs its {name} to be {spell(wanted)}, not {spell(written)}")


class Foldable(HloOp):
    """`--hlo-opt` computes it when its operands are constants and its results are small."""


class DataMovement(Foldable):
    """Each element of its result is a copy of an element of an operand."""


class Rearranging(DataMovement):
    """Which element goes where is known without running the program."""

    operand = Operand()


class Return(Op):
    name = "stablehlo.return"
    syntax = "$values $attrs(? : $types(values)?)"
    values = Operands()
    result_count = 0
    terminator = True
