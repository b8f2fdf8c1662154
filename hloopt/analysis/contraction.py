"""Seeing a linalg op as matrix products."""

from math import prod
from typing import NamedTuple

from hloopt.analysis.strides import address, is_regular
from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Shape
from hloopt.dialects import arith, linalg
from hloopt.targets.microkernels import GemmKernel, kernel_for

DEEPEST, BLOCK_DEPTH = 4096, 1024
"""The most terms that one call of a microkernel may add, and the blocks that more are cut into."""
_FEWEST_COLUMNS = 4
"""With fewer, most lanes of a microkernel would idle."""
_FLOAT_OPS: tuple[type[Op], ...] = arith.AddF, arith.MulF, arith.ExtF
_INTEGER_OPS: tuple[type[Op], ...] = arith.AddI, arith.MulI, arith.ExtSI


class Contraction(NamedTuple):
    """`C[batch, m, n] += A[batch, m, k] * B[batch, k, n]`, where m, k and batch may be any
    number of loops, and n is the one along C's last dimension."""

    op: linalg.Structured
    sizes: Shape
    a: int
    b: int
    """Positions among the operands."""
    n: int
    m: tuple[int, ...]
    k: tuple[int, ...]
    batch: tuple[int, ...]

    def count(self, loops: tuple[int, ...]) -> int:
        return prod(self.sizes[loop] for loop in loops)

    @property
    def b_bytes(self) -> int:
        """The size of one matrix B, in the type that it is multiplied in."""
        element = self.kernel.operand if self.kernel else self.op.args[-1].element
        return self.count((*self.k, self.n)) * types.byte_width(element)

    @property
    def kernel(self) -> GemmKernel | None:
        """The microkernel that can load the operands as they lie, with no conversion."""
        a, b, total = (self.op.args[side].element for side in (self.a, self.b, -1))
        kernel = kernel_for(a, total) if a is b else None
        if kernel is None or self.step(self.b, self.n) != kernel.depth:
            return None
        in_groups = (self.step(side, self.k[-1]) == 1 for side in (self.a, self.b))
        return kernel if kernel.depth == 1 or all(in_groups) else None

    @property
    def is_ready(self) -> bool:
        return self.kernel is not None

    def step(self, side: int, loop: int) -> int:
        """How far a step of a loop moves in an operand, within one of its blocks."""
        place = address(self.op.args[side], self.op.indexing_maps[side].results)
        steps = (f for atom, f in place.terms if atom[0] == "mod" and atom[1].dim == loop)
        return next(steps, place.coefficient(loop))


def contraction_of(op: Op) -> Contraction | None:
    """The op as it stands, if it is a contraction that a microkernel could compute."""
    ways = orientations(op)
    return ways[-1] if ways and ways[-1].n == _written(ways[-1].op)[-1] else None


def orientations(op: Op) -> list[Contraction]:
    """The op with each loop as n that could be, if its result were stored with that loop last."""
    if not isinstance(op, linalg.Structured) or (factors := factors_of(op)) is None:
        return []
    element = op.args[-1].element
    if not all(map(is_regular, op.args)) or kernel_for(element, element) is None:
        return []
    maps, sizes, written = op.indexing_maps, op.loop_sizes(), _written(op)
    parallel = [loop for loop, kind in enumerate(op.iterator_types) if kind == "parallel"]
    k = tuple(loop for loop in range(len(sizes)) if loop not in parallel)
    if not k or sorted(written) != parallel:
        return []
    used = {side: {d for expr in maps[side].results for d in expr.dims()} for side in factors}
    found = []
    for n in written:
        a, b = sorted(factors, key=lambda side: n in used[side])
        if n in used[b] - used[a] and sizes[n] >= _FEWEST_COLUMNS:
            m = tuple(loop for loop in parallel if loop not in used[b])
            batch = tuple(loop for loop in parallel if loop in used[b] and loop != n)
            found.append(Contraction(op, sizes, a, b, n, m, k, batch))
    return found


def _written(op: linalg.Structured) -> list[int]:
    """The loop along each dimension of the result; -1 where that is no plain loop."""
    return [-1 if e.dim is None else e.dim for e in op.indexing_maps[-1].results if e.terms]


def factors_of(op: linalg.Structured) -> tuple[int, int] | None:
    """The operands x and y, if the body is `out + x * y`, each perhaps widened."""
    body = op.block
    if len(body.last.args) != 1:
        return None
    add, multiply, widen = _FLOAT_OPS if types.is_float(body.last.args[0].type) else _INTEGER_OPS
    total = body.last.args[0].made_by(add)
    if total is None or body.args[-1] not in total.args:
        return None
    product = total.args[total.args[0] is body.args[-1]].made_by(multiply)
    if product is None:
        return None
    x, y = (_unwidened(value, widen) for value in product.args)
    return (x.index, y.index) if x is not y and {x, y} <= set(body.args[:-1]) else None


def _unwidened(value: Value, widen: type[Op]) -> Value:
    """A bool is left as it is: a pack would widen it with no sign."""
    widening = value.made_by(widen)
    return widening.args[0] if widening and widening.args[0].type is not types.i1 else value
