"""Other ways to see a buffer."""

from collections.abc import Sequence
from dataclasses import replace

from hloopt.core import affine, types
from hloopt.core.codecs import (
    INT32,
    MAP,
)
from hloopt.core.fields import Operand, Operands, Prop
from hloopt.core.interning import spell
from hloopt.core.nodes import READS, Op, Value
from hloopt.core.parser import Parser
from hloopt.core.types import DYNAMIC, Shape, Type
from hloopt.dialects.common import layouts
from hloopt.dialects.common.shaped import (
    Collapse,
    Dimension,
    Expand,
    Groups,
    Ranking,
    Reshaping,
    Size,
    Slice,
    Windowed,
    check_mixed,
    dropped_ones,
    merge_sizes,
    static_sizes_of,
)
from hloopt.dialects.common.upstream import (
    check_alignment,
    check_container,
    check_dynamic_sizes,
    check_indices,
    check_inferred,
    check_same_element,
    check_types,
    is_permutation,
)
from hloopt.dialects.memref.buffers import check_alike


def _check_strided(op: Op, *values: Value) -> None:
    for value in values:
        check_container(op, value, "memref")
        if not layouts.is_strided(value.type):
            raise op.error(f"needs a strided layout, not that of {spell(value.type)}")
    if len({id(layouts.space_of(value.type)) for value in values}) > 1:
        raise op.error("cannot change the memory space")


class _Viewing(Op):
    source = Operand()


class Cast(_Viewing):
    name = "memref.cast"
    syntax = "$source $attrs : $type(source) to $type(result)"
    is_view = True

    def check(self) -> None:
        if check_alike(self, self.source, self.result):
            _check_strided(self, self.source, self.result)
            if not layouts.can_coincide(self.source.type, self.result.type):
                raise self.error("has a result whose layout contradicts its source's")


class Subview(Slice, _Viewing):
    name = "memref.subview"
    syntax = "$source$offsets $sizes $strides $attrs : $type(source) to $type(result)"
    is_view = True
    container = "memref"

    @staticmethod
    def of(
        source: Value,
        offsets: Sequence[Size],
        sizes: Sequence[Size],
        strides: Sequence[Size] | None = None,
        *,
        drop: Sequence[int] = (),
    ) -> "Subview":
        """A view without the dimensions in `drop`, whose sizes must be 1."""
        strides = [1] * len(sizes) if strides is None else strides
        at, shape, steps = map(static_sizes_of, (offsets, sizes, strides))
        type_ = layouts.window(source.type, at, shape, steps, drop)
        return Subview.windowed([source], offsets, sizes, strides, [type_])

    def match_dims(self) -> tuple[int, ...] | None:
        _check_strided(self, self.source, self.result)
        sizes = self.static_sizes
        full = layouts.window(self.source.type, self.static_offsets, sizes, self.static_strides)
        wanted, start = types.strides_and_offset(full)
        strides, offset = types.strides_and_offset(self.result.type)
        dropped = dropped_ones(sizes, self.result.shape, lambda i, j: wanted[i] == strides[j])
        return dropped if start == offset else None


class ReinterpretCast(Windowed, _Viewing):
    name = "memref.reinterpret_cast"
    is_view = True
    syntax = (
        "$source to offset: $offsets, sizes: $sizes, strides: $strides"
        " $attrs : $type(source) to $type(result)"
    )

    @staticmethod
    def of(
        source: Value,
        offset: Size | Sequence[Size],
        sizes: Sequence[Size],
        strides: Sequence[Size],
    ) -> "ReinterpretCast":
        """Another view of the source's allocation. The offset counts from its start."""
        offsets = [offset] if isinstance(offset, int | Value) else offset
        (start,), shape, steps = map(static_sizes_of, (offsets, sizes, strides))
        dense = start == 0 and DYNAMIC not in steps and steps == types.row_major_strides(shape)
        type_ = layouts.like(source.type, shape, None if dense else (steps, start))
        return ReinterpretCast.windowed([source], offsets, sizes, strides, [type_])

    def check(self) -> None:
        check_container(self, self.source, "memref", ranked=False)
        _check_strided(self, self.result)
        check_same_element(self, self.source, self.result)
        rank = self.result.rank
        check_mixed(self, mixed_offsets=1, mixed_sizes=rank, mixed_strides=rank)
        strides, offset = types.strides_and_offset(self.result.type)
        claimed = (offset, *self.result.shape, *strides)
        given = (*self.static_offsets, *self.static_sizes, *self.static_strides)
        if any(DYNAMIC != claim != number for claim, number in zip(claimed, given)):
            raise self.error(f"has operands that do not describe {spell(self.result.type)}")


