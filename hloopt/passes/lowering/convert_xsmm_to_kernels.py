# /// pass
# summary = "Generate register-blocked vector code for each xsmm op."
# stage = "lowering"
# accepts = "buffer"
# ///

from collections.abc import Iterator
from math import ceil, gcd
from typing import NamedTuple

from hloopt.core import affine, types
from hloopt.core.nodes import Value
from hloopt.dialects import memref, vector, xsmm
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder, Index, Term
from hloopt.passes.lowering.xsmm_pointwise import emit_pointwise
from hloopt.targets.register_blocks import block_height, block_width, lanes_of
from hloopt.targets.target import Target, target_of

_LINE = 64
"""Bytes."""


def run(module: Module) -> bool:
    ops = module.find(xsmm.Microkernel)
    for op in ops:
        b, target = Builder.before(op), target_of(module)
        if isinstance(op, xsmm.Product):
            _multiply(b, op, target)
        elif isinstance(op, xsmm.Pointwise) and op.kind != "transpose":
            emit_pointwise(b, op, target)
        else:
            _transpose(b, op.args[0], op.args[1], target)
        op.remove()
    hints = module.find(xsmm.Prefetch)
    for hint in hints:
        hint.remove()
    return bool(ops or hints)


class _Span(NamedTuple):
    """Columns that one vector value holds. LLVM gives it as many registers as it needs."""

    start: Index
    width: int
    used: int

    def _operands(self, b: Builder, row: list[Index]) -> tuple[list[Value], list[Value]]:
        mask = [int(lane < self.used) for lane in range(self.width)]
        index = [b.index(at) for at in (*row, self.start)]
        return index, [b.table(mask, types.i1)] if self.used < self.width else []

    def load(self, b: Builder, source: Value, *row: Index) -> Value:
        index, mask = self._operands(b, [*row])
        type_ = types.vector([self.width], source.element)
        if not mask:
            return b(vector.Load, source, index, to=type_)
        return b(vector.MaskedLoad, source, index, *mask, b.constant(0, type_), to=type_)

    def store(self, b: Builder, value: Value, target: Value, *row: Index) -> None:
        index, mask = self._operands(b, [*row])
        b.add(
            vector.MaskedStore.build(target, index, *mask, value)
            if mask
            else vector.Store.build(value, target, index)
        )


def _spans(b: Builder, start: Index, columns: int, lanes: int) -> Iterator[_Span]:
    """Powers of two, which LLVM splits evenly, and then one masked register."""
    done = 0
    while (left := columns - done) > 0:
        width = max(lanes, 1 << left.bit_length() - 1)
        yield _Span(b.offset([(start, 1)], done), width, min(width, left))
        done += width


