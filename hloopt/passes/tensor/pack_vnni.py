# /// pass
# summary = "Lay out the second factor of each bf16 product as [k/2][n][2], for dot-product instructions."
# stage = "tensor"
# accepts = "tensor"
# ///
"""As in --pack-matmul, the product keeps its loops, and only that operand's map changes."""

from hloopt.analysis.strides import is_regular
from hloopt.core import types
from hloopt.core.affine import Map
from hloopt.dialects import arith, linalg
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.emit.structured import generalize
from hloopt.passes.tensor.layouts import Layout

_PAIR = 2


def run(module: Module) -> bool:
    changed = False
    for op in module.find(linalg.Structured):
        if (dim := _summed_dimension(op)) is not None:
            _pack(op if isinstance(op, linalg.Generic) else generalize(op), dim)
            changed = True
    return changed


def _summed_dimension(op: linalg.Structured) -> int | None:
    """The second operand's innermost one that is summed over, if the op is a bf16 product."""
    if len(op.inputs) != 2 or len(op.results) != 1 or not all(map(is_regular, op.args)):
        return None
    if any(value.element is not types.bf16 or not value.rank for value in op.inputs):
        return None
    if [type(one) for one in op.block if not isinstance(one, arith.ExtF)] != [
        arith.MulF,
        arith.AddF,
        linalg.Yield,
    ]:
        return None
    first, second = ([expr.dim for expr in one.results] for one in op.indexing_maps[:2])
    summed = [
        dim
        for dim, loop in enumerate(second)
        if loop is not None and loop in first and op.iterator_types[loop] == "reduction"
    ]
    return summed[-1] if summed and None not in second else None


def _pack(op: linalg.Generic, dim: int) -> None:
    first, second, output = op.indexing_maps
    layout = Layout((dim,), (_PAIR,), tuple(range(op.args[1].rank)))
    index = [*second.results, second.results[dim] % _PAIR]
    index[dim] //= _PAIR
    op.set_arg(1, layout.pack(Builder.before(op), op.args[1]))
    op.update(indexing_maps=[first, Map(second.dims, tuple(index)), output])
