"""A sweep over the scores as an scf.forall.

A task is one strip. If something is summed along columns, it is many strips, which add into the
task's own totals. It first skips the blocks that the mask hides, and runs again on all of them if
that was not exact.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hloopt.core import affine, types
from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import arith, linalg, scf, tensor
from hloopt.dialects.common.shaped import static_sizes_of
from hloopt.emit import Builder, Index, Term
from hloopt.emit.structured import copied, empty, generic
from hloopt.schedule.attention.hidden import HiddenScores, Magnitudes
from hloopt.schedule.attention.masks import Mask, inline_masks, mask_of, visible_columns
from hloopt.schedule.attention.scores import MAKE_ROWS, MAKE_SCORES, USE_UP, Member, Role, Scores
from hloopt.schedule.attention.sizes import block_columns, strip_height, task_height
from hloopt.schedule.attention.strips import Plan, Strip, Window, side_along, tile_of, zeros
from hloopt.schedule.attention.sweeps import Sweep
from hloopt.targets.register_blocks import panel_width
from hloopt.targets.target import Target

_FEWEST_BLOCKS_TO_SKIP = 3


def tile_sweep(sweep: Sweep, target: Target) -> None:
    """Replace the results of a sweep's ops, and remove those that no later sweep needs."""
    scores, last = sweep.scores, sweep.scores.members[-1].op
    inline_masks(scores)
    replacements = _Tasks(Builder.before(last), scores, target).emit()
    assert last.parent is not None
    following = last.following
    for op in sweep.moved:
        last.parent.insert(op, following)
    for old, new in replacements:
        old.replace_uses(new)
    for op in reversed([member.op for member in scores.members]):
        if not any(result.used for result in op.results):
            op.remove()


class _Skipping(NamedTuple):
    mask: Mask
    magnitudes: Magnitudes
    firsts: Value
    lasts: Value


