"""Making and copying buffers."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.core.types import DYNAMIC, Type
from hloopt.dialects import linalg, memref
from hloopt.dialects.common import layouts
from hloopt.emit import Builder

ALIGNMENT = 64


def buffer_type(type_: Type) -> Type:
    if not types.is_tensor(type_):
        return type_
    if not types.is_ranked(type_):
        return types.unranked_memref(types.element_of(type_))
    return types.memref(types.shape_of(type_), types.element_of(type_))


def allocate(b: Builder, type_: Type, dynamic_sizes: Sequence[Value] = ()) -> Value:
    return b(memref.Alloc, dynamic_sizes, (), to=buffer_type(type_), alignment=ALIGNMENT)


def allocate_like(b: Builder, model: Value) -> Value:
    unknown = [dim for dim, size in enumerate(model.shape) if size == DYNAMIC]
    sizes = [b(memref.Dim, model, b.index(dim)) for dim in unknown]
    return allocate(b, types.memref(model.shape, model.element), sizes)


def copy(b: Builder, source: Value, target: Value) -> Value:
    """As a linalg op, so that it is vectorised like any other."""
    if 0 not in source.shape:
        b.add(linalg.Copy.of(source, target))
    return target


def duplicate(b: Builder, source: Value) -> Value:
    return copy(b, source, allocate_like(b, source))


def contiguous(b: Builder, source: Value) -> Value:
    dense = not types.is_ranked(source.type) or layouts.is_plain(source.type)
    return source if dense else duplicate(b, source)
