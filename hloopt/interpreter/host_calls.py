"""Calls of the declarations that the host answers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hloopt.analysis.host_calls import host_call_of
from hloopt.core.attribute_names import HOST_CALL
from hloopt.core.nodes import Op
from hloopt.core.numbers import dtype_of
from hloopt.dialects import func
from hloopt.host import Array, Callback, HostCallError, buffers_of, perform


class CallbackRaised(Exception):
    """Carries its cause out past the ops around the call, which would take it for their own."""


def host_target(op: Op, symbols: Mapping[str, Op]) -> Op | None:
    """The declaration that it calls, if the host answers that."""
    callee = symbols.get(op.callee) if isinstance(op, func.Call) else None
    return callee if callee is not None and HOST_CALL in callee.attributes else None


def call_host(
    op: Op, declaration: Op, callbacks: Sequence[Callback], operands: Sequence[Array]
) -> list[Array]:
    call = host_call_of(declaration)
    taken, given = buffers_of(call)
    results = [np.zeros(*type_) for type_ in given]
    try:
        arrays = [_recast(x, *type_) for x, type_ in zip(operands, taken, strict=True)]
        views = [
            _recast(x, v.shape, dtype_of(v.type)) for x, v in zip(results, op.results, strict=True)
        ]
    except (ValueError, AttributeError):
        raise op.error(f"has types that do not fit its {HOST_CALL}") from None
    try:
        perform(call, callbacks, arrays, results)
    except HostCallError as fault:
        problem, *notes = fault.args
        raise op.error(f"@{call.target} {problem}", *notes) from None
    except Exception as exception:
        raise CallbackRaised from exception
    return views


def _recast(x: Array, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """The same bytes, since a declaration takes a complex number as two real ones."""
    return np.require(x.ravel(), requirements=["C", "A"]).view(dtype).reshape(shape)
