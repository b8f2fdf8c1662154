"""Seeing buffers of any rank as the one matrix that a pointwise microkernel takes."""

from collections.abc import Sequence

from hloopt.analysis.loops import Space
from hloopt.analysis.strides import address, is_regular
from hloopt.core.affine import Expr
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Shape
from hloopt.dialects import xsmm
from hloopt.emit import Builder
from hloopt.emit.views import restrided


def replace_by_pointwise(
    op: Op, kind: str, sizes: Shape, accesses: Sequence[tuple[Value, Sequence[Expr]]]
) -> bool:
    """If loops of these sizes reach each operand as rows at one stride. The output is last."""
    if not all(value.rank and is_regular(value) for value, _ in accesses):
        return False
    places = tuple(address(value, index) for value, index in accesses)
    space, *others = Space(sizes, (False,) * len(sizes), places).plain_pieces()
    loops = sorted(range(len(space.sizes)), key=lambda loop: -space.exprs[-1].coefficient(loop))
    if others or len(loops) not in (1, 2):
        return False
    if not all(place.is_linear and place.coefficient(loops[-1]) == 1 for place in space.exprs):
        return False
    b, shape = Builder.before(op), [1, *(space.sizes[loop] for loop in loops)][-2:]
    views = []
    for (value, _), place in zip(accesses, space.exprs):
        step = place.coefficient(loops[0]) if loops[1:] else shape[1]
        views.append(restrided(b, value, (), place.constant, shape, [step, 1]))
    b.add((xsmm.Unary if len(views) == 2 else xsmm.Binary).build(*views, kind=kind))
    op.remove()
    return True
