"""StableHLO's self-checks, and the custom calls whose meaning is known."""

from typing import Any

import numpy as np

from hloopt.core import types
from hloopt.core.nodes import Op
from hloopt.core.numbers import finfo
from hloopt.dialects import stablehlo as hlo
from hloopt.interpreter.arrays import Array, bits_of, kind_of, native, raw_bits, wide
from hloopt.interpreter.refusals import refusal
from hloopt.interpreter.table import MEANINGS, means

PLACEMENT_CALLS = frozenset(
    {
        "Sharding",
        "LayoutConstraint",
        "annotate_device_placement",
        "xla.sdy.FuncResultSharding",
        "xla.sdy.PropagationBarrier",
        "xla.sdy.ShardingGroup",
    }
)
"""They say where values live, and leave them as they are."""


def _parameter(op: Op, name: str, default: float) -> Any:
    """A check op knows its own; a custom call may have it as an attribute."""
    given = op.attributes.get(name)
    return getattr(op, name, getattr(given, "number", default))


def tolerance_of(op: Op) -> float:
    return float(_parameter(op, "tolerance", 1e-3))


def ulp_range(op: Op) -> tuple[int, int]:
    return _parameter(op, "min_ulp_difference", 0), _parameter(op, "max_ulp_difference", 3)


def _equal(x: Array, y: Array) -> Any:
    return (native(x) == native(y)) | (np.isnan(native(x)) & np.isnan(native(y)))


def _almost_equal(x: Array, y: Array, tolerance: float) -> Any:
    if kind_of(x.dtype) != "f":
        return x == y
    return _equal(x, y) | (abs(wide(x) - wide(y)) <= tolerance)


def _ulps_apart(x: Array, y: Array) -> Any:
    """How many steps between neighbouring floats lead from one to the other."""
    signed = finfo(x.dtype).min < 0
    a, b = (wide(raw_bits(z)) & (1 << bits_of(z.dtype) - int(signed)) - 1 for z in (x, y))
    opposite = np.signbit(native(x)) != np.signbit(native(y))
    steps = np.where(opposite, a + b, np.maximum(a, b) - np.minimum(a, b))
    finite = np.isfinite(native(x)) & np.isfinite(native(y))
    return np.where(_equal(x, y), 0, np.where(finite, steps, np.inf))


def _holds(op: Op, check: str, threshold: Any, x: Array, y: Array) -> Any:
    if kind_of(x.dtype) == "c":
        parts = (x.real, y.real), (x.imag, y.imag)
        return np.logical_and(*[_holds(op, check, threshold, *pair) for pair in parts])
    if "almost" in check:
        return _almost_equal(x, y, tolerance_of(op) if threshold is None else float(threshold))
    if "close" in check and kind_of(x.dtype) == "f":
        (least, most), steps = ulp_range(op), _ulps_apart(x, y)
        return (least <= steps) & (steps <= most)
    return _equal(x, y)


def _expect(op: Op, check: str, actual: Array, expected: Array, threshold: Any = None) -> list[Any]:
    failed = "failed" if check == op.name else f"@{check} failed"
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        found, wanted = (f"{x.dtype}{list(x.shape)}" for x in (actual, expected))
        raise op.error(f"{failed}: got {found}, expected {wanted}")
    wrong = np.argwhere(np.logical_not(_holds(op, check, threshold, actual, expected)))
    if len(wrong):
        at = tuple(wrong[0].tolist())
        raise op.error(
            f"{failed} at {list(at)}: got {actual[at]!s}, expected {expected[at]!s}",
            f"{len(wrong)} of {actual.size} elements differ",
        )
    return []


CHECKS = ("check.expect_eq", "check.expect_almost_eq", "check.expect_close")


@means(*CHECKS)
def check(op: Op, actual: Array, expected: Array, threshold: Array | None = None) -> list[Any]:
    return _expect(op, op.name, actual, expected, threshold)


@means("check.expect_eq_const", "check.expect_almost_eq_const")
def check_constant(op: Any, actual: Array) -> list[Any]:
    return _expect(op, op.name, actual, op.value.array)


@means("tensor.extract")
def extract(op: Op, operand: Array, *indices: Array) -> Any:
    """With the next two, it is what `--expand-hlo` makes of a check."""
    if indices:
        raise refusal(op, "interpreted")
    return operand


@means("arith.trunci")
def truncate(op: Op, operand: Array) -> Any:
    return operand & 1 if op.result.element is types.i1 else operand


@means("cf.assert")
def assertion(op: Any, holds: Array) -> list[Any]:
    if not holds:
        raise op.error(f"failed: {op.msg}")
    return []


@means("custom_call")
def custom_call(op: hlo.CustomCall, *operands: Any) -> list[Any]:
    target = op.call_target_name
    if target in PLACEMENT_CALLS and len(op.results) <= len(operands):
        return list(operands[: len(op.results)])
    if op.elementwise_op:
        x = wide(operands[0])
        result = MEANINGS[op.elementwise_op].compute(op, x)
        return [np.where(x == 0, -1 / x, result) if "digamma" in target else result]
    if target in CHECKS and len(operands) == 2 and not op.results:
        return _expect(op, target, *operands)
    if target == "check.eq" and len(operands) == 2:
        return _expect(op, target, *operands) + [True] * len(op.results)
    if target == "shape_assertion" and operands and not op.results:
        if not operands[0]:
            message = str(getattr(op.attributes.get("error_message"), "data", ""))
            for position, size in enumerate(operands[1:]):
                message = message.replace(f"{{{position}}}", str(size))
            raise op.error(f"@{target} failed: {message}")
        return []
    raise refusal(op, "interpreted")
