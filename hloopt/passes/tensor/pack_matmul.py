# /// pass
# summary = "Copy the operands of contractions into the layout that the microkernels read fastest."
# stage = "tensor"
# accepts = "tensor"
# options.block = { type = "ints", default = [], help = "Block both operands by m,n,k. By default B is cut into panels as deep as K, where that pays." }
# ///
"""The contraction keeps its loops and its result: only its maps change, to `n floordiv 64`
and `n mod 64`. So nothing needs unpacking, and a last, partial block is never read past its end.
"""

from collections.abc import Sequence

from hloopt.analysis.contraction import Contraction, contraction_of
from hloopt.analysis.strides import address
from hloopt.core import affine, types
from hloopt.core.affine import Expr, Map
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type
from hloopt.dialects import linalg, scf, tensor
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.emit.structured import copied, empty
from hloopt.errors import Error
from hloopt.passes.tensor.untiled import untouched_generics
from hloopt.schedule.budgets import budgets_of
from hloopt.schedule.packs import is_packed_once, layer_of
from hloopt.targets.microkernels import GemmKernel, fastest_kernel
from hloopt.targets.register_blocks import block_width, lanes_of, panel_width
from hloopt.targets.target import Target, target_of

_FEWEST_ROWS_TO_REARRANGE, _FEWEST_ROWS_TO_COMPACT = 4, 24
"""How often B must be reused for a copy to pay."""

Layout = tuple[list[int], dict[int, int]]
"""The loops that index a packed operand, outermost first, and the block size of some."""


def run(module: Module, *, block: list[int]) -> bool:
    if block and (len(block) != 3 or min(block) < 1):
        raise Error("--pack-matmul: 'block' takes three positive sizes, m,n,k")
    changed = False
    for found in filter(None, map(contraction_of, untouched_generics(module))):
        if block:
            element, layouts = found.op.result.element, _blocked(found, *block)
        else:
            kernel = _kernel(found, target := target_of(module))
            element, layouts = kernel.operand, _chosen(found, kernel, target)
        for position, layout in layouts.items():
            _pack(found, position, layout, element)
            changed = True
    return changed


def _kernel(c: Contraction, target: Target) -> GemmKernel:
    operands = [c.op.args[side].element for side in (c.a, c.b)]
    return fastest_kernel(target, operands, c.op.result.element, c.count(c.m), c.sizes[c.k[-1]])


def _loops_of(c: Contraction, position: int) -> list[int]:
    used = {loop for expr in c.op.indexing_maps[position].results for loop in expr.dims()}
    return [loop for loop in (*c.batch, *c.m, c.n, *c.k) if loop in used]


def _blocked(c: Contraction, m: int, n: int, k: int) -> dict[int, Layout]:
    wanted = {c.a: {**dict.fromkeys(c.m[-1:], m), c.k[-1]: k}, c.b: {c.k[-1]: k, c.n: n}}
    layouts = {}
    for position, blocks in wanted.items():
        loops = _loops_of(c, position)
        layouts[position] = loops, {loop: size for loop, size in blocks.items() if loop in loops}
    return layouts


