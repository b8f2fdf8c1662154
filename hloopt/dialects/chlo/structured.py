"""CHLO's constants, and its ops that work along a dimension."""

from collections.abc import Sequence
from typing import NamedTuple

from hloopt.core import attributes, types
from hloopt.core.codecs import ANY, BOOL, INT, INTS32, list_of
from hloopt.core.fields import Body, Operand, Operands, Prop, optional, segment_sizes
from hloopt.core.nodes import Value, types_of
from hloopt.core.types import DYNAMIC, Type, shapes_agree, without
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.chlo.elementwise import ChloOp
from hloopt.dialects.stablehlo.records import Dims, record, words
from hloopt.syntax.formats import read_signature, write_signature
from hloopt.syntax.reader import Draft, Reader


class Constant(hlo.Constant):
    name = "chlo.constant"


class ConstantLike(ChloOp):
    """One number in the shape of the operand."""

    name = "chlo.constant_like"
    per_axis = True
    operand = Operand()
    value = Prop(ANY)

    def infer(self) -> Sequence[Type] | None:
        element = attributes.type_of(self.value)
        return None if element is None else [types.with_element(self.operand.type, element)]


class TopK(ChloOp):
    name = "chlo.top_k"
    per_axis = True
    syntax = (
        "($operand, k = $k(?, is_stable = $is_stable?)) $attrs"
        " : $type(operand) -> ($types(results))"
    )
    operand = Operand()
    k = Prop(INT)
    is_stable = optional(BOOL)
    """Ours always is."""
    result_count = 2

    def infer(self) -> Sequence[Type]:
        shape = (*self.operand.shape[:-1], self.k)
        return [types.tensor(shape, self.operand.element), types.tensor(shape, types.i32)]

    def constrain(self) -> None:
        self.need(self.operand.shape, "an operand that is not a scalar")
        size = self.operand.shape[-1]
        self.need(self.k >= 0 and (size == DYNAMIC or self.k <= size), "a k within the last size")


class RaggedDotDimensions(NamedTuple):
    lhs_batching_dimensions: Dims = ()
    rhs_batching_dimensions: Dims = ()
    lhs_contracting_dimensions: Dims = ()
    rhs_contracting_dimensions: Dims = ()
    lhs_ragged_dimensions: Dims = ()
    rhs_group_dimensions: Dims = ()


class RaggedDot(ChloOp):
    name = "chlo.ragged_dot"
    lhs = Operand()
    rhs = Operand()
    groups = Operand()
    ragged_dot_dimension_numbers = Prop(record("#chlo.ragged_dot", RaggedDotDimensions))
    precision_config = optional(list_of(words("precision", "DEFAULT HIGH HIGHEST", "chlo")))

    def constrain(self) -> None:
        numbers = self.ragged_dot_dimension_numbers
        self.need_kind("group_sizes", self.groups, "iu")
        self.need_lengths(1, lhs_ragged_dimensions=numbers.lhs_ragged_dimensions)
        self.need_dimensions("lhs_ragged_dimensions", numbers[4], self.lhs.rank)
        self.need_dimensions("the dimensions of lhs", numbers[0] + numbers[2], self.lhs.rank)
        paired = numbers.lhs_ragged_dimensions[0] in numbers[0] + numbers[2]
        self.need_lengths(0 if paired else 1, rhs_group_dimensions=numbers.rhs_group_dimensions)
        used = numbers[1] + numbers[3] + numbers[5]
        self.need_dimensions("the dimensions of rhs", used, self.rhs.rank)
        for left, right in (numbers[:2], numbers[2:4]):
            sizes = [self.lhs.shape[d] for d in left], [self.rhs.shape[d] for d in right]
            self.need(shapes_agree(*sizes), "equal sizes in the dimensions that it pairs")


class Scan(ChloOp):
    """The body maps a slice of each input and the carries to output slices and new carries."""

    name = "chlo.scan"
    syntax = "($inputs) inits ($inits) dimension=$dimension $attributes $body : $carrying"
    shown = ("resultSegmentSizes",)
    inputs = Operands()
    inits = Operands()
    dimension = Prop(INT)
    scan_dim_size = optional(INT)
    is_reverse = Prop(BOOL, False)
    is_associative = optional(BOOL)
    operand_segment_sizes = segment_sizes()
    result_segment_sizes = Prop(INTS32, key="resultSegmentSizes")
    body = Body()
    result_count = None
    ends_with = (hlo.Return,)

    @staticmethod
    def read_carrying(reader: Reader, draft: Draft) -> None:
        read_signature(reader, draft)
        carries = len(draft.operands["inits"])
        draft.set(result_segment_sizes=(len(draft.types or ()) - carries, carries))

    write_carrying = write_signature

    def constrain(self) -> None:
        for value in self.inputs:
            self.need_dimensions("dimension", [self.dimension], value.rank)
        outputs = len(self.results) - len(self.inits)
        fits = outputs >= 0 and self.result_segment_sizes == (outputs, len(self.inits))
        self.need(fits, "a result for each carry")
        steps = {value.shape[self.dimension] for value in (*self.inputs, *self.results[:outputs])}
        self.need(len(steps - {DYNAMIC}) <= 1, "one size in the dimension that it scans")

        def sliced(values: Sequence[Value]) -> list[Type]:
            return [types.tensor(without(v.shape, [self.dimension]), v.element) for v in values]

        carried = types_of(self.inits)
        takes, gives = sliced(self.inputs), sliced(self.results[:outputs])
        self.need_signature("body", self.body, takes + carried, gives + carried)