class View(_Viewing):
    name = "memref.view"
    syntax = "$source[$byte_shift][$sizes] $attrs : $type(source) to $type(result)"
    is_view = True
    byte_shift = Operand()
    sizes = Operands()

    @property
    def mixed_sizes(self) -> tuple[Size, ...]:
        return merge_sizes(self.result.shape, self.sizes)

    def check(self) -> None:
        _check_strided(self, self.source, self.result)
        if (self.source.rank, self.source.element) != (1, types.i8):
            raise self.error(f"needs a flat buffer of i8, not {spell(self.source.type)}")
        if not (layouts.is_plain(self.source.type) and layouts.is_plain(self.result.type)):
            raise self.error("needs a source and a result with no layout")
        check_indices(self, [self.byte_shift], 1, "offset")
        check_dynamic_sizes(self, self.sizes)


class ExpandShape(Expand):
    name = "memref.expand_shape"
    container = "memref"

    @staticmethod
    def of(src: Value, groups: Groups, sizes: Sequence[Size]) -> "ExpandShape":
        type_ = layouts.expanded(src.type, groups, static_sizes_of(sizes))
        return ExpandShape.expanding(src, groups, sizes, type_)

    def check(self) -> None:
        super().check()
        _check_strided(self, self.src)
        reshape = self.src.type, self.reassociation, self.result.shape
        spelt_out = layouts.expanded_strides(*reshape)
        if layouts.is_plain(self.src.type) or self.result.type is not spelt_out:
            check_types(self, self.results, [layouts.expanded(*reshape)], "a result")


class CollapseShape(Collapse):
    name = "memref.collapse_shape"
    container = "memref"

    @staticmethod
    def of(src: Value, groups: Groups) -> "CollapseShape":
        return CollapseShape.build(src, reassociation=groups)

    def infer(self) -> Sequence[Type]:
        return [layouts.collapsed(self.src.type, self.reassociation)]

    def check(self) -> None:
        super().check()
        _check_strided(self, self.src)
        if not layouts.may_collapse(self.src.type, self.reassociation):
            raise self.error("collapses dimensions that are not contiguous")
        check_inferred(self)


def _read_permutation(parser: Parser) -> affine.Map:
    """`(i, j) -> (j, i)`."""
    at, names = parser.position, parser.listed("()", parser.word)
    parser.expect("->")
    order = parser.listed("()", parser.word)
    if sorted(order) != sorted(names):
        raise parser.error("expected a permutation", at)
    return affine.Map.picking(len(names), map(names.index, order))


class Transpose(Op):
    name = "memref.transpose"
    syntax = "$input $permutation $attrs : $type(input) to $type(result)"
    is_view = True
    input = Operand()
    permutation = Prop(replace(MAP, read=_read_permutation, write=str))

    @staticmethod
    def of(source: Value, order: Sequence[int]) -> "Transpose":
        return Transpose.build(source, permutation=affine.Map.picking(len(order), order))

    @property
    def order(self) -> Shape:
        return tuple(-1 if expr.dim is None else expr.dim for expr in self.permutation.results)

    def infer(self) -> Sequence[Type]:
        return [layouts.permuted(self.input.type, self.order)]

    def check(self) -> None:
        _check_strided(self, self.input, self.result)
        check_same_element(self, self.input, self.result)
        if not is_permutation(self.order, self.input.rank):
            raise self.error("needs a permutation of its input's dimensions")
        (wanted,) = self.infer()
        placements = map(types.strides_and_offset, (wanted, self.result.type))
        if types.shape_of(wanted) != self.result.shape or len(set(placements)) > 1:
            check_inferred(self)


class ExtractStridedMetadata(_Viewing):
    """Its results are the allocation, the offset, the sizes and the strides."""

    name = "memref.extract_strided_metadata"
    syntax = "$source : $type(source) -> $types(results) $attrs"
    result_count = None

    def infer(self) -> Sequence[Type]:
        base = layouts.like(self.source.type, (), None)
        return [base, *[types.index] * (1 + 2 * self.source.rank)]

    def check(self) -> None:
        _check_strided(self, self.source)
        check_inferred(self)


class ExtractAlignedPointerAsIndex(_Viewing):
    name = "memref.extract_aligned_pointer_as_index"
    syntax = "$source : $type(source) -> $type(result) $attrs"

    def infer(self) -> Sequence[Type]:
        return [types.index]

    def check(self) -> None:
        check_container(self, self.source, "memref", ranked=False)
        check_inferred(self)


class AssumeAlignment(Op):
    name = "memref.assume_alignment"
    syntax = "$memref, $alignment $attrs : $type(memref)"
    memref = Operand()
    alignment = Prop(INT32)
    may_trap = True

    def infer(self) -> Sequence[Type]:
        return [self.memref.type]

    def check(self) -> None:
        check_container(self, self.memref, "memref")
        check_alignment(self, self.alignment)
        check_inferred(self)


class Dim(Dimension):
    name = "memref.dim"
    container = "memref"


class MemorySpaceCast(_Viewing):
    name = "memref.memory_space_cast"
    syntax = "$source $attrs : $type(source) to $type(result)"

    def check(self) -> None:
        check_alike(self, self.source, self.result)


class Reshape(Reshaping):
    name = "memref.reshape"
    container = "memref"
    effects = READS


class Rank(Ranking):
    name = "memref.rank"
    container = "memref"
