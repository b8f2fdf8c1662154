"""The arithmetic in a call of a function, which lowering hides and an attribute keeps."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import IntegerAttr

from hloopt.core.attribute_names import FLOPS
from hloopt.core.nodes import Op

_UNCOUNTED = ("xsmm.", "llvm.", "omp.", "cf.", "vector.")
_LARGEST = (1 << 63) - 1


def is_countable(op: Op) -> bool:
    """Whether `analysis.cost` can still see all the work in it."""
    return not any(name.startswith(_UNCOUNTED) for name in {o.name for o in op.descendants()})


def recorded_flops(function: Op) -> int | None:
    recorded = function.attributes.get(FLOPS)
    return recorded.value.data if isinstance(recorded, IntegerAttr) else None


def flops_of(function: Op, symbols: Mapping[str, Op]) -> int | None:
    """As recorded, or else as counted now; None if there are none to be seen."""
    if FLOPS in function.attributes:
        return recorded_flops(function)
    return counted_flops([function], symbols).get(function)


def counted_flops(functions: Sequence[Op], symbols: Mapping[str, Op]) -> dict[Op, int]:
    """For those of the functions that have any to be seen."""
    if not functions or not all(map(is_countable, symbols.values())):
        return {}
    from hloopt.analysis.cost import function_cost

    costs = {function: function_cost(function, symbols) for function in functions}
    return {function: min(cost.flops, _LARGEST) for function, cost in costs.items() if cost.flops}
