"""Whole-tensor algorithms: normalisation, linear algebra, Fourier transforms, random numbers."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.codecs import BOOL, FLOAT32, INT, INTS
from hloopt.core.fields import Operand, Prop
from hloopt.core.nodes import WRITES
from hloopt.core.types import Type, shapes_agree, sizes_agree
from hloopt.dialects.stablehlo.base import HloOp, types_agree
from hloopt.dialects.stablehlo.records import words


class _BatchNorm(HloOp):
    rounds_freely = True
    takes = "fq"
    operand = Operand()
    scale = Operand()
    epsilon = Prop(FLOAT32)
    feature_index = Prop(INT)

    def constrain(self) -> None:
        self.need_dimensions("feature_index", [self.feature_index], self.operand.rank)
        self.need_same_element("its operands", self.args)
        features = (self.operand.shape[self.feature_index],)
        for field, value in zip(self.operand_fields[1:], self.args[1:]):
            if field.name == "grad_output":
                self.need_same_shape("operand and grad_output", [self.operand, value])
            else:
                self.need(shapes_agree(value.shape, features), f"a {field.name} for each feature")

    def infer(self) -> Sequence[Type]:
        return [self.operand.type, self.scale.type, self.scale.type][: self.result_count]


class BatchNormInference(_BatchNorm):
    name = "stablehlo.batch_norm_inference"
    offset = Operand()
    mean = Operand()
    variance = Operand()


class BatchNormTraining(_BatchNorm):
    name = "stablehlo.batch_norm_training"
    offset = Operand()
    result_count = 3


class BatchNormGrad(_BatchNorm):
    name = "stablehlo.batch_norm_grad"
    mean = Operand()
    variance = Operand()
    grad_output = Operand()
    result_count = 3


class _OnSquares(HloOp):
    rounds_freely = True
    takes = "fcq"
    a = Operand()

    def infer(self) -> Sequence[Type]:
        return [self.args[-1].type]

    def constrain(self) -> None:
        self.need(self.a.rank >= 2 and sizes_agree(*self.a.shape[-2:]), "square matrices")


class Cholesky(_OnSquares):
    name = "stablehlo.cholesky"
    syntax = "$a(?, lower = $lower?) $attrs : $same"
    lower = Prop(BOOL, False)


class TriangularSolve(_OnSquares):
    name = "stablehlo.triangular_solve"
    takes = "fc"
    b = Operand()
    left_side = Prop(BOOL)
    lower = Prop(BOOL)
    unit_diagonal = Prop(BOOL)
    transpose_a = Prop(words("transpose", "NO_TRANSPOSE TRANSPOSE ADJOINT"))

    def constrain(self) -> None:
        super().constrain()
        a, b = self.a.shape, self.b.shape
        self.need_same_element("its operands", self.args)
        self.need(
            len(a) == len(b) and shapes_agree(a[:-2], b[:-2]), "operands with one batch shape"
        )
        self.need(sizes_agree(a[-1], b[-2 if self.left_side else -1]), "matrices that multiply")


class Fft(HloOp):
    name = "stablehlo.fft"
    syntax = "$operand, type = $fft_type, length = $fft_length $attrs : $signature"
    rounds_freely = True
    operand = Operand()
    fft_type = Prop(words("fft_type", "FFT IFFT RFFT IRFFT"))
    fft_length = Prop(INTS)

    def _spectrum(self) -> tuple[int, ...]:
        """The sizes of the half that a real signal's transform keeps."""
        *leading, last = self.fft_length
        return (*leading, last and last // 2 + 1)

    def infer(self) -> Sequence[Type]:
        batch, element = self.operand.shape[: -len(self.fft_length)], self.operand.element
        if self.fft_type == "RFFT":
            return [types.tensor(batch + self._spectrum(), types.complex_of(element))]
        if self.fft_type == "IRFFT":
            return [types.tensor(batch + self.fft_length, types.part_of(element))]
        return [self.operand.type]

    def constrain(self) -> None:
        lengths, shape = self.fft_length, self.operand.shape
        self.need(1 <= len(lengths) <= min(3, len(shape)), "one to three lengths, within the rank")
        self.need(min(lengths) >= 0, "lengths that are not negative")
        self.need_kind("its operand", self.operand, "f" if self.fft_type == "RFFT" else "c")
        if "R" in self.fft_type:
            sizes = lengths if self.fft_type == "RFFT" else self._spectrum()
            self.need(shapes_agree(shape[-len(sizes) :], sizes), f"last sizes of {list(sizes)}")


class Rng(HloOp):
    """Each run draws from a hidden state."""

    name = "stablehlo.rng"
    syntax = "$a, $b, $shape, distribution = $rng_distribution $attrs : $signature"
    evaluable = False
    takes = "biuf"
    a = Operand()
    b = Operand()
    shape = Operand()
    rng_distribution = Prop(words("rng_distribution", "UNIFORM NORMAL"))
    effects = WRITES

    def constrain(self) -> None:
        self.need(not self.a.shape and not self.b.shape, "scalar parameters")
        self.need_same_element("its parameters and result", [self.a, self.b, self.result])
        self.need_index_vectors(self.result.rank, shape=self.shape)
        if self.rng_distribution == "NORMAL":
            self.need_kind("a normal distribution", self.a, "f")


class RngBitGenerator(HloOp):
    name = "stablehlo.rng_bit_generator"
    syntax = "$initial_state, algorithm = $rng_algorithm $attrs : $signature"
    takes = "iuf"
    initial_state = Operand()
    rng_algorithm = Prop(words("rng_algorithm", "DEFAULT THREE_FRY PHILOX"))
    result_count = 2

    def constrain(self) -> None:
        state, output = self.results
        self.need(types_agree(state.type, self.initial_state.type), "one type for both states")
        self.need_kind("its output", output, "iuf")
        self.need(types.is_static(output.type), "an output of static shape")
