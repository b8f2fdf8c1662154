"""A depthwise convolution as runs of pixels that stay in registers.

Neighbouring windows overlap, so a run loads each pixel of the image once for all its taps.
"""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from hloopt.analysis.loops import Space
from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import memref, vector
from hloopt.emit import Builder, Index, Term
from hloopt.emit.views import flat_view
from hloopt.library.microkernels.epilogues import on_vectors
from hloopt.library.microkernels.spans import ColumnSpan
from hloopt.schedule.epilogues import Epilogue
from hloopt.targets.register_blocks import lanes_of
from hloopt.targets.target import Target

_IMAGE, _FILTER, _RESULT = range(3)
_LONGEST_RUN, _MOST_UNROLLED_TAPS = 8, 16


def emit_depthwise(
    b: Builder,
    space: Space,
    buffers: Sequence[Value],
    start: Value | None,
    epilogue: Epilogue | None,
    target: Target,
) -> None:
    """The buffers, like the space's expressions, are the image, the filter, the result and what
    else the epilogue reads. The sums begin at the scalar `start`, or else at the result."""
    image, weights, result = space.exprs[:3]
    loops = sorted(range(len(space.sizes)), key=lambda loop: -abs(image.coefficient(loop)))
    *taps, tap = [loop for loop in loops if space.reductions[loop]]
    (channels,) = weights.dims() & result.dims()
    *outer, along = [loop for loop in loops if loop in result.dims() - {channels}]
    unrolled = space.sizes[tap] <= _MOST_UNROLLED_TAPS
    flat, lanes = [flat_view(b, buffer) for buffer in buffers], lanes_of(target, buffers[0].element)
    run = _Run(b, space, flat, channels, along, taps + [tap] * (not unrolled), tap, start, epilogue)
    pixels, depth = space.sizes[along], space.sizes[channels]
    length, longer = divmod(pixels, ceil(pixels / _LONGEST_RUN))
    middle, whole = longer * (length + 1), depth - depth % lanes
    with b.loops([space.sizes[loop] for loop in outer]) as nest:
        for first, end, count in ((0, middle, length + 1), (middle, pixels, length)):
            for low, high, used in ((0, whole, lanes), (whole, depth, depth - whole)):
                if first < end and low < high:
                    with b.loop(first, end, count) as pixel, b.loop(low, high, lanes) as channel:
                        at = {along: pixel.index, channels: channel.index}
                        span = ColumnSpan(0, lanes, used)
                        run.emit({**dict(zip(outer, nest.indices)), **at}, count, span)


class _Run(NamedTuple):
    b: Builder
    space: Space
    buffers: list[Value]
    channels: int
    along: int
    """The loop over the pixels of a run."""
    summed: list[int]
    tap: int
    """The innermost loop over taps. It is unrolled unless it is among `summed`."""
    start: Value | None
    epilogue: Epilogue | None

    def emit(self, at: dict[int, Index], count: int, span: ColumnSpan) -> None:
        b, element = self.b, self.buffers[_RESULT].element
        if self.start is None:
            totals = [self._load(_RESULT, at, span, pixel) for pixel in range(count)]
        else:
            totals = [b(vector.Broadcast, self.start, to=types.vector([span.width], element))]
            totals *= count
        with b.loops([self.space.sizes[loop] for loop in self.summed], totals) as nest:
            inner = at | dict(zip(self.summed, nest.indices))
            nest.carried = self._row_of_taps(inner, span, [*nest.carried])
        totals = nest.carried
        if self.epilogue:
            totals = self._mapped(self.epilogue, at, span, totals)
        for pixel, total in enumerate(totals):
            self._span(_RESULT, at, span, pixel).store(b, total, self.buffers[_RESULT])

    def _row_of_taps(
        self, at: dict[int, Index], span: ColumnSpan, totals: list[Value]
    ) -> list[Value]:
        b, image = self.b, self.space.exprs[_IMAGE]
        taps = range(1 if self.tap in self.summed else self.space.sizes[self.tap])
        uses: dict[int, list[tuple[int, int]]] = {}
        for pixel in range(len(totals)):
            for tap in taps:
                place = pixel * image.coefficient(self.along) + tap * image.coefficient(self.tap)
                uses.setdefault(place, []).append((pixel, tap))
        weights = [self._load(_FILTER, at, span, 0, tap) for tap in taps]
        for _, pairs in sorted(uses.items()):
            x = self._load(_IMAGE, at, span, *pairs[0])
            for pixel, tap in pairs:
                totals[pixel] = b(vector.Fma, x, weights[tap], totals[pixel])
        return totals

    def _mapped(
        self, epilogue: Epilogue, at: dict[int, Index], span: ColumnSpan, totals: list[Value]
    ) -> list[Value]:
        body, results = epilogue.op.block, []
        arguments: list[Value | None] = [None] * len(body.args)
        for pixel, arguments[epilogue.total] in enumerate(totals):
            for operand, position in enumerate(epilogue.read, _RESULT + 1):
                if pixel == 0 or self.space.exprs[operand].coefficient(self.along):
                    arguments[position] = self._load(operand, at, span, pixel)
            results.append(on_vectors(self.b, body, arguments, span.width))
        return results

    def _span(
        self, operand: int, at: dict[int, Index], span: ColumnSpan, pixel: int, tap: int = 0
    ) -> ColumnSpan:
        expr = self.space.exprs[operand]
        shift = pixel * expr.coefficient(self.along) + tap * expr.coefficient(self.tap)
        steps = [(index, expr.coefficient(loop)) for loop, index in at.items()]
        return span._replace(start=self.b.offset(steps, expr.constant + shift))

    def _load(
        self, operand: int, at: dict[int, Index], span: ColumnSpan, pixel: int, tap: int = 0
    ) -> Value:
        b, buffer, own = self.b, self.buffers[operand], self._span(operand, at, span, pixel, tap)
        if not self.space.exprs[operand].coefficient(self.channels):
            return b(memref.Load, buffer, [b.index(own.start)])
        loaded = Term(b, own.load(b, buffer))
        return (loaded.to(self.buffers[_RESULT].element) if operand < _RESULT else loaded).value
