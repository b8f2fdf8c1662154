"""Closed-over arrays that stay out of the module: a call of `@hloopt_weight` stands for each.

They become the bound arguments of kernels, so XLA neither holds them nor passes them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from itertools import count
from typing import Any
from weakref import WeakValueDictionary

import jax
import numpy as np

from hloopt.formats.jax_internals import private, replace
from hloopt.jax import mlir
from hloopt.jax.mlir import Op, ir

LARGEST_LITERAL, _LARGEST_FLOATS = 1024, 64
"""A constant with more elements is passed to a kernel, not written into it. Rules learn much from
indices and masks, but little from floats, whose values would only make cached code stale."""
_TARGET = "hloopt_weight"
_LOWER_CONSTANT = "jax._src.interpreters.mlir._ir_constant"


@dataclass(eq=False)
class Weight:
    value: Any
    dtype: Any
    number: int

    @property
    def array(self) -> Any:
        is_jax = isinstance(self.value, jax.Array)
        return self.value if is_jax else np.asarray(self.value, self.dtype)


Weights = dict[tuple[int, Any], Weight]
"""Those of one traced function, by the identity and the type of their values."""

_numbers = count()
_alive: WeakValueDictionary[int, Weight] = WeakValueDictionary()
_collecting: ContextVar[Weights | None] = ContextVar("weights", default=None)


def install(feature: str) -> None:
    replace(_LOWER_CONSTANT, ["val", "const_lowering", "aval"], _standing_in, feature)


@contextmanager
def collected_in(weights: Weights | None) -> Iterator[None]:
    """While JAX lowers a function. With None, constants are lowered as usual."""
    token = _collecting.set(weights)
    try:
        yield
    finally:
        _collecting.reset(token)


def _standing_in(lower: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(lower)
    def hooked(val: Any, *, const_lowering: Any = None, aval: Any = None) -> Any:
        weights = _collecting.get()
        dtype = getattr(val if aval is None else aval, "dtype", None)
        if weights is None or not _is_weight(val, dtype):
            return lower(val, const_lowering=const_lowering, aval=aval)
        for key in id(val), (id(val), aval):  # An inner function takes it as an argument.
            if const_lowering and key in const_lowering:
                return const_lowering[key]
        if (key := (id(val), dtype)) not in weights:
            number = next(_numbers)
            _alive[number] = weight = Weight(val, dtype, number)
            weights.setdefault(key, weight)  # Another thread may be lowering the same function.
        type_ = private("jax._src.interpreters.mlir.dtype_to_ir_type", "hloopt.jax")(dtype)
        attributes = {
            "call_target_name": ir.StringAttr.get(_TARGET),
            "backend_config": ir.StringAttr.get(str(weights[key].number)),
        }
        results = [ir.RankedTensorType.get(val.shape, type_)]
        return ir.Operation.create("stablehlo.custom_call", results, [], attributes).result

    return hooked


def _is_weight(value: Any, dtype: Any) -> bool:
    if not isinstance(dtype, np.dtype) or dtype == jax.dtypes.float0:
        return False
    if isinstance(value, jax.core.Tracer) or not getattr(value, "is_fully_addressable", True):
        return False
    if isinstance(value, np.ndarray) and 0 in value.strides:  # JAX writes it as a broadcast.
        return False
    is_float = jax.numpy.issubdtype(dtype, np.inexact)
    return bool(getattr(value, "size", 0) > (_LARGEST_FLOATS if is_float else LARGEST_LITERAL))


def stands_in(op: Op) -> bool:
    is_call = op.name == "stablehlo.custom_call"
    return bool(is_call and op.attributes["call_target_name"].value == _TARGET)


def _weight_of(op: Op) -> Weight:
    return _alive[int(op.attributes["backend_config"].value)]


def as_arguments(module: Op) -> list[Weight]:
    """Give `@main` the weights as its last arguments, and pass them on to its callees."""
    functions, taken = mlir.functions_of(module), dict[str, dict[Weight, Any]]()

    def arguments_of(name: str) -> dict[Weight, Any]:
        if name in taken:
            return taken[name]
        function, own = functions[name], taken.setdefault(name, {})
        block = mlir.body_of(function)

        def argument(weight: Weight, type_: Any) -> Any:
            if weight not in own:
                own[weight] = block.add_argument(type_, function.location)
            return own[weight]

        for op in mlir.walk(function):
            if stands_in(op):
                op.result.replace_all_uses_with(argument(_weight_of(op), op.result.type))
                op.erase()
            elif passed := [pair for n in mlir.callees_of(op) for pair in arguments_of(n).items()]:
                mlir.add_operands(op, [argument(weight, arg.type) for weight, arg in passed])
        if own:
            mlir.refresh_type(function)
        return own

    return [*arguments_of("main")]


def as_constants(module: Op) -> None:
    """For those that are left where no kernel can stand."""
    for op in filter(stands_in, mlir.walk(module)):
        weight = _weight_of(op)
        with ir.InsertionPoint(op), collected_in(None):
            op.result.replace_all_uses_with(private(_LOWER_CONSTANT, "hloopt.jax")(weight.array))
        op.erase()
