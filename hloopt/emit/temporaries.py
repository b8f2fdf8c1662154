"""Temporaries with the sizes of a tensor or memref, and another type of element."""

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.core.types import Type
from hloopt.dialects import memref
from hloopt.dialects.common.shaped import dynamic_sizes_of
from hloopt.emit.builder import Builder
from hloopt.emit.shapes import blank, computed, dim_sizes


def temporary_like(b: Builder, value: Value, element: Type) -> Value:
    sizes = dim_sizes(b, value)
    if types.is_tensor(value.type):
        return blank(b, sizes, element)
    return b(memref.Alloc, dynamic_sizes_of(sizes), (), to=types.memref(value.shape, element))


def release(b: Builder, buffer: Value) -> None:
    b.add(memref.Dealloc.build(buffer))


def converted_into(b: Builder, source: Value, destination: Value) -> Value:
    """`destination` with the elements of `source`, widened or rounded."""
    loops = range(source.rank)
    return computed(
        b, source.rank, [(source, loops)], (destination, loops), lambda new, old: new.to(old.type)
    )
