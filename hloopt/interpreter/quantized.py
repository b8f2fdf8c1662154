"""Quantized tensors: integers that stand for `(stored - zero_point) * scale`."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.numbers import dtype_of
from hloopt.core.quantization import quantization
from hloopt.core.types import Type
from hloopt.errors import Error
from hloopt.interpreter.arrays import Array, along, convert, wide


class Scheme(NamedTuple):
    storage: Type
    expressed: Type
    limits: tuple[int, int]
    axis: int | None
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]

    def parameters(self, rank: int) -> tuple[Array, Array]:
        """The scales and zero points, shaped to broadcast against a tensor."""
        axis = -1 if self.axis is None else self.axis
        scales = np.array(self.scales).astype(dtype_of(self.expressed))
        return along(axis, rank, scales), along(axis, rank, np.array(self.zero_points))


def scheme_of(type_: Type) -> Scheme | None:
    """None unless the elements are quantized."""
    element = types.element_of(type_)
    return _scheme(spell(element)) if type(element) is types.DialectType else None


@cache
def _scheme(spelling: str) -> Scheme | None:
    if (found := quantization(types.dialect_type(spelling))) is None:
        return None
    if found.storage[0] == "f":
        raise Error(f"values of type {spelling[:200]} are not supported")
    storage = types.integer(found.bits, "ui" if found.storage[0] == "u" else "i")
    return Scheme(
        storage, found.expressed, found.limits, found.axis, found.scales, found.zero_points
    )


def stored_type(type_: Type) -> Type:
    """The type of what holds a value."""
    return types.with_element(type_, scheme.storage) if (scheme := scheme_of(type_)) else type_


def expressed_type(type_: Type) -> Type:
    """The type of the numbers that a value stands for."""
    return types.with_element(type_, scheme.expressed) if (scheme := scheme_of(type_)) else type_


def dequantize(x: Array, type_: Type) -> Array:
    if (scheme := scheme_of(type_)) is None:
        return x
    scales, zero_points = scheme.parameters(x.ndim)
    steps = np.asarray(x.astype(np.int64) - zero_points)
    return np.asarray(convert(steps, scales.dtype) * scales)


def quantize(x: Any, type_: Type) -> Any:
    if (scheme := scheme_of(type_)) is None:
        return x
    scales, zero_points = scheme.parameters(np.ndim(x))
    steps = convert(np.asarray(x), scales.dtype) / scales + convert(zero_points, scales.dtype)
    return np.rint(np.clip(wide(np.asarray(steps)), *scheme.limits))
