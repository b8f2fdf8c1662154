"""Operands on which a second rounding shows, and the right results, from exact fractions."""

from fractions import Fraction
from functools import cache

import ml_dtypes
import numpy as np

DTYPES = {
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "bf16": ml_dtypes.bfloat16,
    "f16": np.float16,
    "f32": np.float32,
    "f64": np.float64,
}
_COUNT = 400


def program(element, size):
    row = f"tensor<{size}x{element}>"
    return f"""func.func @main(%a: {row}, %b: {row}, %c: {row}) -> {row} {{
      %0 = stablehlo.fma %a, %b, %c : {row}
      return %0 : {row}
    }}"""


def _rounded_once(info, a, b, c):
    if not np.isfinite([a, b, c]).all():
        return c if np.isfinite([a, b]).all() else a * b + c
    if not (exact := Fraction(a) * Fraction(b) + Fraction(c)):
        return a * b + c
    size = abs(exact)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = round(size / unit) * unit
    return (float(size) if size <= float(info.max) else np.inf) * (1 if exact > 0 else -1)


@cache
@np.errstate(all="ignore")
def cases(element):
    """Rows a, b, c and the result."""
    dtype, rng = np.dtype(DTYPES[element]), np.random.default_rng(0)
    info, word = ml_dtypes.finfo(dtype), f"u{dtype.itemsize}"
    anything = rng.integers(0, 1 << info.bits, (3, _COUNT), word).view(dtype).astype(float)
    a, b, c = rng.normal(0, 2, (3, _COUNT)).astype(dtype).astype(float)
    # Half of these products lie midway between two floats, so the smallest c decides.
    odd = 1 + (2 * rng.integers(0, 1 << info.nmant - 1, _COUNT) + 1) * float(info.eps)
    tiny = np.sign(c) * 2.0 ** rng.integers(info.minexp, 0, _COUNT)
    edges = [0, 1, float(info.max), float(info.tiny), float(info.smallest_subnormal), 1.5, np.inf]
    edges = [*edges, *np.negative(edges, dtype=float), np.nan]
    groups = [
        anything,
        [anything[0], anything[1], -anything[0] * anything[1]],
        [a, b, c],
        [a, b, -a * b],
        [odd, np.full(_COUNT, 1.5), tiny],
        np.reshape(np.meshgrid(edges, edges, edges), (3, -1)),
    ]
    rows = np.concatenate(groups, axis=1).astype(dtype)
    right = [_rounded_once(info, *column) for column in rows.astype(float).T.tolist()]
    return np.vstack([rows, np.array(right).astype(dtype)])


def assert_same_bits(found, rows):
    found, right = found.astype(float), rows[3].astype(float)
    same = (found == right) & (np.signbit(found) == np.signbit(right))
    wrong = ~(same | np.isnan(found) & np.isnan(right))
    assert not wrong.any(), (rows[:, wrong][:, :3].T, found[wrong][:3])
