"""Ops on whole rows and blocks of vectors: products, reductions and slices."""

from collections.abc import Sequence
from math import prod

from hloopt.core import attributes, types
from hloopt.core.codecs import BOOL, INT, INTS, MAPS, enumeration, list_of
from hloopt.core.fields import Operand, OptionalOperand, Prop
from hloopt.core.interning import spell
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC, Type, without
from hloopt.dialects.common.upstream import (
    check_container,
    check_inferred,
    check_same_element,
    check_types,
    read_traits,
)
from hloopt.dialects.vector.lanes import KIND, Inserting, check_kind, vector_or_scalar
from hloopt.syntax.printer import Printer
from hloopt.syntax.reader import Draft, Reader

_ITERATOR = "#vector.iterator_type<{}>"
_LIST = list_of(INT)


class Contract(Op):
    name = "vector.contract"
    syntax = "$traits $lhs, $rhs, $acc $attrs : $type(lhs), $type(rhs) into $type(acc, result)"
    lhs = Operand()
    rhs = Operand()
    acc = Operand()
    indexing_maps = Prop(MAPS)
    iterator_types = Prop(list_of(enumeration(_ITERATOR, ("parallel", "reduction"))))
    kind = Prop(KIND, "add", elide=True)
    shown = ("indexing_maps", "iterator_types", "kind")

    def infer(self) -> Sequence[Type]:
        return [self.acc.type]

    @staticmethod
    def read_traits(reader: Reader, draft: Draft) -> None:
        draft.add(read_traits(reader, _ITERATOR))

    def write_traits(self, printer: Printer) -> str:
        words = attributes.array(map(attributes.string, self.iterator_types))
        return attributes.spell_entries({**self.properties, "iterator_types": words})

    def check(self) -> None:
        check_container(self, self.lhs, "vector")
        check_container(self, self.rhs, "vector")
        check_inferred(self)
        check_kind(self, self.kind, self.acc)
        if len(self.indexing_maps) != 3:
            raise self.error("needs three indexing maps")
        sizes: dict[int | None, int] = {}
        for function, value in zip(self.indexing_maps, self.args):
            loops = [expr.dim for expr in function.results]
            counts = function.dims, function.symbols, len(loops), len(set(loops) - {None})
            if counts != (len(self.iterator_types), 0, value.rank, value.rank):
                raise self.error(f"needs a map to distinct loops for {spell(value.type)}")
            if any(sizes.setdefault(loop, n) != n for loop, n in zip(loops, value.shape)):
                raise self.error("has operands that disagree on the size of a loop")
        parallel = {loop for loop, word in enumerate(self.iterator_types) if word == "parallel"}
        if set(loops) != parallel or len(sizes) != len(self.iterator_types):
            raise self.error("needs every loop in an input, and the parallel ones in its result")


class OuterProduct(Op):
    name = "vector.outerproduct"
    syntax = "$lhs, $rhs(?, $acc?) $attrs : $type(lhs), $type(rhs)"
    lhs = Operand()
    rhs = Operand()
    acc = OptionalOperand()
    kind = Prop(KIND, "add", elide=True)

    def infer(self) -> Sequence[Type]:
        if not types.is_vector(self.lhs.type) or self.lhs.rank != 1 or self.rhs.rank > 1:
            raise self.error("needs a flat vector, and a flat vector or a scalar")
        return [types.vector(self.lhs.shape + self.rhs.shape, self.lhs.element)]

    def check(self) -> None:
        check_inferred(self)
        check_same_element(self, *self.args)
        check_kind(self, self.kind, self.lhs)
        if self.acc:
            check_types(self, [self.acc], self.infer(), "an accumulator")


class MultiReduction(Op):
    name = "vector.multi_reduction"
    syntax = "$kind, $source, $acc $attrs $reduction_dims : $type(source) to $type(acc, result)"
    source = Operand()
    acc = Operand()
    kind = Prop(KIND)
    reduction_dims = Prop(INTS)

    def infer(self) -> Sequence[Type]:
        return [self.acc.type]

    def check(self) -> None:
        check_container(self, self.source, "vector")
        check_kind(self, self.kind, self.source)
        kept = without(self.source.shape, self.reduction_dims)
        if len(kept) + len(self.reduction_dims) != self.source.rank:
            raise self.error(f"needs distinct dimensions below {self.source.rank}")
        wanted = [vector_or_scalar(kept, self.source.element)] * 2
        check_types(self, [self.acc, self.result], wanted, "an accumulator and a result")


