"""What values become. Whatever is known at compile time stays in Python and costs no op."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import NamedTuple

from xdsl.dialects.builtin import MemRefType, VectorType

from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.nodes import Value
from hloopt.core.types import DYNAMIC, Type
from hloopt.dialects import llvm
from hloopt.dialects.common import layouts
from hloopt.dialects.common.layouts import Placement
from hloopt.errors import Error


class IndexSum(NamedTuple):
    """`base + shift`. Keeping the constant apart lets neighbouring accesses share an address."""

    base: Value | None
    shift: int = 0


def known(number: int) -> IndexSum:
    return IndexSum(None, number)


class Buffer(NamedTuple):
    """A memref. It has no descriptor: only what its type leaves open exists at run time."""

    pointer: Value
    offset: IndexSum
    sizes: Sequence[IndexSum]
    strides: Sequence[IndexSum]

    @property
    def placement(self) -> Placement[IndexSum]:
        return Placement(self.offset, self.sizes, self.strides)

    def open_parts(self, type_: Type) -> list[IndexSum]:
        """Those of its offset, sizes and strides that the type does not give."""
        numbers = (self.offset, *self.sizes, *self.strides)
        return [number for number, fixed in zip(numbers, static_parts(type_)) if fixed == DYNAMIC]


Lowered = Value | IndexSum | Buffer


def static_parts(type_: Type) -> tuple[int, ...]:
    """A memref's offset, its sizes, and its strides unless they follow from those."""
    if not layouts.is_strided(type_):
        raise Error(f"{spell(type_)} cannot be compiled: its layout must be strided")
    if layouts.is_plain(type_):
        return (0, *types.shape_of(type_))
    strides, offset = types.strides_and_offset(type_)
    return (offset, *types.shape_of(type_), *strides)


def with_values(lowered: Lowered, replace: Callable[[Value], Value]) -> Lowered:
    """The same thing, made of other values."""

    def index(number: IndexSum) -> IndexSum:
        return number if number.base is None else IndexSum(replace(number.base), number.shift)

    if isinstance(lowered, Buffer):
        pointer, offset, sizes, strides = lowered
        return Buffer(replace(pointer), index(offset), [*map(index, sizes)], [*map(index, strides)])
    return index(lowered) if isinstance(lowered, IndexSum) else replace(lowered)


def _remembered(convert: Callable[[Type], Type]) -> Callable[[Type], Type]:
    """Like `functools.cache`, but by identity: xDSL's types are slow to hash."""
    results: dict[int, Type] = {}

    @wraps(convert)
    def recall(type_: Type) -> Type:
        if (found := results.get(id(type_))) is None:
            found = results[id(type_)] = convert(type_)
        return found

    return recall


@_remembered
def register_type(type_: Type) -> Type:
    """The LLVM type of a scalar, a vector or an unranked memref.

    Floats under 32 bits become their bits, because LLVM would call helpers that the JIT lacks
    merely to move them.
    """
    element = types.element_of(type_)
    if type(type_) is VectorType and len(types.shape_of(type_)) <= 1 and types.is_static(type_):
        return types.vector(types.shape_of(type_) or [1], register_type(element))
    if element is type_ and types.kind_of(type_) in ("b", "i", "u", "f", "c"):
        return type_ if type_ in (types.f32, types.f64) else types.integer(types.bit_width(type_))
    if spell(type_).startswith("!llvm."):
        return type_
    if types.is_memref(type_) and not types.is_ranked(type_):
        return llvm.struct([types.i64, llvm.ptr])
    raise Error(f"values of type {spell(type_)} cannot be compiled")


@_remembered
def memory_type(type_: Type) -> Type:
    """The LLVM type of an element, or a vector of them, in memory: each takes whole bytes."""
    if type(type_) is VectorType:
        return types.with_element(register_type(type_), memory_type(types.element_of(type_)))
    return type_ if type_ in (types.f32, types.f64) else types.integer(8 * types.byte_width(type_))


def stored_bytes(element: Type) -> int:
    """From one element of a memref to the next."""
    lanes = types.shape_of(register_type(element))[0] if types.is_vector(element) else 1
    return types.byte_width(element) << (lanes - 1).bit_length()


def flat_types(originals: Iterable[Type]) -> list[Type]:
    """How values of these types cross a call or a branch."""
    flat = []
    for type_ in originals:
        if type(type_) is MemRefType:
            flat += [llvm.ptr, *[types.i64] * static_parts(type_).count(DYNAMIC)]
        else:
            flat.append(register_type(type_))
    return flat
