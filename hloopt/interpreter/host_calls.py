"""Calls that the host answers, both as custom calls and as calls of their declarations."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hloopt.analysis.host_calls import host_call_of
from hloopt.core.attribute_names import HOST_CALL
from hloopt.core.nodes import Op
from hloopt.core.numbers import dtype_of
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.host import Array, Callback, HostCallError, dtype_named, is_host_target, perform
from hloopt.interpreter.boundary import flatten


class CallbackRaised(Exception):
    """Carries its cause out past the ops around the call, which would take it for their own."""


def host_target(op: Op, symbols: Mapping[str, Op]) -> Op | None:
    """The op that describes this one's call to the host, if it makes one."""
    if isinstance(op, hlo.CustomCall):
        return op if is_host_target(op.call_target_name) else None
    callee = symbols.get(op.callee) if isinstance(op, func.Call) else None
    return callee if callee is not None and HOST_CALL in callee.attributes else None


def call_host(
    op: Op, described: Op, callbacks: Sequence[Callback], operands: Sequence[Any]
) -> list[Any]:
    call = host_call_of(described)
    results = [np.zeros(type_[0], dtype_named(type_[1])) for type_ in call.results if type_]
    try:
        arrays = [
            _recast(x, shape, dtype_named(name))
            for x, (shape, name) in zip(flatten(operands), filter(None, call.operands), strict=True)
        ]
        wanted = [value for value in op.results if value.type is not hlo.TOKEN]
        views = [
            _recast(x, v.shape, dtype_of(v.type)) for x, v in zip(results, wanted, strict=True)
        ]
    except ValueError:
        raise op.error(f"has types that do not fit its {HOST_CALL}") from None
    try:
        perform(call, callbacks, arrays, results)
    except HostCallError as fault:
        problem, *notes = fault.args
        raise op.error(f"@{call.target} {problem}", *notes) from None
    except Exception as exception:
        raise CallbackRaised from exception
    given = iter(views)
    return [() if value.type is hlo.TOKEN else next(given) for value in op.results]


def _recast(x: Array, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """The same bytes, since a declaration takes a complex number as two real ones."""
    return x.ravel().view(dtype).reshape(shape)
