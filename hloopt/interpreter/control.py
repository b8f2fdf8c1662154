"""Control flow, calls, tuples and tokens, and what a single device makes of the rest."""

from typing import Any

from hloopt.core.nodes import Op
from hloopt.dialects import sdy
from hloopt.dialects import stablehlo as hlo
from hloopt.interpreter.machine import Closure
from hloopt.interpreter.refusals import require_whole_tensors
from hloopt.interpreter.table import means


@means("func.call", "composite")
def call(op: Op, callee: Closure, *arguments: Any) -> list[Any]:
    return callee(*arguments)


@means("sdy.named_computation", "sdy.manual_computation")
def computation(op: Op, body: Closure, *arguments: Any) -> list[Any]:
    require_whole_tensors(op, "interpreted")
    return body(*arguments)


@means("if")
def if_(op: Op, on_true: Closure, on_false: Closure, condition: Any) -> list[Any]:
    return on_true() if condition else on_false()


@means("case")
def case(op: Op, *branches_and_index: Any) -> Any:
    *branches, index = branches_and_index
    return branches[index if 0 <= index < len(branches) else -1]()


@means("while")
def while_(op: Op, condition: Closure, body: Closure, *initial: Any) -> list[Any]:
    values = list(initial)
    while condition(*values)[0]:
        values = body(*values)
    return values


@means("tuple")
def tuple_(op: Op, *members: Any) -> tuple[Any, ...]:
    return members


@means("get_tuple_element")
def get_tuple_element(op: hlo.GetTupleElement, members: tuple[Any, ...]) -> Any:
    return members[op.position]


@means("after_all", "create_token")
def token(op: Op, *earlier: Any) -> tuple[()]:
    return ()


@means("replica_id", "partition_id")
def device_number(op: Op) -> int:
    return 0


@means("optimization_barrier", *[kind.name for kind in sdy.Placement.named_subclasses()])
def identity(op: Op, *values: Any) -> list[Any]:
    return list(values[: len(op.results)])