def _check_block(
    op: Op, whole: Value, offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int]
) -> None:
    check_container(op, whole, "vector")
    spans = zip(offsets, types.least_sizes(sizes), types.least_sizes(whole.shape))
    inside = all(at >= 0 and 0 < n <= end - at for at, n, end in spans)
    if not (inside and len(offsets) == len(sizes) <= whole.rank and set(strides) <= {1}):
        raise op.error(f"needs a block within {spell(whole.type)}, with strides of 1")


class ExtractStridedSlice(Op):
    name = "vector.extract_strided_slice"
    syntax = "$source $attrs : $type(source) to $type(result)"
    source = Operand()
    offsets = Prop(_LIST)
    sizes = Prop(_LIST)
    strides = Prop(_LIST)

    def infer(self) -> Sequence[Type]:
        whole = self.source.shape  # A scalable dimension can only be taken whole.
        sizes = [end if end == DYNAMIC else size for size, end in zip(self.sizes, whole)]
        return [types.vector((*sizes, *whole[len(sizes) :]), self.source.element)]

    def check(self) -> None:
        _check_block(self, self.source, self.offsets, self.sizes, self.strides)
        check_inferred(self)


class InsertStridedSlice(Inserting):
    name = "vector.insert_strided_slice"
    syntax = "$value_to_store, $dest $attrs : $type(value_to_store) into $type(dest)"
    offsets = Prop(_LIST)
    strides = Prop(_LIST)

    def check(self) -> None:
        part = self.value_to_store
        check_container(self, part, "vector")
        check_same_element(self, *self.args)
        if len(self.strides) != part.rank:
            raise self.error(f"needs {part.rank} strides")
        sizes = (1,) * (self.dest.rank - part.rank) + part.shape
        _check_block(self, self.dest, self.offsets, sizes, self.strides)
        check_inferred(self)


class ToElements(Op):
    name = "vector.to_elements"
    syntax = "$source $attrs : $type(source)"
    source = Operand()
    result_count = None

    def infer(self) -> Sequence[Type]:
        check_container(self, self.source, "vector")
        return [self.source.element] * prod(self.source.shape)

    def check(self) -> None:
        check_inferred(self)


class Scan(Op):
    """Gives the running totals along a dimension, and the last of them. If it is not `inclusive`,
    they start from `initial_value` and leave out the last element."""

    name = "vector.scan"
    syntax = "$kind, $source, $initial_value $attrs : $type(source), $type(initial_value)"
    source = Operand()
    initial_value = Operand()
    kind = Prop(KIND)
    reduction_dim = Prop(INT)
    inclusive = Prop(BOOL)
    result_count = 2

    def infer(self) -> Sequence[Type]:
        return [self.source.type, self.initial_value.type]

    def check(self) -> None:
        source = self.source
        check_container(self, source, "vector")
        check_kind(self, self.kind, source)
        if not 0 <= self.reduction_dim < source.rank:
            raise self.error(f"needs a dimension below {source.rank}")
        row = types.vector(without(source.shape, [self.reduction_dim]), source.element)
        check_types(self, [self.initial_value], [row], "an initial value")
        check_inferred(self)


class VScale(Op):
    """What the sizes of scalable vectors are multiplied by."""

    name = "vector.vscale"
    syntax = "$attrs"

    def infer(self) -> Sequence[Type]:
        return [types.index]

    def check(self) -> None:
        check_inferred(self)


def _check_scalable_part(op: Op, whole: Value, part: Value, position: int) -> None:
    check_container(op, whole, "vector")
    check_container(op, part, "vector")
    check_same_element(op, whole, part)
    if whole.shape != (DYNAMIC,) or part.rank != 1 or position % types.least_sizes(part.shape)[0]:
        raise op.error("needs a flat part of a scalable vector, at a multiple of its length")


class ScalableExtract(Op):
    name = "vector.scalable.extract"
    syntax = "$source[$pos] $attrs : $type(result) from $type(source)"
    source = Operand()
    pos = Prop(INT)

    def check(self) -> None:
        _check_scalable_part(self, self.source, self.result, self.pos)


class ScalableInsert(Inserting):
    name = "vector.scalable.insert"
    syntax = "$value_to_store, $dest[$pos] $attrs : $type(value_to_store) into $type(dest)"
    pos = Prop(INT)

    def check(self) -> None:
        _check_scalable_part(self, self.dest, self.value_to_store, self.pos)
        check_inferred(self)