class _Tasks:
    def __init__(self, b: Builder, scores: Scores, target: Target) -> None:
        self.b, self.scores, self.target = b, scores, target
        panel = panel_width(target, scores.members[0].op.result.element)
        packs = {
            member: self._pack(member, side, panel)
            for member in scores.members
            if member.role in (Role.SCORE_PRODUCT, Role.ROW_PRODUCT)
            and (side := side_along(member, scores, scores.column)) is not None
        }
        self.plan = Plan(scores, block_columns(panel), panel, packs)
        self.height = strip_height(scores, target)
        self.blocks = -(-scores.shape[scores.column] // self.plan.width)
        self.skipping = self._skipping()

    def _pack(self, member: Member, side: int, panel: int) -> Value:
        """As `[batch, n / panel, k, panel]`."""
        op, sizes, scores = member.op, member.op.loop_sizes(), self.scores
        batch = [member.loops[axis] for axis in member.axes_of(side) if axis in scores.batch]
        kept = [*batch, member.loops[scores.column], member.depth_loop]
        loops, sizes = affine.renumbering(kept, len(sizes)), tuple(sizes[loop] for loop in kept)
        *lead, k, n = (loops[loop] for loop in kept)
        k, n = (n, k) if member.role is Role.SCORE_PRODUCT else (k, n)
        index = [*lead, n // panel, k, n % panel]
        shape = [*(expr.bounds(sizes)[1] + 1 for expr in index[:-1]), panel]
        source = op.inputs[side], [e.substitute(loops) for e in op.indexing_maps[side].results]
        return copied(self.b, sizes, source, (empty(self.b, shape, op.result.element), index))

    def _skipping(self) -> _Skipping | None:
        b, scores = self.b, self.scores
        if self.blocks < _FEWEST_BLOCKS_TO_SKIP or (mask := mask_of(scores)) is None:
            return None
        firsts, lasts = visible_columns(b, scores, mask)
        assert firsts.op is not None
        skipping = _Skipping(mask, Magnitudes(firsts.op), firsts, lasts)
        # A trial, whose ops are dropped, shows whether the check can be made.
        with b.inside(Block()) as trial:
            totals = {value: b.constant(0, value.element) for value in scores.made_by(MAKE_ROWS)}
            place = dict.fromkeys([*scores.batch, scores.row], 0)
            check = HiddenScores(b, scores, mask, skipping.magnitudes, place, totals).are_harmless()
        for op in reversed(trial.contents()):
            op.remove()
        return None if check is None else skipping

    def emit(self) -> list[tuple[Value, Value]]:
        """Returns each result that is needed, and what replaces it."""
        b, scores, rows = self.b, self.scores, self.scores.shape[self.scores.row]
        batch = [scores.shape[axis] for axis in scores.batch]
        self.outputs = [
            (member, value)
            for member in scores.members
            for value in member.op.results
            if member.role not in MAKE_SCORES and self._is_needed(value)
        ]
        size = task_height(scores, self.target)
        count, rest = divmod(rows, size)
        wholes: Sequence[Value] = [
            empty(b, shape, value.element)
            for member, value in self.outputs
            for shape in [
                [*batch, count + bool(rest), scores.shape[scores.column], member.depth]
                if member.role is Role.COLUMN_PRODUCT
                else value.shape
            ]
        ]
        for first, tasks, height in [(0, count, size), *[(count, 1, rest)] * bool(rest)]:
            loop = b.add(scf.Forall.of([*batch, tasks], wholes))
            with b.inside(loop.block, loop.block.last):
                *indices, counter = loop.counters
                part = b.offset([(counter, 1)], first)
                window: dict[int, tuple[Index, int]] = {
                    axis: (index, 1) for axis, index in zip(scores.batch, indices)
                }
                window[scores.row] = b.offset([(part, size)]), height
                for output, own, whole in zip(
                    self.outputs, self._task(window), loop.shared_outputs
                ):
                    self._write(loop, *output, own, whole, window, part)
            wholes = loop.results
        return [
            (value, self._summed(member, whole) if member.role is Role.COLUMN_PRODUCT else whole)
            for (member, value), whole in zip(self.outputs, wholes)
        ]

    def _is_needed(self, value: Value) -> bool:
        """Whether it is read after the sweep, perhaps by way of scores that are made again."""
        makers: dict[Op, bool] = {
            member.op: member.role in MAKE_SCORES for member in self.scores.members
        }
        return any(
            user not in makers or (makers[user] and any(map(self._is_needed, user.results)))
            for user in value.users
        )

    def _task(self, window: Window) -> Sequence[Value]:
        """The task's own part of each output."""
        b, rows, blanks = self.b, window[self.scores.row][1], []
        for member, value in self.outputs:
            is_column = member.role is Role.COLUMN_PRODUCT
            shape = [self.scores.shape[self.scores.column] if is_column else rows]
            shape += [member.depth] if member.role in USE_UP else []
            blanks.append(empty(b, shape, value.element))
        if self.skipping is None:
            return self._strips(window, blanks, None)[1:]

        def attempt(state: Sequence[Value]) -> Sequence[Value]:
            number = Term(b, state[0])
            exact, *parts = self._strips(window, state[1:], number.eq(0))
            return [Term(b, exact).select(2, number + 1).value, *parts]

        return b.repeat([b.constant(0), *blanks], lambda s: (Term(b, s[0]) < 2).value, attempt)[1:]

    def _strips(self, window: Window, blanks: Sequence[Value], skips: Term | None) -> list[Value]:
        """Whether all skips were exact, and the outputs."""
        b, (top, rows) = self.b, window[self.scores.row]
        sums = [member.role is Role.COLUMN_PRODUCT for member, _ in self.outputs]
        state = [b.constant(1, types.i1)]
        state += [zeros(b, blank) if is_sum else blank for blank, is_sum in zip(blanks, sums)]
        whole = rows - rows % self.height
        for first, end, height in ((0, whole, self.height), (whole, rows, rows - whole)):
            if first == end:
                continue
            with b.loop(first, end, height, state) as loop:
                exact, *parts = loop.carried
                own = {**window, self.scores.row: (b.offset([(top, 1), (loop.index, 1)]), height)}
                totals: dict[Value, Value] = {
                    v: p for (_, v), p, is_sum in zip(self.outputs, parts, sums) if is_sum
                }
                strip = Strip(b, self.plan, own, totals)
                if self.skipping is None or skips is None:
                    strip.emit(0, self.blocks)
                else:
                    exact = self._skip(strip, self.skipping, skips, exact)
                for i, (_, value) in enumerate(self.outputs):
                    part = strip.values[value]
                    if not sums[i]:
                        offsets = [loop.index, 0][: part.rank]
                        part = b.add(
                            tensor.InsertSlice.of(part, parts[i], offsets, part.shape)
                        ).result
                    parts[i] = part
                loop.carried = [exact, *parts]
            state = loop.carried
        return state

    def _skip(self, strip: Strip, skipping: _Skipping, skips: Term, exact: Value) -> Value:
        """Emit a strip from its first visible block to its last. Returns `exact` and its check."""
        b, scores, width = self.b, self.scores, self.plan.width
        axes = [axis for axis in skipping.mask.axes if axis != scores.column]

        def place_of(row: Index) -> dict[int, Index]:
            place = {axis: start for axis, (start, _) in strip.window.items()}
            return {**place, scores.row: b.offset([(place[scores.row], 1), (row, 1)])}

        none = [b.constant(number, types.i32) for number in (scores.shape[scores.column], -1)]
        with b.loop(0, strip.height if scores.row in axes else 1, carried=none) as loop:
            index = [b.index(place_of(loop.index)[axis]) for axis in axes]
            first, last = (Term(b, b(tensor.Extract, one, index)) for one in skipping[2:])
            loop.carried = [first.min(loop.carried[0]).value, last.max(loop.carried[1]).value]
        first, last = (Term(b, value).to(types.index) for value in loop.carried)
        first, end = (
            skips.select(first / width, 0),
            skips.select((last + width) / width, self.blocks),
        )
        strip.emit(first.value, end.value)
        checked = (end - first).eq(self.blocks).select(0, first.like(strip.height))
        with b.loop(0, checked.value, carried=[exact]) as loop:
            totals = {
                value: b(tensor.Extract, strip.values[value], [loop.index])
                for value in scores.made_by(MAKE_ROWS)
            }
            hidden = HiddenScores(b, scores, *skipping[:2], place_of(loop.index), totals)
            check = hidden.are_harmless()
            assert check is not None
            loop.carried = [(check & loop.carried[0]).value]
        return loop.carried[0]

    def _write(
        self,
        loop: Op,
        member: Member,
        value: Value,
        own: Value,
        whole: Value,
        window: Window,
        part: Index,
    ) -> None:
        b = self.b
        if member.role is Role.COLUMN_PRODUCT:
            offsets: Sequence[Index] = [
                *(window[axis][0] for axis in self.scores.batch),
                part,
                0,
                0,
            ]
            sizes: Sequence[Index] = [*[1] * (whole.rank - 2), *own.shape]
        else:
            tile, loops = tile_of(b, member, window)
            place = tile.slices[len(member.op.inputs) + value.index]
            index = [loops[member.loops[self.scores.row]]]
            index += [loops[member.depth_loop]] if member.role in USE_UP else []
            destination = place.of(b, whole), place.point
            own = copied(b, static_sizes_of(tile.sizes), (own, index), destination)
            offsets, sizes = place.offsets, place.sizes
        with b.inside(loop.block.last.block):
            b.add(tensor.ParallelInsertSlice.of(own, whole, offsets, sizes))

    def _summed(self, member: Member, parts: Value) -> Value:
        """A column product's result, from the totals of the tasks."""
        b, op, scores = self.b, member.op, self.scores
        order = [member.loops[axis] for axis in (*scores.batch, scores.row, scores.column)]
        order.append(member.depth_loop)
        kept = [loop for loop, size in zip(order, parts.shape) if size > 1]
        loops, sizes = affine.renumbering(kept, len(order)), [n for n in parts.shape if n > 1]
        summed = [i for i, loop in enumerate(kept) if op.iterator_types[loop] == "reduction"]
        source = parts, [loops[loop] for loop in order]
        written = [expr.substitute(loops) for expr in op.indexing_maps[-1].results]
        blank = empty(b, op.result.shape, parts.element)
        if not summed:
            return copied(b, sizes, source, (blank, written))
        with b.inside(Block([parts.element] * 2)) as body:
            b.add(linalg.Yield.build([b(arith.AddF, *body.args)]))
        return generic(b, sizes, summed, [source], [(zeros(b, blank), written)], body).result