def _multiply(b: Builder, op: xsmm.Product, target: Target) -> None:
    (rows, columns), lanes = op.c.shape, lanes_of(target, op.c.element)
    width = block_width(target, op.c.element, rows)
    hint = op.preceding.matrix if isinstance(op.preceding, xsmm.Prefetch) else None
    # With few registers a step is short, and the loop's own instructions would hold it up.
    unroll = gcd(op.a.shape[-1], 32 // target.vectors.registers)
    whole = columns - columns % width
    for first, end, step in ((0, whole, width), (whole, columns, columns - whole)):
        if first == end:
            continue
        # The rows are shared out evenly, so that no block is left with too few to keep busy.
        blocks = ceil(rows / block_height(target, ceil(step / lanes)))
        height, taller = divmod(rows, blocks)
        middle = taller * (height + 1)
        with b.loop(first, end, step) as panel:
            spans = list(_spans(b, panel.index, step, lanes))
            for top, bottom, size in ((0, middle, height + 1), (middle, rows, height)):
                if top < bottom:
                    with b.loop(top, bottom, size) as block:
                        own = [b.offset([(block.index, 1)], i) for i in range(size)]
                        _Block(b, op, own, spans).emit(unroll, hint)


class _Block(NamedTuple):
    """A part of C that stays in registers for the whole sum."""

    b: Builder
    op: xsmm.Product
    rows: list[Index]
    spans: list[_Span]

    def emit(self, unroll: int, hint: Value | None) -> None:
        b, op = self.b, self.op
        cells = [(row, span) for row in self.rows for span in self.spans]
        zeros = [b.constant(0, types.vector([span.width], op.c.element)) for _, span in cells]
        initial = zeros if op.beta_0 else [span.load(b, op.c, row) for row, span in cells]
        *batches, depth = op.b.shape[:-1]
        with b.loops(batches, initial) as nest:
            with b.loop(0, depth, unroll, nest.carried) as loop:
                if hint is not None:
                    self._prefetch(hint, loop.index)
                for step in range(unroll):
                    k = b.offset([(loop.index, 1)], step)
                    loop.carried = self._step([*map(b.index, (*nest.indices, k))], loop.carried)
            nest.carried = loop.carried
        fused = op if isinstance(op, xsmm.FusedBrgemm) else None
        bias = fused and fused.bias
        biases = {span: span.load(b, bias) for span in self.spans} if bias else {}
        for (row, span), value in zip(cells, nest.carried):
            total = Term(b, value) + biases[span] if biases else Term(b, value)
            span.store(b, (total.max(0) if fused and fused.relu else total).value, op.c, row)

    def _step(self, index: list[Value], totals: list[Value]) -> list[Value]:
        """Add the outer product of a column of A and a row of B."""
        b, (*batch, k) = self.b, index
        right, old, new = [span.load(b, self.op.b, *index) for span in self.spans], iter(totals), []
        for row in self.rows:
            left = b(memref.Load, self.op.a, [*batch, b.index(row), k])
            for part in right:
                x = b(vector.Broadcast, left, to=part.type)
                new.append(self._multiply_add(x, part, next(old)))
        return new

    def _multiply_add(self, x: Value, y: Value, total: Value) -> Value:
        if types.is_float(total.type):
            return self.b(vector.Fma, x, y, total)
        return (Term(self.b, x) * y + total).value

    def _prefetch(self, matrix: Value, k: Index) -> None:
        """Each block takes a share of the rows, and asks for each line in turn."""
        b, (depth, columns), total = self.b, matrix.shape, self.op.c.shape[0]
        per_line = _LINE // types.byte_width(matrix.type)
        lines = 1 << (ceil(columns / per_line) - 1).bit_length()
        steps = max(lines, 1 << (total // len(self.rows)).bit_length() - 1)
        top, step = affine.dim(0), affine.dim(1)
        row = top * depth // total + step // steps
        # By its last element: a line that straddles two panels came with the earlier one.
        column = (step // (steps // lines) % lines + 1) * per_line - 1
        index = [b.index(b.evaluate(expr, [self.rows[0], k])) for expr in (row, column)]
        b.add(
            memref.Prefetch.build(
                matrix, index, is_write=False, locality_hint=2, is_data_cache=True
            )
        )


def _transpose(b: Builder, source: Value, result: Value, target: Target) -> None:
    """Square blocks, by interleaving halves. The last block of each side overlaps its neighbour."""
    size = min(16, lanes_of(target, source.element), 1 << min(source.shape).bit_length() - 1)
    half = size // 2
    with b.loops([ceil(extent / size) for extent in source.shape]) as nest:
        starts = [b.offset([(index, size)]) for index in nest.indices]
        top, left = (
            Term(b, b.index(start)).min(extent - size).value if extent % size else start
            for start, extent in zip(starts, source.shape)
        )
        rows = [
            _Span(left, size, size).load(b, source, b.offset([(top, 1)], i)) for i in range(size)
        ]
        zips = [[at + i + side for i in range(half) for side in (0, size)] for at in (0, half)]
        for _ in range(size.bit_length() - 1):
            rows = [
                b(vector.Shuffle, rows[i], rows[i + half], mask=order)
                for i in range(half)
                for order in zips
            ]
        for i, row in enumerate(rows):
            _Span(top, size, size).store(b, row, result, b.offset([(left, 1)], i))
