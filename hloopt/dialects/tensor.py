"""Making, slicing and reshaping tensors."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Self

from hloopt.core import types
from hloopt.core.codecs import FLAG, INT, INTS
from hloopt.core.fields import Body, Operand, Operands, Prop, segment_sizes
from hloopt.core.interning import spell
from hloopt.core.nodes import WRITES, Block, Op, Region, Value, spell_types
from hloopt.core.types import DYNAMIC, Shape, Type, shapes_agree, without
from hloopt.dialects.common.elementwise import category_of
from hloopt.dialects.common.shaped import (
    Collapse,
    Dimension,
    Expand,
    Groups,
    Mixed,
    Ranking,
    Reshaping,
    Size,
    Slice,
    check_mixed,
    collapsed_shape,
    dynamic_sizes_of,
    merge_sizes,
    static_sizes_of,
    total,
)
from hloopt.dialects.common.structured import Ending
from hloopt.dialects.common.upstream import (
    check_container,
    check_dynamic_sizes,
    check_indices,
    check_inferred,
    check_parent,
    check_same_element,
    check_types,
    only_block,
)


class _Sized(Op):
    """It makes a tensor, and has an operand for each dynamic size."""

    dynamic_sizes = Operands()

    @property
    def mixed_sizes(self) -> tuple[Size, ...]:
        return merge_sizes(self.result.shape, self.dynamic_sizes)

    def check(self) -> None:
        check_container(self, self.result, "tensor")
        check_dynamic_sizes(self, self.dynamic_sizes)


class Empty(_Sized):
    name = "tensor.empty"
    syntax = "($dynamic_sizes) $attrs : $type(result)"

    @staticmethod
    def of(sizes: Sequence[Size], element: Type) -> "Empty":
        type_ = types.tensor(static_sizes_of(sizes), element)
        return Empty.build(dynamic_sizes_of(sizes), types=[type_])


class _Repeating(Op):
    input = Operand()


class Splat(_Sized, _Repeating):
    name = "tensor.splat"
    syntax = "$input(?[$dynamic_sizes]?) $attrs : $type(result)"

    def check(self) -> None:
        super().check()
        check_types(self, [self.input], [self.result.element], "a value")


class Yield(Ending):
    name = "tensor.yield"
    syntax = "$value $attrs : $type(value)"
    value = Operand()
    parents = ("tensor.generate", "tensor.pad")


def _check_element_region(op: Op) -> None:
    last = only_block(op, op.regions[0], [types.index] * op.result.rank).last
    check_types(last, last.args, [op.result.element], "a value")


class Generate(_Sized):
    name = "tensor.generate"
    syntax = "$dynamic_sizes $body $attrs : $type(result)"
    body = Body()
    ends_with = (Yield,)

    def check(self) -> None:
        super().check()
        _check_element_region(self)


class FromElements(Op):
    name = "tensor.from_elements"
    syntax = "$elements $attrs : $type(result)"
    elements = Operands()

    def check(self) -> None:
        check_container(self, self.result, "tensor")
        if DYNAMIC in self.result.shape or len(self.args) != prod(self.result.shape):
            raise self.error(f"has {len(self.args)} elements for {spell(self.result.type)}")
        check_types(self, self.args, [self.result.element] * len(self.args), "elements")


class Extract(Op):
    name = "tensor.extract"
    work = "load"
    syntax = "$tensor[$indices] $attrs : $type(tensor)"
    tensor = Operand()
    indices = Operands()
    may_trap = True

    def infer(self) -> Sequence[Type]:
        return [self.tensor.element]

    def check(self) -> None:
        check_container(self, self.tensor, "tensor")
        check_indices(self, self.indices, self.tensor.rank)
        check_inferred(self)


class Insert(Op):
    name = "tensor.insert"
    syntax = "$scalar into $dest[$indices] $attrs : $type(dest)"
    scalar = Operand()
    dest = Operand()
    indices = Operands()
    may_trap = True

    def destination(self, result: Value) -> Value:
        return self.dest

    def infer(self) -> Sequence[Type]:
        return [self.dest.type]

    def check(self) -> None:
        check_container(self, self.dest, "tensor")
        check_indices(self, self.indices, self.dest.rank)
        check_types(self, [self.scalar], [self.dest.element], "a value")
        check_inferred(self)


class _FromSource(Op):
    source = Operand()


class _IntoDest(_FromSource):
    dest = Operand()


class _TensorSlice(Slice):
    @property
    def may_trap(self) -> bool:  # type: ignore[override]
        """Only a static window is known to be in bounds."""
        known = self.whole.shape, self.static_offsets, self.static_sizes, self.static_strides
        return any(DYNAMIC in numbers for numbers in known)


class ExtractSlice(_TensorSlice, _FromSource):
    name = "tensor.extract_slice"
    syntax = "$source$offsets $sizes $strides $attrs : $type(source) to $type(result)"
    is_view = True

    @staticmethod
    def of(
        source: Value,
        offsets: Sequence[Size],
        sizes: Sequence[Size],
        strides: Sequence[Size] | None = None,
        *,
        drop: Sequence[int] = (),
    ) -> "ExtractSlice":
        """A slice without the dimensions in `drop`, whose sizes must be 1."""
        type_ = types.tensor(without(static_sizes_of(sizes), drop), source.element)
        return ExtractSlice.windowed([source], offsets, sizes, strides, [type_])


class SliceInsertion(_TensorSlice, _IntoDest):
    syntax = "$source into $dest$offsets $sizes $strides $attrs : $type(source) into $type(dest)"

    @classmethod
    def of(
        cls,
        source: Value,
        dest: Value,
        offsets: Sequence[Size],
        sizes: Sequence[Size],
        strides: Sequence[Size] | None = None,
    ) -> Self:
        result_types = [dest.type] * (cls.result_count or 0)
        return cls.windowed([source, dest], offsets, sizes, strides, result_types)

    @property
    def whole(self) -> Value:
        return self.dest

    @property
    def part(self) -> Value:
        return self.source

    def infer(self) -> Sequence[Type]:
        return [self.dest.type] * (self.result_count or 0)

    def check(self) -> None:
        super().check()
        check_inferred(self)


class InsertSlice(SliceInsertion):
    name = "tensor.insert_slice"

    def destination(self, result: Value) -> Value:
        return self.dest


class ParallelInsertSlice(SliceInsertion):
    """It must stay, though it has no result; its effect ends at the scf.forall around it."""

    name = "tensor.parallel_insert_slice"
    result_count = 0
    effects = WRITES

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        check_parent(self, "scf.forall.in_parallel")


class ExpandShape(Expand):
    name = "tensor.expand_shape"

    @staticmethod
    def of(src: Value, groups: Groups, sizes: Sequence[Size]) -> "ExpandShape":
        type_ = types.tensor(static_sizes_of(sizes), src.element)
        return ExpandShape.expanding(src, groups, sizes, type_)


class CollapseShape(Collapse):
    name = "tensor.collapse_shape"

    @staticmethod
    def of(src: Value, groups: Groups) -> "CollapseShape":
        return CollapseShape.build(src, reassociation=groups)

    def infer(self) -> Sequence[Type]:
        return [types.tensor(collapsed_shape(self.src.shape, self.reassociation), self.src.element)]


class Reshape(Reshaping):
    name = "tensor.reshape"


class Rank(Ranking):
    name = "tensor.rank"


class Dim(Dimension):
    name = "tensor.dim"


def _check_shapes_can_be_equal(op: Op, *both: Value) -> None:
    for value in both:
        check_container(op, value, "tensor", ranked=False)
    ranked = all(types.is_ranked(value.type) for value in both)
    if ranked and not shapes_agree(*[value.shape for value in both]):
        raise op.error(f"needs shapes that can be equal, not {spell_types(both)}")


class Cast(_FromSource):
    name = "tensor.cast"
    syntax = "$source $attrs : $type(source) to $type(result)"
    is_view = True

    def check(self) -> None:
        _check_shapes_can_be_equal(self, self.source, self.result)
        check_same_element(self, self.source, self.result)


class Bitcast(_FromSource):
    name = "tensor.bitcast"
    syntax = "$source $attrs : $type(source) to $type(result)"

    def check(self) -> None:
        both = self.source, self.result
        _check_shapes_can_be_equal(self, *both)
        if any(
            types.kind_of(v.type) not in tuple("biuf") or v.element is types.index for v in both
        ):
            raise self.error(f"needs integers or floats, not {spell_types(both)}")
        if types.bit_width(self.source.type) != types.bit_width(self.result.type):
            raise self.error(f"needs elements of one width, not {spell_types(both)}")


class _Indexed(Op):
    """The last dimension of its `indices` holds coordinates along some dimensions of a tensor."""

    unique = Prop(FLAG, False, elide=True)
    may_trap = True

    def check_indexing(self, whole: Value, indices: Value, dims: Shape, parts: Value) -> None:
        for value in (whole, indices, parts):
            check_container(self, value, "tensor")
        check_same_element(self, whole, parts)
        if not dims or list(dims) != sorted(set(dims) & set(range(whole.rank))):
            raise self.error(f"needs increasing dimensions of {spell(whole.type)}")
        if category_of(indices.type) not in ("integer", "index") or indices.shape[-1:] != (
            len(dims),
        ):
            raise self.error(f"needs integer indices whose last dimension is {len(dims)}")
        window = [1 if dim in dims else size for dim, size in enumerate(whole.shape)]
        full = (*indices.shape[:-1], *window)
        if parts.shape not in (full, (*indices.shape[:-1], *without(window, dims))):
            wanted = spell(types.tensor(full, whole.element))
            raise self.error(f"needs {wanted}, with or without the indexed dimensions")


class Gather(_Indexed, _FromSource):
    name = "tensor.gather"
    syntax = "$source[$indices] gather_dims($gather_dims)(? unique$unique?) $attrs : $signature"
    indices = Operand()
    gather_dims = Prop(INTS)

    def check(self) -> None:
        self.check_indexing(self.source, self.indices, self.gather_dims, self.result)


class Scatter(_Indexed, _IntoDest):
    name = "tensor.scatter"
    syntax = (
        "$source into $dest[$indices] scatter_dims($scatter_dims)(? unique$unique?)"
        " $attrs : $signature"
    )
    indices = Operand()
    scatter_dims = Prop(INTS)

    def destination(self, result: Value) -> Value:
        return self.dest

    def infer(self) -> Sequence[Type]:
        return [self.dest.type]

    def check(self) -> None:
        self.check_indexing(self.dest, self.indices, self.scatter_dims, self.source)
        check_inferred(self)
        if not self.unique:
            raise self.error("needs 'unique' indices")


class Pad(_FromSource):
    name = "tensor.pad"
    syntax = (
        "$source(? nofold$nofold?) low$low high$high $body $attrs : $type(source) to $type(result)"
    )
    low = Operands()
    high = Operands()
    static_low = Prop(INTS)
    static_high = Prop(INTS)
    nofold = Prop(FLAG, False, elide=True)
    segments = segment_sizes()
    shown = ("static_low", "static_high")
    mixed_low = Mixed("low", "static_low")
    mixed_high = Mixed("high", "static_high")
    read_low, write_low = mixed_low.read, mixed_low.write
    read_high, write_high = mixed_high.read, mixed_high.write
    body = Body()
    ends_with = (Yield,)

    @staticmethod
    def of(source: Value, low: Sequence[Size], high: Sequence[Size], fill: Value) -> "Pad":
        body = Block([types.index] * source.rank)
        body.append(Yield.build(fill))
        return Pad.build(
            source,
            *map(dynamic_sizes_of, (low, high)),
            regions=[Region(body)],
            static_low=static_sizes_of(low),
            static_high=static_sizes_of(high),
        )

    def with_edges(self, source: Value, low: Sequence[Size], high: Sequence[Size]) -> "Pad":
        """One of the same type on other operands, without a body."""
        return Pad.build(
            source,
            *map(dynamic_sizes_of, (low, high)),
            types=[self.result.type],
            static_low=static_sizes_of(low),
            static_high=static_sizes_of(high),
            nofold=self.nofold,
        )

    @property
    def padded_shape(self) -> Shape:
        return tuple(map(total, zip(self.static_low, self.source.shape, self.static_high)))

    def infer(self) -> Sequence[Type]:
        return [types.tensor(self.padded_shape, self.source.element)]

    def check(self) -> None:
        check_container(self, self.source, "tensor")
        check_container(self, self.result, "tensor")
        check_same_element(self, self.source, self.result)
        check_mixed(self, mixed_low=self.source.rank, mixed_high=self.source.rank)
        if not shapes_agree(self.padded_shape, self.result.shape):
            check_inferred(self)
        _check_element_region(self)


class Concat(Op):
    name = "tensor.concat"
    syntax = "dim($dim) $inputs $attrs : $signature"
    inputs = Operands()
    dim = Prop(INT)

    def infer(self) -> Sequence[Type]:
        columns = list(zip(*[value.shape for value in self.args]))
        shape = [total(sizes) if i == self.dim else max(sizes) for i, sizes in enumerate(columns)]
        return [types.tensor(shape, self.args[0].element)]

    def check(self) -> None:
        for value in (*self.args, self.result):
            check_container(self, value, "tensor")
        check_same_element(self, self.result, *self.args)
        if not self.args or not 0 <= self.dim < self.result.rank:
            raise self.error("needs at least one input, and a dimension within its rank")
        shape = types.shape_of(self.infer()[0])
        others = without(shape, [self.dim])
        if not all(shapes_agree(without(value.shape, [self.dim]), others) for value in self.args):
            raise self.error(f"needs inputs that differ only in dimension {self.dim}")
        if not shapes_agree(shape, self.result.shape):
            check_inferred(self)
