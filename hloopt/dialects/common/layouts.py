"""Where a memref's elements lie, and what slicing, reshaping and transposing do to that."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import chain, pairwise
from typing import Any, Generic, NamedTuple, TypeVar, cast

from xdsl.dialects.builtin import AffineMapAttr, MemRefType
from xdsl.ir import Attribute

from hloopt.core import types
from hloopt.core.affine import map_of
from hloopt.core.affine_layouts import strides_of_map
from hloopt.core.types import DYNAMIC, Shape, Type, shapes_agree
from hloopt.dialects.common.shaped import (
    Collapse,
    Expand,
    Groups,
    Size,
    Slice,
    collapsed_shape,
    product,
    total,
)

N = TypeVar("N")


class Placement(NamedTuple, Generic[N]):
    """An element lies at `offset + sum(index * stride)`."""

    offset: N
    sizes: Sequence[N]
    strides: Sequence[N]


class ViewArithmetic(NamedTuple, Generic[N]):
    """A kind of number: the static ones of a type, index values, or LLVM's."""

    number: Callable[[Any], N]
    """From a `Size`."""
    times: Callable[[N, N], N]
    total: Callable[[Iterable[N]], N]

    def viewed(self, op: Slice | Expand | Collapse, source: Placement[N]) -> Placement[N]:
        if isinstance(op, Slice):
            lists = op.mixed_offsets, op.mixed_sizes, op.mixed_strides
            return self.window(source, *lists, op.dropped_dims)
        if isinstance(op, Expand):
            return self.expanded(source, op.reassociation, op.mixed_output_shape)
        return self.collapsed(source, op.reassociation, op.src.shape)

    def window(
        self,
        source: Placement[N],
        offsets: Sequence[Size],
        sizes: Sequence[Size],
        steps: Sequence[Size],
        drop: Sequence[int],
    ) -> Placement[N]:
        moves = map(self.times, map(self.number, offsets), source.strides)
        kept = [dim for dim in range(len(sizes)) if dim not in drop]
        return Placement(
            self.total(chain([source.offset], moves)),
            [self.number(sizes[dim]) for dim in kept],
            [self.times(source.strides[dim], self.number(steps[dim])) for dim in kept],
        )

    def expanded(self, source: Placement[N], groups: Groups, shape: Sequence[Size]) -> Placement[N]:
        sizes = [*map(self.number, shape)]
        strides = [self.number(1)] * len(sizes)
        for stride, group in zip(source.strides, groups):
            for dim in group:
                strides[dim] = reduce(self.times, sizes[dim + 1 : group[-1] + 1], stride)
        return Placement(source.offset, sizes, strides)

    def collapsed(self, source: Placement[N], groups: Groups, shape: Shape) -> Placement[N]:
        """A group takes the stride of its last dimension whose static size is not 1."""
        sizes = [reduce(self.times, [source.sizes[dim] for dim in group]) for group in groups]
        inner = [max((dim for dim in g if shape[dim] != 1), default=g[0]) for g in groups]
        return Placement(source.offset, sizes, [source.strides[dim] for dim in inner])

    def as_typed(self, found: Placement[N], type_: Type) -> Placement[N]:
        """With each number that the type gives in place of what was worked out."""

        def prefer(static: int, other: N) -> N:
            return other if static == DYNAMIC else self.number(static)

        offset, sizes, strides = placement_of(type_)
        return Placement(
            prefer(offset, found.offset),
            [*map(prefer, sizes, found.sizes)],
            [*map(prefer, strides, found.strides)],
        )


def placement_of(type_: Type) -> Placement[int]:
    strides, offset = types.strides_and_offset(type_)
    return Placement(offset, types.shape_of(type_), strides)


STATIC: ViewArithmetic[int] = ViewArithmetic(
    number=lambda size: size if isinstance(size, int) else DYNAMIC,
    times=lambda a, b: 0 if 0 in (a, b) else product((a, b)),
    total=lambda terms: total([*terms]),
)


# Types


def space_of(type_: Type) -> Attribute | None:
    return types.present(cast(MemRefType, type_).memory_space)


def is_plain(type_: Type) -> bool:
    """Whether it has no layout, and so is dense and row-major."""
    return types.present(cast(MemRefType, type_).layout) is None


def is_strided(type_: Type) -> bool:
    """Whether it has no layout, a strided one, or an affine map that says the same."""
    layout = cast(MemRefType, type_).layout
    if not isinstance(layout, AffineMapAttr):
        return True
    placement = strides_of_map(map_of(layout))
    return placement is not None and len(placement[0]) == len(types.shape_of(type_))


def _is_identity(type_: Type) -> bool:
    """MLIR reshapes `strided<[1]>` as it does a row with no layout."""
    return is_plain(type_) or types.strides_and_offset(type_) in (((), 0), ((1,), 0))


def like(source: Type, shape: Sequence[int], placement: tuple[Sequence[int], int] | None) -> Type:
    """A memref of the source's elements and memory space, with these strides and offset."""
    layout = None if placement is None else types.strided(*placement)
    return types.memref(shape, types.element_of(source), layout, space_of(source))


def can_coincide(one: Type, other: Type) -> bool:
    """Whether two types can describe the same elements of a buffer."""
    (strides, offset), (others, start) = map(types.strides_and_offset, (one, other))
    pairs = zip(strides, others, types.shape_of(one), types.shape_of(other))
    return shapes_agree([offset], [start]) and all(
        1 in sizes or shapes_agree([a], [b]) for a, b, *sizes in pairs
    )


def _placed(source: Type, view: Placement[int]) -> Type:
    return like(source, view.sizes, (view.strides, view.offset))


def window(
    source: Type, offsets: Shape, sizes: Shape, steps: Shape, drop: Sequence[int] = ()
) -> Type:
    return _placed(source, STATIC.window(placement_of(source), offsets, sizes, steps, drop))


def permuted(source: Type, order: Sequence[int]) -> Type:
    offset, shape, strides = placement_of(source)
    return like(source, [shape[dim] for dim in order], ([strides[dim] for dim in order], offset))


def expanded(source: Type, groups: Groups, shape: Shape) -> Type:
    if _is_identity(source):
        return like(source, shape, None)
    return expanded_strides(source, groups, shape)


def expanded_strides(source: Type, groups: Groups, shape: Shape) -> Type:
    return _placed(source, STATIC.expanded(placement_of(source), groups, shape))


def collapsed(source: Type, groups: Groups) -> Type:
    shape = types.shape_of(source)
    if is_plain(source):
        return like(source, collapsed_shape(shape, groups), None)
    offset, _, inner = placement_of(source)
    # A dynamic size may turn out to be 1, and then its stride means nothing.
    doubtful = {dim for group in groups for dim in group[1:] if shape[dim] == DYNAMIC}
    inner = [DYNAMIC if dim in doubtful else stride for dim, stride in enumerate(inner)]
    strides = STATIC.collapsed(Placement(offset, shape, inner), groups, shape).strides
    return like(source, collapsed_shape(shape, groups), (strides, offset))


def may_collapse(source: Type, groups: Groups) -> bool:
    """False if the type shows that some group is not contiguous."""
    shape, (strides, _) = types.shape_of(source), types.strides_and_offset(source)
    return all(
        shapes_agree([strides[outer]], [STATIC.times(strides[inner], shape[inner])])
        for group in groups
        for outer, inner in pairwise(dim for dim in group if shape[dim] != 1)
    )
