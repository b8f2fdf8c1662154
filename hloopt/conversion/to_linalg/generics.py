"""From a description of one point's work to a linalg.generic."""

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

from hloopt.conversion.to_linalg.encodings import encoding_of
from hloopt.conversion.to_linalg.nest_builder import (
    ZERO,
    NestBuilder,
    Point,
    SplitLoop,
    Tensors,
    Terms,
)
from hloopt.core import affine
from hloopt.core.affine import Expr
from hloopt.core.nodes import Value
from hloopt.core.types import Shape, Type
from hloopt.dialects import linalg
from hloopt.emit import Term
from hloopt.emit.structured import Access, empty, filled, generic, reshaped


class Output(NamedTuple):
    element: Type
    """In StableHLO's terms."""
    dims: Sequence[int]
    """The dimensions of the domain that index it."""
    initial: Value | None = None
    """A scalar that it starts filled with, or a tensor to update. Otherwise it is only written."""


Work = Callable[[NestBuilder, Point, Terms], Sequence[Term]]
"""Computes the outputs' elements at a point, given a way to get their present ones."""


def loop_nest(
    tensors: Tensors,
    domain: Shape,
    outputs: Sequence[Output],
    work: Work,
    reduced: Sequence[int] = (),
) -> list[Value]:
    """The tensors that `work` writes when it runs at each point of `domain`."""
    b = tensors.b
    shapes = [tuple(domain[dim] for dim in output.dims) for output in outputs]
    if not prod(domain):
        return [_destination(tensors, *pair) for pair in zip(outputs, shapes)]
    loops = [(dim, size) for dim, size in enumerate(domain) if size != 1]
    starts: list[Value | None] = [None] * len(outputs)
    if reduced and not any(dim in reduced for dim, _ in loops):  # Each element is visited once.
        starts = [output.initial for output in outputs]
        outputs = [output._replace(initial=None) for output in outputs]
    while True:
        kernel = NestBuilder(tensors, [size for _, size in loops])
        try:
            _fill_body(kernel, _point(loops, len(domain)), outputs, starts, work)
            break
        except SplitLoop as split:
            dim, size = loops[split.loop]
            loops[split.loop : split.loop + 1] = (dim, size // split.inner), (dim, split.inner)
            for op in reversed(kernel.body or ()):
                op.remove()
    written: list[Access] = []
    for output in outputs:
        runs: list[Sequence[int | None]] = [
            [i for i, (dim, _) in enumerate(loops) if dim == d] or [None] for d in output.dims
        ]
        shape = tuple(1 if i is None else loops[i][1] for run in runs for i in run)
        index = [ZERO if i is None else affine.dim(i) for run in runs for i in run]
        written.append((_destination(tensors, output, shape), index))
    reductions = [i for i, (dim, _) in enumerate(loops) if dim in reduced]
    assert kernel.body is not None
    op = generic(b, kernel.sizes, reductions, kernel.inputs, written, kernel.body)
    return [reshaped(b, result, shape) for result, shape in zip(op.results, shapes)]


def _point(loops: list[tuple[int, int]], rank: int) -> list[Expr]:
    point = [ZERO] * rank
    for loop, (dim, size) in enumerate(loops):
        point[dim] = point[dim] * size + affine.dim(loop)
    return point


def _fill_body(
    kernel: NestBuilder,
    point: Point,
    outputs: Sequence[Output],
    starts: list[Value | None],
    work: Work,
) -> None:
    assert kernel.body is not None
    b, formats = kernel.b, [encoding_of(output.element) for output in outputs]
    present = [kernel.body.add_arg(format_.storage) for format_ in formats]

    def current() -> list[Term]:
        held = [start or value for start, value in zip(starts, present)]
        return [format_.from_storage(Term(b, value)) for format_, value in zip(formats, held)]

    with b.inside(kernel.body):
        terms = work(kernel, point, current)
        b.add(linalg.Yield.build([f.to_storage(term).value for f, term in zip(formats, terms)]))
    kernel.body.set_args([*kernel.body.args[len(present) :], *present])


def _destination(tensors: Tensors, output: Output, shape: Shape) -> Value:
    b, initial = tensors.b, output.initial
    if initial is not None and initial.type is not initial.element:
        return reshaped(b, initial, shape) if prod(shape) else initial
    blank = empty(b, shape, encoding_of(output.element).storage)
    return blank if initial is None else filled(b, blank, initial)
