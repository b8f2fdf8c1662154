"""StableHLO's self-checks, as assertions that hold where the interpreter's do."""

from collections.abc import Callable
from typing import Any

from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.nodes import Op
from hloopt.dialects import arith, cf, check, tensor
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor
from hloopt.interpreter.checks import CHECKS, tolerance_of, ulp_range
from hloopt.library.expansion_table import expands


def _ulps_apart(x: Tensor, y: Tensor) -> Tensor:
    """For finite numbers."""
    bits = types.integer(types.bit_width(x.element), "ui")
    a, b = (abs(z).view(bits).astype(xp.u64) for z in (x, y))
    opposite = (x.astype(types.f64) < 0) ^ (y.astype(types.f64) < 0)
    return xp.where(opposite, a + b, xp.maximum(a, b) - xp.minimum(a, b))


def _holds(op: Op, name: str, x: Tensor, y: Tensor) -> Tensor:
    if x.kind == "c":
        return _holds(op, name, x.real, y.real) & _holds(op, name, x.imag, y.imag)
    if x.kind != "f":
        return x == y
    wide_x, wide_y = x.astype(types.f64), y.astype(types.f64)
    equal = (x == y) | ((x != x) & (y != y))
    if "almost" in name:
        return equal | (abs(wide_x - wide_y) <= tolerance_of(op))
    if "close" in name:
        (least, most), steps = ulp_range(op), _ulps_apart(x, y)
        near = xp.isfinite(wide_x) & xp.isfinite(wide_y) & (steps >= least) & (steps <= most)
        return xp.where(equal, least == 0, near)
    return equal


def _expect(op: Op, name: str, actual: Tensor, expected: Tensor) -> list[Tensor]:
    if actual.value.type is not expected.value.type:
        raise op.error(f"compares {spell(actual.value.type)} with {spell(expected.value.type)}")
    holds = _holds(op, name, actual, expected).reduce(hlo.And, True, *range(actual.rank))
    message = f"{name} failed on {spell(actual.value.type)}; --interpret shows the element"
    byte = xp.make(tensor.Extract, holds.astype(types.i8), [])  # A stored i1 is a byte too.
    xp.make_all(cf.Assert, xp.make(arith.TruncI, byte, types=[types.i1]), msg=message)
    return [holds] * len(op.results)


@expands(check.ExpectEq, check.ExpectAlmostEq, check.ExpectClose)
def of_two(op: Op, actual: Tensor, expected: Tensor) -> list[Tensor]:
    return _expect(op, op.name, actual, expected)


@expands(check.ExpectEqConst, check.ExpectAlmostEqConst)
def of_constant(op: Any, actual: Tensor) -> list[Tensor]:
    expected = Tensor(actual.builder, actual.builder.constant(op.value))
    return _expect(op, op.name, actual, expected)


CHECK_CALLS: dict[str, Callable[..., Any]] = dict.fromkeys(
    (*CHECKS, "check.eq"), lambda op, x, y: _expect(op, op.call_target_name, x, y)
)
