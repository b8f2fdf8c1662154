"""Arrays of made-up numbers, by the patterns that tpp-run's `-init-type` names."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hloopt.core import types
from hloopt.core.numbers import dtype_of
from hloopt.core.types import Type

_INTEGERS = 8
"""Made-up integers stay below this, so that they can serve as indices."""


def sample_array(type_: Type, pattern: str, generator: np.random.Generator) -> NDArray[Any]:
    """`const` is all ones, `simple` repeats three values, `cont` climbs from zero towards one,
    `rand` is uniform in [0, 1), and `normal` has mean 0 and deviation 0.2."""
    shape, kind, dtype = types.shape_of(type_), types.kind_of(type_), dtype_of(type_)
    if pattern == "const":
        return np.ones(shape, dtype)
    count = prod(shape)
    if kind in "fc":
        values = _floats(pattern, count, generator)
        if kind == "c" and pattern in ("rand", "normal"):
            values = values + 1j * _floats(pattern, count, generator)
    else:
        limit = min(_INTEGERS, 1 << types.bit_width(type_) - (kind == "i"))
        if pattern in ("rand", "normal"):
            values = generator.integers(limit, size=count)
        else:
            values = np.arange(count) % (min(3, limit) if pattern == "simple" else limit)
    return values.astype(dtype).reshape(shape)


def _floats(pattern: str, count: int, generator: np.random.Generator) -> NDArray[Any]:
    if pattern == "simple":
        return np.resize([0.3, 0.6, 0.9], count)
    if pattern == "cont":
        return np.arange(count) / max(count, 1)
    return generator.random(count) if pattern == "rand" else generator.normal(0, 0.2, count)
