"""Ops that make tensors, or move their elements without computing."""

from collections.abc import Sequence
from contextlib import suppress
from math import prod

from hloopt.core import types
from hloopt.core.codecs import DENSE, INT, INTS
from hloopt.core.fields import Operand, Operands, Prop
from hloopt.core.interning import spell
from hloopt.core.nodes import Value
from hloopt.core.types import DYNAMIC, Type, shapes_agree, sizes_agree, without
from hloopt.dialects.stablehlo.base import (
    DataMovement,
    Foldable,
    HloOp,
    Rearranging,
    bounds_of,
    fits_in,
    kind_of,
    quantization,
)
from hloopt.dialects.stablehlo.quantized import check_moved
from hloopt.errors import Error
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader


def _stored_bits(type_: Type) -> int:
    quantized = quantization(type_)
    return quantized.bits if quantized else types.bit_width(type_)


class Constant(HloOp):
    name = "stablehlo.constant"
    per_axis = True
    syntax = "$contents"
    shown = ("value",)
    value = Prop(DENSE)
    is_constant = True

    def infer(self) -> Sequence[Type] | None:
        quantized = self.results and kind_of(self.result.type) == "q"
        return None if quantized else [self.value.type]

    def fits_syntax(self) -> bool:
        return self.result.type is self.value.type

    @staticmethod
    def read_contents(reader: Reader, draft: Draft) -> None:
        if reader.peek("("):  # How MLIR writes a quantized constant.
            reader.generic_form(draft)
        else:
            reader.attrs(draft)
            draft.set(value=DENSE.read(reader))

    def write_contents(self, printer: Printer) -> str:
        return f"{printer.attrs(self)} {spell(self.value)}".lstrip()

    def constrain(self) -> None:
        stored, result = self.value.type, self.result.type
        self.need(types.shape_of(stored) == types.shape_of(result), "a value of its result's shape")
        self.need(_stored_bits(stored) == _stored_bits(result), "a value of its result's type")


def written_integers(value: Value) -> tuple[int, ...] | None:
    """The elements of a small operand such as a shape, if a constant defines it."""
    if constant := value.made_by(Constant):
        with suppress(Error):  # The input may lack the bytes of a resource.
            return tuple(constant.value.array.ravel().tolist())
    return None


class Iota(HloOp):
    name = "stablehlo.iota"
    syntax = "dim = $iota_dimension $attrs : $type(result)"
    iota_dimension = Prop(INT)

    def constrain(self) -> None:
        self.need(types.is_static(self.result.type), "a static shape")
        self.need_kind("its result", self.result, "iufcq")
        self.need_dimensions("dim", [self.iota_dimension], self.result.rank)


class Reshape(Rearranging):
    name = "stablehlo.reshape"
    per_axis = True
    syntax = "$operand $attrs : $signature"

    def constrain(self) -> None:
        self.need_sized_result()
        check_reshape(self, self.operand)


def check_reshape(op: HloOp, operand: Value) -> None:
    op.need_same_element("operand and result", [operand, op.result])
    before, after = operand.shape, op.result.shape
    if DYNAMIC not in (*before, *after) and prod(before) != prod(after):
        raise op.error(f"turns {prod(before)} elements into {prod(after)}")

    def goes_to(old: int, new: int) -> bool:
        leading = before[:old], after[:new]
        unknown = DYNAMIC in leading[0] + leading[1]
        return sizes_agree(before[old], after[new]) and (unknown or len({*map(prod, leading)}) == 1)

    check_moved(op, operand, goes_to)


class BroadcastInDim(Rearranging):
    name = "stablehlo.broadcast_in_dim"
    per_axis = True
    syntax = "$operand, dims = $broadcast_dimensions $attrs : $signature"
    broadcast_dimensions = Prop(INTS)

    def constrain(self) -> None:
        self.need_sized_result()
        check_broadcast(self, self.operand, self.broadcast_dimensions)


def check_broadcast(op: HloOp, operand: Value, dimensions: Sequence[int]) -> None:
    op.need_same_element("operand and result", [operand, op.result])
    op.need_lengths(operand.rank, dims=dimensions)
    op.need_dimensions("dims", dimensions, op.result.rank)
    for size, dimension in zip(operand.shape, dimensions):
        if size != 1 and not sizes_agree(size, op.result.shape[dimension]):
            raise op.error(f"cannot stretch size {size} to {op.result.shape[dimension]}")
    check_moved(op, operand, lambda old, new: dimensions[old] == new)


