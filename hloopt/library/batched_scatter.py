"""Giving a scatter a batching dimension, whose parts threads can update without ever meeting.

No choice here depends on the target, so a sum has the same bits on every machine.
"""

import math
from math import ceil, prod

from hloopt.core import types
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.hlo_builder import HloInserter
from hloopt.emit.stablehlo import Tensor

_TASK, _WINDOW = 1 << 16, 4
"""What pays for a thread, and what it takes to find a window, both in updated elements."""
_MOST_PARTS = 16
_FEWEST_COLUMN_BYTES = 256
"""Threads that share a row should each have several cache lines of it."""
_UPDATES_PER_COPY = 2
"""A private copy must be filled and combined, so it needs this many updates for each element."""


def add_batching(op: hlo.Scatter) -> bool:
    """Replace the op, if there is a way that pays."""
    if (results := _Batcher(op).results()) is None:
        return False
    op.replace(xp.unwrap(results))
    return True


class _Batcher:
    """Holds the operands and the dimension numbers as they change."""

    def __init__(self, op: hlo.Scatter) -> None:
        self.op, b, numbers = op, HloInserter(op), op.scatter_dimension_numbers
        self.inputs, self.updates = xp.wrap(b, op.inputs), xp.wrap(b, op.updates)
        self.indices, self.numbers = Tensor(b, op.scatter_indices), numbers
        self.shape, self.domain = op.result.shape, op.updates[0].shape
        skipped = (*numbers.inserted_window_dims, *numbers.input_batching_dims)
        spanned = [dim for dim in range(len(self.shape)) if dim not in skipped]
        self.whole_spans = {
            dim: own
            for dim, own in zip(spanned, numbers.update_window_dims)
            if self.shape[dim] == self.domain[own]
            and dim not in numbers.scatter_dims_to_operand_dims
        }
        """The updates' dimension for each of the result's that every window covers."""

    def results(self) -> list[Tensor] | None:
        indexed = self.numbers.scatter_dims_to_operand_dims
        leading = [d for d in self.whole_spans if d < max(indexed, default=0) and self.shape[d] > 1]
        if leading:  # Such a window is strided, so it would make poor vectors too.
            for dim in leading:
                self._batch_along(dim, self.whole_spans[dim])
            return self._scatter()
        batches = max((self.shape[dim] for dim in self.numbers.input_batching_dims), default=1)
        spans = self.numbers.update_window_dims
        windows = prod(size for dim, size in enumerate(self.domain) if dim not in spans)
        most = min(_MOST_PARTS, (prod(self.domain) + _WINDOW * windows) // _TASK)
        columns, copies = self._column_blocks(most), self._copies(most)
        if max(columns, copies) <= batches:
            return None
        return self._by_columns(columns) if columns >= min(copies, 4) else self._by_copies(copies)

    def _scatter(self) -> list[Tensor]:
        return xp.make_all(
            hlo.Scatter,
            self.inputs,
            self.indices,
            self.updates,
            regions=self.op.take_regions(),
            scatter_dimension_numbers=self.numbers,
        )

    def _index_axis(self, own: int) -> int:
        """Where a dimension of the updates is among those of the indices."""
        position = sum(dim not in self.numbers.update_window_dims for dim in range(own))
        return position + (position >= self.numbers.index_vector_dim)

    def _batch_along(self, dim: int, own: int) -> None:
        """Turn a dimension of the window into a batching one, repeating the indices along it."""
        self._need_vector_dim()
        axis, old, numbers = self._index_axis(own), self.indices.shape, self.numbers
        shape = (*old[:axis], self.inputs[0].shape[dim], *old[axis:])
        self.indices = self.indices.broadcast(shape, _shifted(tuple(range(len(old))), axis))
        self.numbers = numbers._replace(
            update_window_dims=tuple(d for d in numbers.update_window_dims if d != own),
            index_vector_dim=numbers.index_vector_dim + (axis <= numbers.index_vector_dim),
        )
        self._add_batch(dim, axis)

    def _need_vector_dim(self) -> None:
        if self.numbers.index_vector_dim == self.indices.rank:
            self.indices = self.indices.reshape(*self.indices.shape, 1)

    def _add_batch(self, dim: int, new_axis: int) -> None:
        old = self.numbers
        axes = _shifted(old.scatter_indices_batching_dims, new_axis)
        dims, axes = zip(*sorted([*zip(old.input_batching_dims, axes), (dim, new_axis)]))
        self.numbers = old._replace(input_batching_dims=dims, scatter_indices_batching_dims=axes)

    # Blocks of a wide window's columns

    def _column_blocks(self, most: int) -> int:
        if self.whole_spans.get(len(self.shape) - 1) != len(self.domain) - 1:
            return 1
        width, size = self.shape[-1], types.byte_width(self.op.result.type)
        counts = range(1, min(most, width * size // _FEWEST_COLUMN_BYTES) + 1)
        return max((n for n in counts if width % n == 0 and width // n * size % 64 == 0), default=1)

    def _by_columns(self, blocks: int) -> list[Tensor]:
        self.inputs, self.updates = (
            [x.reshape(*x.shape[:-1], blocks, x.shape[-1] // blocks) for x in group]
            for group in (self.inputs, self.updates)
        )
        windows = (*self.numbers.update_window_dims, len(self.domain))
        self.numbers = self.numbers._replace(update_window_dims=windows)
        self._batch_along(len(self.shape) - 1, len(self.domain) - 1)
        return [x.reshape(*self.shape) for x in self._scatter()]

    # Private copies of the result

    def _longest_loop(self) -> int | None:
        batched = self.numbers.scatter_indices_batching_dims
        looped = [d for d in range(len(self.domain)) if d not in self.numbers.update_window_dims]
        free = [dim for dim in looped if self._index_axis(dim) not in batched]
        return max(free, key=self.domain.__getitem__, default=None)

    def _copies(self, most: int) -> int:
        if _neutral(self.op) is None or (own := self._longest_loop()) is None:
            return 1
        paid = prod(self.domain) // (_UPDATES_PER_COPY * prod(self.shape))
        return 1 << max(1, min(most, paid, self.domain[own])).bit_length() - 1

    def _by_copies(self, copies: int) -> list[Tensor]:
        """Each takes a run of the updates. The last is padded with updates that change nothing."""
        self._need_vector_dim()
        own, neutral, combiner = self._longest_loop(), _neutral(self.op), self.op.combiner
        assert own is not None and neutral is not None and combiner is not None
        axis, run, old = self._index_axis(own), ceil(self.domain[own] / copies), self.numbers

        def in_runs(x: Tensor, dim: int, fill: float) -> Tensor:
            padded = x.extended(dim, copies * run, fill)
            return padded.reshape(*x.shape[:dim], copies, run, *x.shape[dim + 1 :])

        (initial,), self.indices = self.inputs, in_runs(self.indices, axis, 0)
        self.updates = [in_runs(self.updates[0], own, neutral)]
        self.inputs = [initial.like(neutral, (copies, *self.shape))]
        self.numbers = old._replace(
            update_window_dims=_shifted(old.update_window_dims, own),
            inserted_window_dims=_shifted(old.inserted_window_dims, 0),
            input_batching_dims=_shifted(old.input_batching_dims, 0),
            scatter_dims_to_operand_dims=_shifted(old.scatter_dims_to_operand_dims, 0),
            index_vector_dim=old.index_vector_dim + (axis < old.index_vector_dim),
        )
        self._add_batch(0, axis)
        return [xp.apply(combiner, initial, self._scatter()[0].reduce(combiner, neutral, 0))]


def _shifted(dims: tuple[int, ...], new: int) -> tuple[int, ...]:
    """Dimensions, after a new one has been inserted."""
    return tuple(dim + (dim >= new) for dim in dims)


def _neutral(op: hlo.Scatter) -> float | None:
    """What a private copy starts from, if the updates may be grouped."""
    element, combiner = op.result.element, op.combiner
    kind, bits = types.kind_of(element), types.bit_width(element)
    if combiner is None or any(value.element is not element for value in (*op.inputs, *op.updates)):
        return None
    neutrals: dict[type[hlo.HloOp], float] = {}
    if kind == "f" and bits >= 32:
        neutrals = {hlo.Add: -0.0, hlo.Maximum: -math.inf, hlo.Minimum: math.inf}
    elif kind in ("i", "u"):
        least = -(1 << bits - 1) if kind == "i" else 0
        neutrals = {hlo.Add: 0, hlo.Maximum: least, hlo.Minimum: least + (1 << bits) - 1}
    return neutrals.get(combiner)
