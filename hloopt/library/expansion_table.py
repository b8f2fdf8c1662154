"""The expansion of each op, and replacing ops by theirs."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.nodes import Op, Value
from hloopt.emit.stablehlo import Site, Tensor

F = TypeVar("F", bound=Callable[..., Any])

EXPANSIONS: dict[type[Op], Callable[..., Any]] = {}
"""`expansion(op, *operands)` gives a tensor, or a list with one for each result. It may work in
a wider type: each is converted to its result's."""


def expands(*kinds: type[Op]) -> Callable[[F], F]:
    def register(expansion: F) -> F:
        EXPANSIONS.update(dict.fromkeys(kinds, expansion))
        return expansion

    return register


def expand(op: Op) -> None:
    """Replace an op by its expansion."""
    require_static(op)
    operands = Site(op).wrap(op.args)
    outcome = EXPANSIONS[type(op)](op, *operands)
    results: Sequence[Tensor] = [outcome] if isinstance(outcome, Tensor) else outcome
    for x, old in zip(results, op.results, strict=True):
        if x.shape != old.shape:
            raise op.error(f"gives shape {list(x.shape)}, not that of {spell(old.type)}")
    op.replace([x.astype(old.element).value for x, old in zip(results, op.results)])


def is_dynamic(type_: types.Type) -> bool:
    return types.is_tensor(type_) and not types.is_static(type_)


def require_static(op: Op, values: Iterable[Value] = ()) -> None:
    for value in (*op.args, *op.results, *values):
        if is_dynamic(value.type):
            raise op.error(
                f"has a dynamic shape, {spell(value.type)}, and only static ones are compiled",
                "give the arguments' types with --refine-shapes",
            )
