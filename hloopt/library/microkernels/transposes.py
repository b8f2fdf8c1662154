"""A matrix transposed in registers."""

from math import ceil

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import vector, xsmm
from hloopt.emit import Builder, Term
from hloopt.library.microkernels.spans import ColumnSpan
from hloopt.library.microkernels.steps import regrouped
from hloopt.targets.register_blocks import lanes_of
from hloopt.targets.target import Target


def emit_transpose(b: Builder, op: xsmm.Unary, target: Target) -> None:
    """In square blocks. The last block of each side overlaps its neighbour."""
    (source, result), group = op.args, op.group
    shape = source.shape[0], result.shape[0]
    lane = result.element if group == 1 else types.integer(group * types.bit_width(result.type))
    size = min(16, lanes_of(target, lane), 1 << min(shape).bit_length() - 1)
    with b.loops([ceil(extent / size) for extent in shape]) as nest:
        starts = [b.offset([(index, size)]) for index in nest.indices]
        top, left = (
            Term(b, b.index(start)).min(extent - size).value if extent % size else start
            for start, extent in zip(starts, shape)
        )
        read, written = (ColumnSpan(at, size, size).grouped(b, group) for at in (left, top))
        rows = [read.load(b, source, b.offset([(top, 1)], i)) for i in range(size)]
        wide = [Term(b, row, op.unsigned).to(result.element) for row in rows]
        for i, row in enumerate(transposed(b, [regrouped(row, lane).value for row in wide])):
            elements = regrouped(Term(b, row), result.element)
            written.store(b, elements.value, result, b.offset([(left, 1)], i))


def transposed(b: Builder, rows: list[Value]) -> list[Value]:
    """A square of vectors. Few shuffles reach across 128 bits, so squares of that width are
    transposed first, by interleaving their halves, and then they change places whole."""
    size = len(rows)
    small = min(size, 128 // types.bit_width(rows[0].type))
    half, starts = small // 2, range(0, size, small)
    zips = [
        [start + at + i + side for start in starts for i in range(half) for side in (0, size)]
        for at in (0, half)
    ]
    for _ in range(small.bit_length() - 1):
        rows = [
            b(vector.Shuffle, rows[start + i], rows[start + i + half], mask=order)
            for start in starts
            for i in range(half)
            for order in zips
        ]
    for step in (1 << bit for bit in range(small.bit_length() - 1, size.bit_length() - 1)):
        low = [lane - step + size if lane & step else lane for lane in range(size)]
        masks = low, [lane + step for lane in low]
        rows = [
            b(vector.Shuffle, rows[i & ~step], rows[i | step], mask=masks[bool(i & step)])
            for i in range(size)
        ]
    return rows
