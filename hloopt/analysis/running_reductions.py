"""Seeing a reduce_window as a running reduction, which is how JAX writes `cumsum` and its kin."""

from enum import Enum
from math import inf, prod
from typing import NamedTuple

from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import stablehlo as hlo


class ReducerKind(Enum):
    """The reducers of floats that may go in any order, and in a wider type."""

    SUM = "sum"
    PRODUCT = "product"
    LOG_SUM_EXP = "log-sum-exp"
    COMPLEX_PRODUCT = "complex product"
    """Of a real and an imaginary input, as `--expand-complex` leaves it."""


_SOFT_MAXIMUM = "add(log_plus_one(exponential(negate(abs(subtract(0,1))))),maximum(0,1))"
_KINDS = {
    ("add(0,1)",): ReducerKind.SUM,
    ("multiply(0,1)",): ReducerKind.PRODUCT,
    (_SOFT_MAXIMUM,): ReducerKind.LOG_SUM_EXP,
    (f"select(NE(subtract(0,1),subtract(0,1)),add(0,1),{_SOFT_MAXIMUM})",): ReducerKind.LOG_SUM_EXP,
    (
        "subtract(multiply(0,2),multiply(1,3))",
        "add(multiply(0,3),multiply(1,2))",
    ): ReducerKind.COMPLEX_PRODUCT,
}
"""By the formula of each result of the body, whose arguments are numbers."""
_LONGEST_BODY = 12
_SMALL_WINDOW = 16
_NEUTRAL = {
    ReducerKind.SUM: [0],
    ReducerKind.PRODUCT: [1],
    ReducerKind.LOG_SUM_EXP: [-inf],
    ReducerKind.COMPLEX_PRODUCT: [1, 0],
}


class RunningAxis(NamedTuple):
    dim: int
    backwards: bool


def reducer_kind(op: hlo.Reduce | hlo.ReduceWindow) -> ReducerKind | None:
    return _KINDS.get(formulas_of(op))


def formulas_of(op: hlo.Reduce | hlo.ReduceWindow) -> tuple[str, ...]:
    """Each result of a short reducer as text, such as "add(0,1)"."""
    block = op.block
    if len(block.contents()) > _LONGEST_BODY:
        return ()

    def formula(value: Value) -> str:
        made: Op | None = value.op
        if value.home is not block or (made is not None and made.regions):
            return "?"
        if made is None:
            return str(value.index)
        name = getattr(made, "comparison_direction", made.name.removeprefix("stablehlo."))
        operands = [formula(operand) for operand in made.args]
        return f"{name}({','.join(sorted(operands) if made.commutative else operands)})"

    return tuple(map(formula, block.last.args))


def has_small_window(op: hlo.Reduce | hlo.ReduceWindow) -> bool:
    """So few terms lose little, and a fold in their own type gives XLA's bits."""
    return isinstance(op, hlo.ReduceWindow) and prod(op.window.sizes) <= _SMALL_WINDOW


def own_combiner(op: hlo.Reduce | hlo.ReduceWindow, result: int) -> type[Op] | None:
    """The op that gives one result from its own total and input, if no other reads that total."""
    total, new = op.block.args[result :: len(op.results)]
    value, made = op.block.last.args[result], total.only_user
    alone = made is not None and made is value.op and value.only_user
    return type(made) if made and alone and set(made.args) == {total, new} else None


def running_axes(op: hlo.ReduceWindow) -> list[RunningAxis]:
    """The axes along which each result takes in all the elements up to its own; none if the op
    is anything else."""
    window, shape = op.window, op.args[0].shape
    if {*window.strides, *window.base_dilations, *window.window_dilations} != {1}:
        return []
    axes = []
    for dim, (size, reach) in enumerate(zip(window.sizes, window.padding)):
        if size not in (1, shape[dim]) or sorted(reach) != [0, size - 1]:
            return []
        if size > 1:
            axes.append(RunningAxis(dim, backwards=not reach[0]))
    return axes if _ignores_padding(op) else []


def _ignores_padding(op: hlo.ReduceWindow) -> bool:
    """The padding takes in the initial value many times over, so once must be as good."""
    if not types.kind_of(op.results[0].type):
        return False
    if op.combiner and issubclass(op.combiner, hlo.Idempotent):
        return True
    kind = ReducerKind.SUM if op.combiner is hlo.Xor else reducer_kind(op)
    return kind is not None and list(map(constant_number, op.init_values)) == _NEUTRAL[kind]


def constant_number(value: Value) -> complex | None:
    while isinstance(value.op, hlo.BroadcastInDim | hlo.Reshape):
        value = value.op.operand
    constant = value.made_by(hlo.Constant)
    return None if constant is None else constant.value.splat
