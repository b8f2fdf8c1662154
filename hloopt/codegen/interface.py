"""How Python calls a lowered function: its slots, and a wrapper of one fixed type."""

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerAttr

from hloopt.analysis.signature import RESULT, convention_of, signature_of
from hloopt.analysis.strides import contiguous_rank
from hloopt.codegen.image import Image, Slot
from hloopt.conversion.to_llvm.code import Code
from hloopt.conversion.to_llvm.values import register_type, static_parts
from hloopt.core import attributes, types
from hloopt.core.attribute_names import DEVICE_ONLY, WORKSPACE
from hloopt.core.interning import spell
from hloopt.core.types import DYNAMIC, Type
from hloopt.dialects import llvm
from hloopt.errors import Error


def describe(function: llvm.Func) -> Image:
    """An image with no code yet, after checking that the function fits its signature."""
    signature, marks = signature_of(function), function.argument_attributes()
    results = signature.outputs.data
    filled = _filled(results, sum(RESULT in entries for entries in marks))
    try:
        inputs = [
            _slot(type_)._replace(mutable=types.is_memref(type_)) for type_ in signature.inputs
        ]
        outputs = [_slot(t, buffer=f)._replace(returned=not f) for t, f in zip(results, filled)]
    except Error as error:
        raise function.error(f"cannot be called: {error.message}") from None
    size = marks[-1].get(WORKSPACE) if marks else None
    workspace = attributes.number_of(size) if isinstance(size, IntegerAttr) else None

    taken: list[Type] = []
    given: list[Type] = []
    slots = [*inputs, *outputs]
    for at, (slot, type_) in enumerate(zip(slots, [*signature.inputs, *results])):
        mark = {} if slot.returned or len(taken) >= len(marks) else marks[len(taken)]
        if isinstance(only := mark.get(DEVICE_ONLY), IntegerAttr):
            slots[at] = slot._replace(device_only=bool(attributes.number_of(only)))
        parts = [register_type(type_)] if slot.placement is None else [llvm.ptr]
        parts += [types.i64] * (slot.placement or ()).count(None)
        (given if slot.returned else taken).extend(parts)
    taken += [llvm.ptr] * (workspace is not None)
    if function.function_type is not llvm.function(
        taken, [llvm.struct(given)] if given[1:] else given
    ):
        raise function.error(f"has parameters that do not fit its signature, {spell(signature)}")
    if any(None in slot.shape and not slot.returned for slot in outputs):
        raise function.error("cannot be called: the sizes of a result's buffer are not known")
    sides = tuple(slots[: len(inputs)]), tuple(slots[len(inputs) :])
    image = Image([], spell(signature), *sides, workspace)
    return image._replace(convention=convention_of(function))


def _filled(results: Sequence[Type], buffers: int) -> list[bool]:
    """Which results go into the caller's buffers: none, the tensors, the memrefs too, or all."""
    tensors = [types.is_tensor(type_) for type_ in results]
    if buffers in (0, len(results)):
        return [buffers > 0] * len(results)
    if buffers == sum(tensors):
        return tensors
    return list(map(_is_buffer, results))


def _is_buffer(type_: Type) -> bool:
    return types.is_tensor(type_) or types.is_memref(type_)


def _slot(type_: Type, buffer: bool = False) -> Slot:
    if not types.is_ranked(type_) or types.is_vector(type_):
        raise Error(f"{spell(type_)} is neither a number nor an array of known rank")
    dtype, shape = attributes.numbers().dtype_of(type_), types.shape_of(type_)
    numbers = static_parts(type_) if types.is_memref(type_) else (0, *shape)
    if types.is_memref(type_) and DYNAMIC not in numbers and contiguous_rank(type_) < len(shape):
        raise Error(f"the elements of {spell(type_)} are not dense and in order")
    known = tuple(None if number == DYNAMIC else number for number in numbers)
    return Slot(
        known[1 : 1 + len(shape)], dtype.name, known if buffer or _is_buffer(type_) else None
    )


def write_wrapper(code: Code, function: llvm.Func) -> None:
    """The body of `image.ENTRY`."""
    table = code.entry.args[0]
    returned = [m for t in function.outputs for m in llvm.parts(t).members or [t]]
    count = len(function.inputs) + len(returned)
    places = iter(
        [code(llvm.Load, code.step(table, i, llvm.ptr), to=llvm.ptr) for i in range(count)]
    )
    args = [
        place if type_ is llvm.ptr else code(llvm.Load, place, to=type_)
        for type_, place in zip(function.inputs, places)
    ]
    values = code.call(function.sym_name, args, function.outputs).results
    for position, place in enumerate(places):
        value = (
            code(llvm.ExtractValue, *values, position=(position,)) if returned[1:] else values[0]
        )
        if value.type is types.i1:
            value = code("zext", value, to=types.i8)
        code.do(llvm.Store, value, place)
    code.do(llvm.Return)