class Broadcast(HloOp):
    """Adds leading dimensions."""

    name = "stablehlo.broadcast"
    syntax = "$operand, sizes = $broadcast_sizes $attrs : $signature"
    operand = Operand()
    broadcast_sizes = Prop(INTS)

    def infer(self) -> Sequence[Type]:
        return [types.tensor(self.broadcast_sizes + self.operand.shape, self.operand.element)]

    def constrain(self) -> None:
        self.need(min(self.broadcast_sizes, default=0) >= 0, "sizes that are not negative")


class Transpose(Rearranging):
    name = "stablehlo.transpose"
    per_axis = True
    syntax = "$operand, dims = $permutation $attrs : $signature"
    permutation = Prop(INTS)

    def infer(self) -> Sequence[Type]:
        shape = self.operand.shape
        return [types.tensor([shape[d] for d in self.permutation], self.operand.element)]

    def constrain(self) -> None:
        self.need_lengths(self.operand.rank, dims=self.permutation)
        self.need_dimensions("dims", self.permutation, self.operand.rank)
        self.need_lengths(self.operand.rank, **{"the shape of its result": self.result.shape})
        check_moved(self, self.operand, lambda old, new: self.permutation[new] == old)


class Reverse(Rearranging):
    name = "stablehlo.reverse"
    syntax = "$operand, dims = $dimensions $attrs : $same"
    dimensions = Prop(INTS)

    def infer(self) -> Sequence[Type]:
        return [self.operand.type]

    def constrain(self) -> None:
        self.need_dimensions("dims", self.dimensions, self.operand.rank)


