"""A matrix transposed in registers."""

from math import ceil

from hloopt.core.nodes import Value
from hloopt.dialects import vector
from hloopt.emit import Builder, Term
from hloopt.library.microkernels.spans import ColumnSpan
from hloopt.targets.register_blocks import lanes_of
from hloopt.targets.target import Target


def emit_transpose(b: Builder, source: Value, result: Value, target: Target) -> None:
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
            ColumnSpan(left, size, size).load(b, source, b.offset([(top, 1)], i))
            for i in range(size)
        ]
        zips = [[at + i + side for i in range(half) for side in (0, size)] for at in (0, half)]
        for _ in range(size.bit_length() - 1):
            rows = [
                b(vector.Shuffle, rows[i], rows[i + half], mask=order)
                for i in range(half)
                for order in zips
            ]
        for i, row in enumerate(rows):
            ColumnSpan(top, size, size).store(b, row, result, b.offset([(left, 1)], i))
