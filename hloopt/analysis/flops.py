"""The arithmetic in a call of a function, which lowering hides and an attribute keeps."""

from collections.abc import Mapping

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
    if FLOPS in function.attributes or not all(map(is_countable, symbols.values())):
        return recorded_flops(function)
    from hloopt.analysis.cost import function_cost

    return min(function_cost(function, symbols).flops, _LARGEST) or None
