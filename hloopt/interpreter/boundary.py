"""Between a caller's arrays and a function's values.

A tuple stands for its members, a token for nothing, and a quantized tensor for what it stores.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.builtin import FunctionType, TupleType

from hloopt.analysis.signature import check_arguments, convention_of, signature_of
from hloopt.core import types
from hloopt.core.numbers import dtype_of
from hloopt.core.types import DYNAMIC, Type
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.common.functions import FunctionLike
from hloopt.interpreter.arrays import Array
from hloopt.interpreter.quantized import stored_type


def leaves(*wholes: Type) -> list[Type]:
    """The types of the arrays that hold values of some types."""
    found = []
    for type_ in wholes:
        if type(type_) is TupleType:
            found += leaves(*type_.types.data)
        elif type_ is not hlo.TOKEN:
            found.append(stored_type(type_))
    return found


def flatten(values: Iterable[Any]) -> list[Array]:
    return [x for value in values for x in (flatten(value) if type(value) is tuple else [value])]


def fits(shape: Sequence[int], type_: Type) -> bool:
    if not types.is_ranked(type_):
        return True
    declared = types.shape_of(type_)
    return len(shape) == len(declared) and all(d in (n, DYNAMIC) for n, d in zip(shape, declared))


def flat_signature(function: FunctionLike) -> FunctionType:
    """Its type in arrays: with the members of tuples, and without tokens."""
    whole = signature_of(function)
    return types.function(leaves(*whole.inputs.data), leaves(*whole.outputs.data))


def arguments_of(function: FunctionLike, arrays: Sequence[Any]) -> list[Any]:
    check = partial(check_arguments, flat_signature(function))
    if convention := convention_of(function):
        arrays = convention.taken(arrays, check)
    given = iter(_recast(function, check(arrays), function.inputs))
    return [_assemble(type_, given) for type_ in function.inputs]


def results_of(function: FunctionLike, values: Sequence[Any]) -> list[Array]:
    copies = [np.array(x, order="C") for x in flatten(values)]
    return _recast(function, copies, signature_of(function).outputs.data)


def _assemble(type_: Type, given: Iterator[Array]) -> Any:
    if type(type_) is TupleType:
        return tuple([_assemble(member, given) for member in type_.types.data])
    return () if type_ is hlo.TOKEN else next(given)


def _recast(function: FunctionLike, arrays: list[Array], wanted: Sequence[Type]) -> list[Array]:
    """The same bytes in other types, as after `--expand-complex`."""
    try:
        return [
            x
            if x.dtype == dtype_of(type_) and fits(x.shape, type_)
            else x.flatten().view(dtype_of(type_)).reshape(types.shape_of(type_))
            for x, type_ in zip(arrays, leaves(*wanted), strict=True)
        ]
    except ValueError:
        raise function.error(
            "no longer has the types of its recorded signature",
            "the interpreter runs StableHLO and CHLO",
        ) from None
