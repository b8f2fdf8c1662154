"""The reductions that may run in any order."""

from hloopt.core import types
from hloopt.core.types import Type
from hloopt.dialects import arith, linalg


def accumulator(element: Type) -> Type:
    """Sums and products of short floats accumulate in f32."""
    return types.f32 if types.is_float(element) and types.bit_width(element) < 32 else element


def is_short_sum(combiner: arith.Combiner) -> bool:
    """Whether it adds or multiplies scalars in fewer bits than it should."""
    type_ = combiner.result.type
    is_scalar = type_ is combiner.result.element
    return combiner.rounds and is_scalar and accumulator(type_) is not type_


def combiner_of(op: linalg.Structured, output: int) -> arith.Combiner | None:
    """The op that alone updates an output."""
    combiner = op.block.args[len(op.inputs) + output].only_user
    result = op.block.last.args[output]
    if not isinstance(combiner, arith.Combiner) or combiner.args[0] is combiner.args[1]:
        return None
    return combiner if combiner.result is result and result.only_user else None


def combiners_of(op: linalg.Structured) -> list[arith.Combiner] | None:
    """The op that updates each output, if they may all go in any order. A short sum may not
    until it is widened: in so few bits, another order gives visibly another result."""
    found = [combiner_of(op, output) for output in range(len(op.outputs))]
    free = [combiner for combiner in found if combiner and not is_short_sum(combiner)]
    return free if len(free) == len(found) else None


def summed_loops(op: linalg.Structured) -> list[int]:
    """The reduction loops, or none if one of them indexes an output."""
    loops = [loop for loop, kind in enumerate(op.iterator_types) if kind == "reduction"]
    written = [expr for function in op.indexing_maps[len(op.inputs) :] for expr in function.results]
    return [] if any(expr.dims().intersection(loops) for expr in written) else loops
