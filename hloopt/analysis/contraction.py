"""Seeing a linalg op as matrix products."""

from math import prod
from typing import NamedTuple

from hloopt.analysis.factors import Factor, factors_of
from hloopt.analysis.strides import address, is_regular
from hloopt.core import types
from hloopt.core.nodes import Op
from hloopt.core.types import Shape
from hloopt.dialects import linalg
from hloopt.targets.microkernels import GemmKernel, Number, kernel_for

DEEPEST, BLOCK_DEPTH = 4096, 1024
"""The most terms that one call of a microkernel may add, and the blocks that more are cut into."""
FEW_ROWS = 48
"""A product with fewer waits for a B that comes from memory."""
_FEWEST_COLUMNS = 4
"""With fewer, most lanes of a microkernel would idle."""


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

    def factor(self, side: int) -> Factor:
        return next(one for one in factors_of(self.op) or () if one.operands[0] == side)

    @property
    def matrices(self) -> tuple[int, ...]:
        """The loops of the batch that A has too. The others are as good as more columns."""
        used = {loop for expr in self.op.indexing_maps[self.a].results for loop in expr.dims()}
        return tuple(loop for loop in self.batch if loop in used)

    @property
    def b_bytes(self) -> int:
        """The size of one matrix B, in the type that the microkernel will load."""
        element = self.op.args[self.b if self.kernel else -1].element
        return self.count((*self.k, self.n)) * types.byte_width(element)

    @property
    def kernel(self) -> GemmKernel | None:
        """The microkernel that can load the operands as they lie."""
        a, b = self.factor(self.a), self.stored_b
        kernel = kernel_for(a.narrow.type, self.op.args[-1].element)
        if kernel is None or a.decoding or b is None or not kernel.takes(a.number, b):
            return None
        if self.step(self.b, self.n) != kernel.depth:
            return None
        in_groups = (self.step(side, self.k[-1]) == 1 for side in (self.a, self.b))
        return kernel if kernel.depth == 1 or all(in_groups) else None

    @property
    def stored_b(self) -> Number | None:
        """What B holds, if a microkernel can decode it: any scales must lie along n, or repeat."""
        factor = self.factor(self.b)
        in_rows = all(self.step(scales, self.n) in (0, 1) for scales in factor.operands[1:])
        return factor.stored if in_rows else None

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
    sides = [factor.operands[0] for factor in factors]
    used = {side: {d for expr in maps[side].results for d in expr.dims()} for side in sides}
    found = []
    for n in written:
        a, b = sorted(sides, key=lambda side: n in used[side])
        if n in used[b] - used[a] and sizes[n] >= _FEWEST_COLUMNS:
            m = tuple(loop for loop in parallel if loop not in used[b])
            batch = tuple(loop for loop in parallel if loop in used[b] and loop != n)
            found.append(Contraction(op, sizes, a, b, n, m, k, batch))
    return found


def _written(op: linalg.Structured) -> list[int]:
    """The loop along each dimension of the result; -1 where that is no plain loop."""
    return [-1 if e.dim is None else e.dim for e in op.indexing_maps[-1].results if e.terms]