class Slice(Rearranging):
    name = "stablehlo.slice"
    syntax = "$operand $ranges $attrs : $signature"
    shown = ("start_indices", "limit_indices", "strides")
    start_indices = Prop(INTS)
    limit_indices = Prop(INTS)
    strides = Prop(INTS)

    def _ranges(self) -> list[tuple[int, int, int]]:
        return list(zip(self.start_indices, self.limit_indices, self.strides))

    def infer(self) -> Sequence[Type]:
        shape = [-((start - limit) // stride) for start, limit, stride in self._ranges()]
        return [types.tensor(shape, self.operand.element)]

    @staticmethod
    def read_ranges(reader: Reader, draft: Draft) -> None:
        def one() -> tuple[int, int, int]:
            start = reader.int64()
            reader.expect(":")
            return start, reader.int64(), reader.int64() if reader.accept(":") else 1

        ranges = reader.listed("[]", one)
        draft.set(**{name: [r[i] for r in ranges] for i, name in enumerate(Slice.shown)})

    def write_ranges(self, printer: Printer) -> str:
        texts = [f"{a}:{b}" + f":{step}" * (step != 1) for a, b, step in self._ranges()]
        return f"[{', '.join(texts)}]"

    def constrain(self) -> None:
        self.need_lengths(self.operand.rank, **{name: getattr(self, name) for name in self.shown})
        sizes = map(max, self.operand.shape, bounds_of(self.operand.type) or self.operand.shape)
        for (start, limit, stride), size in zip(self._ranges(), sizes):
            self.need(stride > 0, "positive strides")
            if not 0 <= start <= limit or not fits_in(limit, size):
                raise self.error(f"takes {start}:{limit} from {spell(self.operand.type)}")
        check_moved(self, self.operand, int.__eq__)


def padded_shape(shape: Sequence[int], *amounts: Sequence[int]) -> list[int]:
    return [
        size if size == DYNAMIC else low + size + max(size - 1, 0) * interior + high
        for size, low, high, interior in zip(shape, *amounts)
    ]


class Pad(DataMovement):
    name = "stablehlo.pad"
    work = "load"
    syntax = (
        "$operand, $padding_value, low = $edge_padding_low, high = $edge_padding_high,"
        " interior = $interior_padding $attrs : $signature"
    )
    operand = Operand()
    padding_value = Operand()
    edge_padding_low = Prop(INTS)
    edge_padding_high = Prop(INTS)
    interior_padding = Prop(INTS)

    @property
    def crops(self) -> bool:
        """Whether an edge is negative."""
        return min(self.edge_padding_low + self.edge_padding_high, default=0) < 0

    def _shape(self) -> list[int]:
        amounts = self.edge_padding_low, self.edge_padding_high, self.interior_padding
        return padded_shape(self.operand.shape, *amounts)

    def infer(self) -> Sequence[Type]:
        return [types.tensor(self._shape(), self.operand.element)]

    def constrain(self) -> None:
        low, high, interior = self.edge_padding_low, self.edge_padding_high, self.interior_padding
        self.need(not self.padding_value.shape, "a scalar to pad with")
        self.need_same_element("its operands", self.args)
        self.need_lengths(self.operand.rank, low=low, high=high, interior=interior)
        self.need(min(interior, default=0) >= 0, "interior padding that is not negative")
        if any(DYNAMIC < size < 0 for size in self._shape()):
            raise self.error("removes more elements than there are")


class Concatenate(DataMovement):
    name = "stablehlo.concatenate"
    syntax = "$inputs, dim = $dimension $attrs : $signature"
    inputs = Operands()
    dimension = Prop(INT)

    def infer(self) -> Sequence[Type]:
        columns, along = list(zip(*[value.shape for value in self.args])), self.dimension
        shape = list(map(max, columns))
        shape[along] = DYNAMIC if DYNAMIC in columns[along] else sum(columns[along])
        return [types.tensor(shape, self.args[0].element)]

    def constrain(self) -> None:
        self.need(self.args, "at least one operand")
        self.need_dimensions("dim", [self.dimension], min(value.rank for value in self.args))
        self.need_same_element("its operands", self.args)
        others = without(types.shape_of(self.infer()[0]), [self.dimension])
        fits = all(shapes_agree(without(v.shape, [self.dimension]), others) for v in self.args)
        self.need(fits, f"operands whose shapes differ only in dimension {self.dimension}")


class _AtIndices(DataMovement):
    def _check_starts(self, starts: Sequence[Value], sizes: Sequence[int]) -> None:
        operand = self.args[0]
        self.need_lengths(operand.rank, start_indices=starts, sizes=sizes)
        self.need_same_element("its start indices", starts)
        for start, size, room in zip(starts, sizes, operand.shape):
            self.need_kind("its start indices", start, "iu")
            self.need(not start.shape, "scalar start indices")
            if not fits_in(size, room):
                raise self.error(f"has a window of size {size} in a dimension of size {room}")


class DynamicSlice(_AtIndices):
    name = "stablehlo.dynamic_slice"
    syntax = "$operand, $starts sizes = $slice_sizes $attrs : $signature"
    operand = Operand()
    start_indices = Operands()
    slice_sizes = Prop(INTS)

    @staticmethod
    def read_starts(reader: Reader, draft: Draft) -> None:
        draft.operands["start_indices"] = reader.operands()
        reader.accept(",")  # MLIR writes it even after no indices.

    def write_starts(self, printer: Printer) -> str:
        return f"{printer.values(self.start_indices)}," if self.start_indices else ""

    def infer(self) -> Sequence[Type]:
        return [types.tensor(self.slice_sizes, self.operand.element)]

    def constrain(self) -> None:
        self.need(min(self.slice_sizes, default=0) >= 0, "sizes that are not negative")
        self._check_starts(self.start_indices, self.slice_sizes)


class DynamicUpdateSlice(_AtIndices):
    name = "stablehlo.dynamic_update_slice"
    syntax = "$operand, $new_values(?, $start_indices?) $attrs : $signature"
    operand = Operand()
    new_values = Operand()
    """The specification's `update`, which is a method of every op."""
    start_indices = Operands()

    def infer(self) -> Sequence[Type]:
        return [self.operand.type]

    def constrain(self) -> None:
        self.need_same_element("operand and update", self.args[:2])
        self._check_starts(self.start_indices, self.new_values.shape)


class BitcastConvert(Foldable):
    name = "stablehlo.bitcast_convert"
    per_axis = True
    syntax = "$operand $attrs : $signature"
    operand = Operand()

    def constrain(self) -> None:
        pair = self.operand, self.result
        narrow, wide = sorted(pair, key=lambda value: _stored_bits(value.type))
        if (kind_of(narrow.type) == "c") != (kind_of(wide.type) == "c"):
            raise self.error("cannot convert between real and complex elements")
        pieces, rest = divmod(_stored_bits(wide.type), _stored_bits(narrow.type))
        shape = wide.shape + (pieces,) * (pieces > 1)
        self.need(not rest and shapes_agree(narrow.shape, shape), "shapes that hold the same bits")


class UniformQuantize(HloOp):
    name = "stablehlo.uniform_quantize"
    per_axis = True
    syntax = "$operand $attrs : $same"
    takes = "fq"
    operand = Operand()

    def constrain(self) -> None:
        self.need_kind("its result", self.result, "q")
        self.need_same_shape("operand and result", [self.operand, self.result])
        same = _expressed(self.operand) is _expressed(self.result)
        self.need(same, "a result that expresses the operand's floating-point type")


class UniformDequantize(HloOp):
    name = "stablehlo.uniform_dequantize"
    per_axis = True
    syntax = "$operand $attrs : $same"
    takes = "q"
    operand = Operand()

    def infer(self) -> Sequence[Type]:
        return [types.with_element(self.operand.type, _expressed(self.operand))]


def _expressed(value: Value) -> Type:
    quantized = quantization(value.type)
    return quantized.expressed if quantized else value.element
