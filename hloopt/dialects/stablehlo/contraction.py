"""Dot products and convolutions. Their results may have any element type."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, cast

from hloopt.core import types
from hloopt.core.codecs import BOOL, INT, INTS, STRING, Codec, integers_of
from hloopt.core.fields import Operand, Prop, optional
from hloopt.core.types import DYNAMIC, Shape, Type, shapes_agree, sizes_agree, without
from hloopt.dialects.stablehlo.base import Foldable, HloOp, kind_of, quantization
from hloopt.dialects.stablehlo.quantized import check_contraction, quantized_dimension
from hloopt.dialects.stablehlo.records import (
    CONV_DIMENSIONS,
    DOT_ALGORITHM,
    DOT_DIMENSIONS,
    PAIRS,
    PRECISIONS,
    Dims,
    DotDimensions,
    Pairs,
    read_entries,
)
from hloopt.dialects.stablehlo.windows import Window
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

_TRUTH = re.compile(r"(?:(true|1)|false|0)\b")
_FLAGS: Codec[Any] = replace(
    cast("Codec[Any]", integers_of(types.i1)),
    decode=lambda attribute: tuple(map(bool, attribute.values)),
    read=lambda parser: parser.listed("[]", lambda: bool(parser.require(_TRUTH, "a boolean")[1])),
    write=lambda flags: f"[{', '.join(map(BOOL.write, flags))}]",
)


class Contraction(HloOp):
    rounds_freely = True
    lhs = Operand()
    rhs = Operand()
    precision_config = optional(PRECISIONS)
    free_element = True

    def constrain(self) -> None:
        self.need(len(self.precision_config or ()) <= 2, "at most one precision for each operand")


class _Dot(Contraction):
    @property
    def numbers(self) -> DotDimensions:
        raise NotImplementedError

    @property
    def lhs_free_dimensions(self) -> Dims:
        numbers = self.numbers
        return without(range(self.lhs.rank), numbers[0] + numbers[2])

    @property
    def rhs_free_dimensions(self) -> Dims:
        numbers = self.numbers
        return without(range(self.rhs.rank), numbers[1] + numbers[3])

    def infer(self) -> Sequence[Type]:
        lhs, rhs, numbers = self.lhs.shape, self.rhs.shape, self.numbers
        batch = [max(lhs[left], rhs[right]) for left, right in zip(numbers[0], numbers[1])]
        free = without(lhs, numbers[0] + numbers[2]) + without(rhs, numbers[1] + numbers[3])
        return [types.tensor((*batch, *free), self.lhs.element)]

    def constrain(self) -> None:
        super().constrain()
        numbers = self.numbers
        self.need_dimensions("the dimensions of lhs", numbers[0] + numbers[2], self.lhs.rank)
        self.need_dimensions("the dimensions of rhs", numbers[1] + numbers[3], self.rhs.rank)
        for role, (left, right) in (("batching", numbers[:2]), ("contracting", numbers[2:])):
            sizes = [self.lhs.shape[d] for d in left], [self.rhs.shape[d] for d in right]
            if not shapes_agree(*sizes):
                raise self.error(f"has {role} dimensions of sizes {sizes[0]} and {sizes[1]}")


class DotGeneral(_Dot, Foldable):
    name = "stablehlo.dot_general"
    per_axis = True
    syntax = (
        "$lhs, $rhs, $dims(?, precision = $precision_config?)(?, algorithm = $algorithm?)"
        " $attrs : $signature"
    )
    shown = ("dot_dimension_numbers",)
    dot_dimension_numbers = Prop(DOT_DIMENSIONS)
    algorithm = optional(DOT_ALGORITHM)

    @property
    def numbers(self) -> DotDimensions:
        return self.dot_dimension_numbers

    @staticmethod
    def read_dims(reader: Reader, draft: Draft) -> None:
        def both() -> tuple[Dims, Dims]:
            reader.expect("=")
            left = INTS.read(reader)
            reader.expect("x")
            return left, INTS.read(reader)

        if reader.peek("["):
            raise reader.error(
                "a dot with block scaling or sparsity, from StableHLO 1.26, is not supported"
            )
        batching: tuple[Dims, Dims] = (), ()
        if reader.accept("batching_dims"):
            batching = both()
            reader.expect(",")
        reader.expect("contracting_dims")
        draft.set(dot_dimension_numbers=DotDimensions(*batching, *both()))

    def write_dims(self, printer: Printer) -> str:
        lists = list(map(INTS.write, self.numbers))
        batching = f"batching_dims = {lists[0]} x {lists[1]}, " * any(self.numbers[:2])
        return f"{batching}contracting_dims = {lists[2]} x {lists[3]}"

    def constrain(self) -> None:
        super().constrain()
        check_contraction(self, self.lhs, self.rhs)
        if weights := quantization(self.rhs.type):
            self.need(not any(weights.zero_points), "zero points of 0 in rhs")
            summed = weights.axis in self.numbers.rhs_contracting_dimensions
            self.need(not summed, "a quantized dimension of rhs that it does not contract")
        if self.algorithm is not None:
            plain = set(self.precision_config or ()) <= {"DEFAULT"}
            self.need(plain, "the default precision when it names an algorithm")
            self.need(min(self.algorithm[3:6]) > 0, "positive counts in its algorithm")


class Dot(_Dot):
    """The product of two vectors or matrices."""

    name = "stablehlo.dot"
    per_axis = True
    syntax = "$lhs, $rhs(?, precision = $precision_config?) $attrs : $signature"

    @property
    def numbers(self) -> DotDimensions:
        return DotDimensions((), (), (self.lhs.rank - 1,), (0,))

    def constrain(self) -> None:
        self.need({self.lhs.rank, self.rhs.rank} <= {1, 2}, "vectors or matrices")
        self.need(quantized_dimension(self.lhs) is None, "an lhs that is quantized per tensor")
        super().constrain()


class _Einsum(HloOp):
    rounds_freely = True
    einsum_config = Prop(STRING)

    def constrain(self) -> None:
        inputs, arrow, output = self.einsum_config.replace(" ", "").partition("->")
        terms = inputs.split(",")
        self.need(len(terms) == len(self.args), "a term in its config for each operand")
        sizes: dict[str, int] = {}
        for term, value in zip(terms + [output] * bool(arrow), (*self.args, self.result)):
            if "..." in term:
                continue
            self.need(len(term) == value.rank, f"a letter in '{term}' for each dimension")
            for letter, size in zip(term, value.shape):
                known = sizes.setdefault(letter, size)
                self.need(sizes_agree(known, size) or 1 in (known, size), f"one size for {letter}")


class Einsum(_Einsum):
    name = "stablehlo.einsum"
    syntax = "$lhs, $rhs, config = $einsum_config $attrs : $signature"
    lhs = Operand()
    rhs = Operand()


class UnaryEinsum(_Einsum):
    name = "stablehlo.unary_einsum"
    syntax = "$operand, config = $einsum_config $attrs : $signature"
    operand = Operand()


class _Convolving(Contraction):
    per_axis = True
    dimension_numbers = Prop(CONV_DIMENSIONS)
    window_strides = optional(INTS)
    lhs_dilation = optional(INTS)
    rhs_dilation = optional(INTS)
    window_reversal = optional(_FLAGS)
    feature_group_count = Prop(INT)
    batch_group_count = Prop(INT)

    def _window(self, padding: Pairs | None) -> Window:
        sizes = tuple([self.rhs.shape[d] for d in self.dimension_numbers.kernel_spatial_dimensions])
        dilations = self.lhs_dilation, self.rhs_dilation
        return Window.of(sizes, self.window_strides, padding, *dilations, self.window_reversal)

    def _type(self, spatial: Shape) -> Type:
        numbers = self.dimension_numbers
        batch = self.lhs.shape[numbers.input_batch_dimension]
        sizes = dict(zip(numbers.output_spatial_dimensions, spatial))
        grouped = batch if batch == DYNAMIC else batch // self.batch_group_count
        sizes[numbers.output_batch_dimension] = grouped
        features = self.rhs.shape[numbers.kernel_output_feature_dimension]
        sizes[numbers.output_feature_dimension] = features
        return types.tensor([sizes[d] for d in range(len(sizes))], self.lhs.element)

    def constrain(self) -> None:
        super().constrain()
        numbers, rank = self.dimension_numbers, self.lhs.rank
        self.need(self.rhs.rank == rank, "operands of one rank")
        check_contraction(self, self.lhs, self.rhs)
        if kind_of(self.rhs.type) != "q":
            self.need_same_element("lhs and rhs", self.args[:2])
        for value, along in ((self.rhs, numbers[4]), (self.result, numbers[7])):
            fits = quantized_dimension(value) in (None, along)
            self.need(fits, "the output features as its quantized dimension")
        for first, second, spatial in (numbers[:3], numbers[3:6], numbers[6:]):
            self.need_lengths(rank, dim_numbers=(first, second, *spatial))
            self.need_dimensions("dim_numbers", (first, second, *spatial), rank)
        feature_groups, batch_groups = self.feature_group_count, self.batch_group_count
        self.need(min(feature_groups, batch_groups) == 1, "positive group counts, one of them 1")
        batch, features = (self.lhs.shape[d] for d in numbers[:2])
        inputs, outputs = (self.rhs.shape[d] for d in numbers[3:5])
        for what, size, groups in (
            ("a batch", batch, batch_groups),
            ("input features", features, feature_groups),
            ("output features", outputs, feature_groups * batch_groups),
        ):
            self.need(size == DYNAMIC or size % groups == 0, f"{what} in {groups} equal groups")
        if DYNAMIC not in (features, inputs) and features != inputs * feature_groups:
            raise self.error(f"has {features} input features, not {inputs * feature_groups}")


class Convolution(_Convolving):
    name = "stablehlo.convolution"
    syntax = (
        "($lhs, $rhs) dim_numbers = $dimension_numbers, window = {$entries} $attrs : $signature"
    )
    shown = ("window_strides", "padding", "lhs_dilation", "rhs_dilation", "window_reversal")
    _ENTRIES: ClassVar = dict(zip(("stride", "pad", "lhs_dilate", "rhs_dilate", "reverse"), shown))
    padding = optional(PAIRS)

    @property
    def window(self) -> Window:
        """Along the spatial dimensions."""
        return self._window(self.padding)

    def infer(self) -> Sequence[Type]:
        spatial = [self.lhs.shape[d] for d in self.dimension_numbers.input_spatial_dimensions]
        return [self._type(self.window.positions(tuple(spatial)))]

    @classmethod
    def read_entries(cls, reader: Reader, draft: Draft) -> None:
        codecs = {word: cls.property_fields[key].codec for word, key in cls._ENTRIES.items()}
        entries = read_entries(reader, codecs, "}")
        draft.set(**{cls._ENTRIES[word]: value for word, value in entries.items()})

    def write_entries(self, printer: Printer) -> str:
        return ", ".join(
            f"{word} = {self.property_fields[key].codec.write(getattr(self, key))}"
            for word, key in self._ENTRIES.items()
            if key in self.properties
        )

    def constrain(self) -> None:
        super().constrain()
        self.window.check(self, self.lhs.rank - 2)


class DynamicConv(_Convolving):
    name = "stablehlo.dynamic_conv"
    padding = Operand()

    @property
    def window(self) -> Window:
        """Along the spatial dimensions, without the padding."""
        return self._window(None)

    def infer(self) -> Sequence[Type]:
        return [self._type((DYNAMIC,) * (self.lhs.rank - 2))]

    def constrain(self) -> None:
        super().constrain()
        self.window.check(self, spatial := self.lhs.rank - 2)
        self.need_kind("padding", self.padding, "iu")
        self.need(self.padding.shape == (spatial, 2), f"{spatial} pairs of padding")