def _chosen(c: Contraction, kernel: GemmKernel, target: Target) -> dict[int, Layout]:
    op, rows = c.op, c.count(c.m)
    element, budgets = kernel.operand, budgets_of(target)
    fewest = _FEWEST_ROWS_TO_COMPACT if c.is_ready else _FEWEST_ROWS_TO_REARRANGE
    if rows < fewest and not is_packed_once(c):
        return {}
    layouts: dict[int, Layout] = {}
    groups = {c.k[-1]: kernel.depth} if kernel.depth > 1 else {}
    if op.args[c.a].element is not element or (groups and c.step(c.a, c.k[-1]) != 1):
        layouts[c.a] = _loops_of(c, c.a), {}
    place = address(op.args[c.b], op.indexing_maps[c.b].results)
    reach = sum(abs(place.coefficient(loop)) * (c.sizes[loop] - 1) for loop in (*c.k, c.n))
    width, loops = panel_width(target, kernel.accumulator), _loops_of(c, c.b)
    if is_packed_once(c):
        width = block_width(target, kernel.accumulator, rows)
        if width < c.sizes[c.n] < width * 4 / 3:  # A second, nearly empty panel is not stored.
            width //= 2
    elif c.count(c.k) * width * types.byte_width(element) > budgets.panel:
        # With one vector to a row, a microkernel would load more often than it multiplies.
        width = max(width // 2, 2 * lanes_of(target, kernel.accumulator))
    ready = place.coefficient(c.n) == kernel.depth and op.args[c.b].element is element
    size = c.count((*c.k, c.n)) * types.byte_width(element)
    if size > (target.caches.l1 if is_packed_once(c) else budgets.cached) and c.sizes[c.n] > width:
        layouts[c.b] = loops, {c.n: width, **groups}
    elif not ready or reach * types.byte_width(element) > max(budgets.cached, size):
        layouts[c.b] = [*(loop for loop in loops if loop != c.n), c.n], groups
    return layouts


def _pack(c: Contraction, position: int, layout: Layout, element: Type) -> None:
    op, maps, (loops, blocks) = c.op, list(c.op.indexing_maps), layout
    index = [affine.dim(loop) // blocks.get(loop, 1) for loop in loops]
    index += [affine.dim(loop) % size for loop, size in blocks.items()]
    op.set_arg(position, _copy(c, position, layout, index, element))
    maps[position] = Map(len(c.sizes), tuple(index))
    op.update(indexing_maps=maps)
    scalar = op.block.args[position]
    if scalar.type is not element:
        scalar.retype(element)
        for widening in scalar.users if element is op.result.element else ():
            widening.replace([scalar])
    _keep_sizes(c)


def _copy(c: Contraction, position: int, layout: Layout, index: list[Expr], element: Type) -> Value:
    """A linalg.pack where that can say it: for a whole tensor, in whole blocks, not widened."""
    source, read = c.op.args[position], c.op.indexing_maps[position].results
    if (layer := layer_of(source)) and source.element is element:
        return _layer_of_copy(c, layer, read, layout[0], index)
    b, (loops, blocks) = Builder.before(_outside_loops(c.op, source)), layout
    blank = empty(b, [expr.bounds(c.sizes)[1] + 1 for expr in index], element)
    dims = [expr.dim for expr in read]
    whole = len(dims) == len(loops) and set(dims) == set(loops)
    even = all(c.sizes[loop] % size == 0 for loop, size in blocks.items())
    if blocks and whole and even and source.element is element:
        tiled, order = ([dims.index(loop) for loop in some] for some in (blocks, loops))
        return b.add(linalg.Pack.of(source, blank, tiled, [*blocks.values()], order)).result
    own = affine.renumbering(loops, len(c.sizes))
    reading, writing = ([expr.substitute(own) for expr in exprs] for exprs in (read, index))
    return copied(b, [c.sizes[loop] for loop in loops], (source, reading), (blank, writing))


def _layer_of_copy(
    c: Contraction,
    layer: tensor.ExtractSlice,
    read: Sequence[Expr],
    loops: list[int],
    index: list[Expr],
) -> Value:
    """All the layers of a stack of weights are packed, so that it can be done once."""
    stack, each = layer.source, affine.dim(len(loops))
    b, own = Builder.before(_outside_loops(c.op, stack)), affine.renumbering(loops, len(c.sizes))
    shape = [expr.bounds(c.sizes)[1] + 1 for expr in index]
    reading, writing = ([each, *(e.substitute(own) for e in exprs)] for exprs in (read[1:], index))
    blank = empty(b, [stack.shape[0], *shape], stack.element)
    sizes = [*(c.sizes[loop] for loop in loops), stack.shape[0]]
    packed = copied(b, sizes, (stack, reading), (blank, writing))
    offsets = [layer.mixed_offsets[0], *[0] * len(shape)]
    return (
        Builder.before(c.op)
        .add(tensor.ExtractSlice.of(packed, offsets, [1, *shape], drop=[0]))
        .result
    )


def _outside_loops(op: Op, source: Value) -> Op:
    """The outermost loop around an op that does not change its operand; or else the op."""
    while op.parent is not source.home and isinstance(op.enclosing, scf.While | scf.For):
        op = op.enclosing
    return op


def _keep_sizes(c: Contraction) -> None:
    """A loop that is now only divided needs another operand to give its size."""
    op = c.op
    indexed = {expr.dim for one in op.indexing_maps for expr in one.results}
    for loop in (loop for loop in range(len(c.sizes)) if loop not in indexed):
        *inputs, output = op.args
        *maps, written = op.indexing_maps
        op.set_args([*inputs, empty(Builder.before(op), [c.sizes[loop]], types.i8), output])
        op.update(
            indexing_maps=[*maps, Map.picking(len(c.sizes), [loop]), written],
            segments=(len(inputs) + 1, 1),
        )
        *known, total = op.block.args
        op.block.set_args([*known, op.block.add_arg(types.i8), total])
