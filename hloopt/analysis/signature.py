"""What a function looks like to its caller, however far it has been lowered."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import DictionaryAttr, FunctionType, IntegerAttr

from hloopt.analysis.symbols import symbol_table
from hloopt.core import attributes, types
from hloopt.core.attribute_names import CALLING_CONVENTION, IN_PLACE, SIGNATURE, WORKSPACE
from hloopt.core.attributes import DenseArray
from hloopt.core.interning import spell
from hloopt.core.nodes import Op
from hloopt.core.types import DYNAMIC, Type
from hloopt.dialects.common.functions import FunctionLike
from hloopt.errors import Error, did_you_mean
from hloopt.formats.calling_convention import CallingConvention

if TYPE_CHECKING:
    from numpy.typing import NDArray

RESULT = "bufferize.result"
"""On an argument: the caller's buffer for a result."""


def entry_function(module: Op, name: str) -> FunctionLike:
    """The function that a caller names."""
    functions = {
        symbol: op
        for symbol, op in symbol_table(module).items()
        if isinstance(op, FunctionLike) and not op.is_declaration
    }
    if name not in functions:
        known = ", ".join(f"@{symbol}" for symbol in list(functions)[:8])
        notes = [f"the module defines {known}{', ...' * (len(functions) > 8)}"] if known else []
        raise Error(f"there is no function @{name}{did_you_mean(name, functions)}", notes=notes)
    return functions[name]


def signature_of(function: FunctionLike) -> FunctionType:
    """The recorded type; or the present one, in which the buffers for results count as results."""
    recorded = function.attributes.get(SIGNATURE)
    if recorded is None:
        marked = [*zip(function.inputs, function.argument_attributes())]
        inputs = [type_ for type_, marks in marked if not (RESULT in marks or WORKSPACE in marks)]
        filled = [type_ for type_, marks in marked if RESULT in marks]
        return types.function(inputs, [*filled, *function.outputs])
    if not isinstance(recorded, FunctionType):
        raise function.error(f"has a '{SIGNATURE}' that is not a function type")
    return recorded


def record_signature(function: FunctionLike) -> None:
    """Keep the function's type, unless an earlier one is kept. Call it before changing that."""
    function.set_attribute(SIGNATURE, signature_of(function))


def updates_of(function: FunctionLike) -> dict[int, int]:
    """By an argument's position, that of the result that is written over it."""
    updates: dict[int, int] = {}
    inputs, outputs = function.inputs, function.outputs
    for at, marks in enumerate(function.argument_attributes()):
        if (mark := marks.get(IN_PLACE)) is None:
            continue
        result = attributes.number_of(mark) if isinstance(mark, IntegerAttr) else -1
        if not 0 <= result < len(outputs) or outputs[result] is not inputs[at]:
            raise function.error(f"has no result {spell(mark)} of the type of argument {at}")
        updates[at] = result
    if len(set(updates.values())) < len(updates):
        raise function.error("writes one result over two arguments")
    if updates and not all(types.is_tensor(t) and types.is_static(t) for t in outputs):
        raise function.error("can update in place only if all its results are static tensors")
    return updates


def convention_of(function: FunctionLike) -> CallingConvention | None:
    """How its callers' arguments become its own, if they differ."""
    if (stored := function.attributes.get(CALLING_CONVENTION)) is None:
        return None
    entries = stored.data if isinstance(stored, DictionaryAttr) else {}
    count, kept, platform = map(entries.get, CallingConvention._fields)
    if (
        isinstance(count, IntegerAttr)
        and isinstance(kept, DenseArray)
        and isinstance(platform, DenseArray)
    ):
        found = CallingConvention(attributes.number_of(count), kept.values, platform.values)
        if len(found.platform) <= 1 and all(0 <= at < found.arguments for at in found.kept):
            return found
    example = CallingConvention(2, (1,))
    raise function.error(f"needs a '{CALLING_CONVENTION}' such as {example}")


def check_arguments(signature: FunctionType, arguments: Sequence[Any]) -> list[NDArray[Any]]:
    """The arguments of a call as arrays, each of its parameter's shape and type."""
    inputs = signature.inputs.data
    if len(arguments) != len(inputs):
        raise Error(
            f"expected {len(inputs)} argument{'s' * (len(inputs) != 1)}, got {len(arguments)}",
            notes=[f"the function's type is {spell(signature)}"],
        )
    return list(map(check_argument, range(len(inputs)), inputs, arguments))


def check_argument(position: int, type_: Type, argument: Any) -> NDArray[Any]:
    """An array is never converted. Python numbers are, within their kind or from int to float."""
    import numpy as np

    dtype, problem = attributes.numbers().dtype_of(type_), f"argument {position} must be"
    try:
        array = np.asarray(argument)
        if not hasattr(argument, "dtype") and array.dtype.kind in _WIDENS[types.kind_of(type_)]:
            array = np.asarray(argument, dtype)
    except (ValueError, TypeError, OverflowError) as error:
        raise Error(f"{problem} {spell(type_)}: {error}") from None
    shape = types.shape_of(type_) if types.is_ranked(type_) else array.shape
    fits = len(shape) == array.ndim and all(w in (n, DYNAMIC) for w, n in zip(shape, array.shape))
    if not fits or array.dtype != dtype:
        found = f"an array of {array.dtype} with shape {array.shape}"
        raise Error(f"{problem} {spell(type_)} ({dtype}), but is {found}")
    return array


_WIDENS = {"b": "b", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}
"""The kinds of Python number that each kind of element takes."""
