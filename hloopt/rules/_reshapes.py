"""Two reshapes of a tensor or memref as one."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.core.types import DYNAMIC, Shape
from hloopt.dialects import memref, tensor
from hloopt.dialects.common.shaped import (
    Collapse,
    Expand,
    Groups,
    Reassociation,
    Size,
    collapsed_shape,
    static_sizes_of,
)
from hloopt.rewrite import Builder
from hloopt.rules._casts import standing_for_root, with_shape


class Extent(NamedTuple):
    """A size: a number times some unknowns."""

    factor: int
    unknowns: frozenset[int] = frozenset()


def extents(shape: Shape, first: int = 0, scale: int = 1) -> list[Extent]:
    """Each dynamic size is `scale` times an unknown of its own. They are numbered from `first`."""
    return [
        Extent(scale, frozenset([dim])) if size == DYNAMIC else Extent(size)
        for dim, size in enumerate(shape, first)
    ]


def _product(sizes: Sequence[Extent], group: Sequence[int]) -> Extent:
    unknowns = frozenset(unknown for dim in group for unknown in sizes[dim].unknowns)
    return Extent(prod(sizes[dim].factor for dim in group), unknowns)


def grouping(fine: Sequence[Extent], coarse: Sequence[Extent]) -> Groups | None:
    """The runs of `fine` whose products are `coarse`."""
    groups, start = [], 0
    for wanted in coarse:
        stops = range(start + 1, len(fine) + 1)
        stop = next((at for at in stops if _product(fine, range(start, at)) == wanted), None)
        if stop is None:
            return None
        groups.append(list(range(start, stop)))
        start = stop
    if _product(fine, range(start, len(fine))) != Extent(1):
        return None
    if groups:
        groups[-1] += range(start, len(fine))
    return groups


def _solve(sizes: list[Extent], group: Sequence[int], whole: Extent) -> bool:
    """Express the one dynamic size of a group, if there is only one, by the group's product."""
    open_ = [dim for dim in group if sizes[dim].unknowns]
    if len(open_) == 1:
        rest = _product(sizes, [dim for dim in group if dim not in open_])
        sizes[open_[0]] = Extent(whole.factor // rest.factor, whole.unknowns)
    return len(open_) == 1


def _ends(inner: Reassociation, outer: Reassociation) -> tuple[list[Extent], list[Extent]]:
    """The sizes before an expansion and a collapse, in either order, and those after."""
    if isinstance(inner, Expand):
        middle = extents(inner.result.shape)
        return (
            [_product(middle, group) for group in inner.reassociation],
            [_product(middle, group) for group in outer.reassociation],
        )
    first, last = inner.src.shape, outer.result.shape
    scale = prod(size for size in first + last if size != DYNAMIC)  # So that divisions are exact.
    before, after = extents(first, 0, scale), extents(last, len(first), scale)
    for old, new in zip(inner.reassociation, outer.reassociation):
        if not _solve(after, new, _product(before, old)):
            _solve(before, old, _product(after, new))
    return before, after


def _result_sizes(inner: Reassociation, outer: Reassociation) -> Sequence[Size] | None:
    """As numbers, and values that exist already."""
    if isinstance(outer, Expand):
        return outer.mixed_output_shape
    assert isinstance(inner, Expand)
    sizes: list[Size] = []
    for size, group in zip(outer.result.shape, outer.reassociation):
        telling = [part for dim in group if (part := inner.mixed_output_shape[dim]) != 1]
        if size == DYNAMIC and len(telling) != 1:
            return None
        sizes.append(telling[0] if size == DYNAMIC else size)
    return sizes


def regrouped(b: Builder, x: Value, groups: Groups, sizes: Sequence[Size] | None = None) -> Value:
    """Draft an expansion to `sizes`, or else a collapse."""
    if types.is_memref(x.type):
        if sizes is None:
            return b.draft(memref.CollapseShape.of(x, groups)).result
        return b.draft(memref.ExpandShape.of(x, groups, sizes)).result
    like = b.root.result.type
    if sizes is None:
        type_ = with_shape(like, collapsed_shape(x.shape, groups))
        return b.make(tensor.CollapseShape, x, types=[type_], reassociation=groups)
    type_ = with_shape(like, static_sizes_of(sizes))
    return b.draft(tensor.ExpandShape.expanding(x, groups, sizes, type_)).result


def _nest(coarse: Groups, fine: Groups) -> Groups:
    return [[dim for middle in group for dim in fine[middle]] for group in coarse]


def _as_one(b: Builder, inner: Reassociation, outer: Reassociation) -> Value | None:
    x, shape = inner.src, outer.result.shape
    if isinstance(inner, Expand) and isinstance(outer, Expand):
        groups = _nest(inner.reassociation, outer.reassociation)
        return regrouped(b, x, groups, outer.mixed_output_shape)
    if isinstance(inner, Collapse) and isinstance(outer, Collapse):
        return regrouped(b, x, _nest(outer.reassociation, inner.reassociation))
    if x.shape == shape and shape.count(DYNAMIC) <= 1:
        return x
    if 0 in (*x.shape, *inner.result.shape, *shape):
        return None
    before, after = _ends(inner, outer)
    if before == after:
        return x
    if (found := grouping(before, after)) is not None:
        return regrouped(b, x, found)
    found, sizes = grouping(after, before), _result_sizes(inner, outer)
    return None if found is None or sizes is None else regrouped(b, x, found, sizes)


def composed(b: Builder, inner: Reassociation, outer: Reassociation) -> list[Value] | None:
    """Draft at most one reshape, and perhaps a cast, for the two."""
    value = _as_one(b, inner, outer)
    return None if value is None else standing_for_root(b, value)
