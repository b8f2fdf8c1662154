"""One strip of rows of the scores, a block of columns at a time.

Each phase is a loop over the blocks. Only what a later phase reads is kept for the whole strip,
so the ops are those of the program, in its order, and nothing is rescaled.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hloopt.core import affine
from hloopt.core.affine import Expr
from hloopt.core.nodes import Block, Value
from hloopt.dialects import arith, linalg, tensor
from hloopt.dialects.common.shaped import static_sizes_of
from hloopt.emit import Builder, Index, Term
from hloopt.emit.structured import Access, copied, empty, filled, generic, sliced
from hloopt.schedule.attention.scores import MAKE_SCORES, USE_UP, Member, Role, Scores
from hloopt.schedule.attention.sweeps import phases_of
from hloopt.schedule.tiling.tiles import LoopRange, Symbols, Tile

Window = Mapping[int, tuple[Index, int]]
"""A start and a size along each axis."""
_M, _N, _K = map(affine.dim, range(3))


class Plan(NamedTuple):
    scores: Scores
    width: int
    """The columns in a block."""
    panel: int
    packs: Mapping[Member, Value]
    """For a product, its operand that runs along the columns, in panels."""


def tile_of(b: Builder, member: Member, window: Window) -> tuple[Tile, list[Expr]]:
    """A member's tile, and each of its loops in those of the tile. An axis that the window lacks
    is left out."""
    symbols, spans = Symbols(b), {}
    for axis, loop in member.loops.items():
        start, size = window.get(axis, (0, 1))
        spans[loop] = LoopRange(symbols.of(start), size)
    sizes = member.op.loop_sizes()
    tile = Tile(symbols, member.op, sizes, spans, compact=True)
    return tile, affine.renumbering(tile.kept, len(sizes))


def side_along(member: Member, scores: Scores, axis: int) -> int | None:
    """The position of a product's operand that has this axis, and is not the scores."""
    both = {scores.row, scores.column}
    return next((at for at in (0, 1) if both & set(member.axes_of(at)) == {axis}), None)


def zeros(b: Builder, like: Value) -> Value:
    return filled(b, like, b.constant(0, like.element))


class Strip:
    """`values` has the strip's part of each result. For a column product, that is the total of
    all strips so far, which the caller gives."""

    def __init__(self, b: Builder, plan: Plan, window: Window, values: Mapping[Value, Value]):
        self.b, self.plan, self.scores, self.window = b, plan, plan.scores, window
        self.height, self.values = window[plan.scores.row][1], dict(values)
        self.phases = phases_of(self.scores)
        self.order = sorted(self.scores.members, key=self.phases.__getitem__)
        self.last_reader = {value: member for member in self.order for value in member.op.inputs}
        self.rows: dict[Member, Value] = {}
        """For a product, the strip's rows of its operand."""
        self.slots: dict[Value, Value] = {}
        """For scores that outlive their phase, the key in `values` of all their blocks."""

    def emit(self, first: Index, end: Index) -> None:
        """The blocks from `first` up to `end`."""
        b, (whole, rest) = self.b, divmod(self.scores.shape[self.scores.column], self.plan.width)
        runs = [(first, self._clamped(end, 0, whole) if rest else end, self.plan.width)]
        runs += [(self._clamped(first, whole, whole + 1), end, rest)] * bool(rest)
        for phase in sorted(set(self.phases.values())):
            members = [member for member in self.order if self.phases[member] == phase]
            changing = [key for member in members for key in self._start(member)]
            members = [member for member in members if member.role is not Role.ROW_MAP]
            for start, stop, width in runs if members else ():
                with b.loop(start, stop, carried=map(self.values.__getitem__, changing)) as loop:
                    self.values.update(zip(changing, loop.carried))
                    blocks: dict[Value, Value] = {}
                    for member in members:
                        b.like = member.op
                        self._step(member, loop.index, width, blocks)
                    self._keep(members, loop.index, blocks)
                    loop.carried = [self.values[key] for key in changing]
                self.values.update(zip(changing, loop.carried))

    def _clamped(self, index: Index, low: int, high: int) -> Index:
        if isinstance(index, int):
            return max(low, min(index, high))
        return Term(self.b, index).min(high).max(low).value

    def _start(self, member: Member) -> Sequence[Value]:
        """What comes before a member's loop. Returns the keys of the values that it changes."""
        b, op = self.b, member.op
        b.like = op
        if member.role in (Role.SCORE_PRODUCT, Role.COLUMN_PRODUCT):
            self.rows[member] = self._copy_rows(member)
        if member.role in MAKE_SCORES:
            return [self._slot(member, value) for value in op.results if self._is_kept(value)]
        if member.role is Role.ROW_MAP:
            blanks = [empty(b, [self.height], value.element) for value in op.results]
            self.values.update(zip(op.results, self._copy_of(member, self.window, {}, blanks)))
            return []
        for result, output in zip(op.results, op.outputs):
            if member.role is not Role.COLUMN_PRODUCT and (fill := output.made_by(linalg.Fill)):
                shape = [self.height, member.depth] if member.role in USE_UP else [self.height]
                self.values[result] = filled(b, empty(b, shape, result.element), fill.inputs[0])
        return op.results

    def _is_kept(self, value: Value) -> bool:
        maker = next(member for member in self.order if member.op is value.op)
        return self.phases[self.last_reader.get(value, maker)] > self.phases[maker]

    def _slot(self, member: Member, value: Value) -> Value:
        """Scores take the place of those that they are the last to read."""
        for old in member.op.inputs if len(member.op.results) == 1 else ():
            is_free = old in self.slots and self.last_reader[old] is member
            if is_free and old.element is value.element:
                return self.slots.setdefault(value, self.slots[old])
        count = -(-self.scores.shape[self.scores.column] // self.plan.width)
        self.values[value] = empty(self.b, [count, self.height, self.plan.width], value.element)
        return self.slots.setdefault(value, value)

    def _copy_rows(self, member: Member) -> Value:
        tile, loops = tile_of(self.b, member, self.window)
        side = side_along(member, self.scores, self.scores.row) or 0
        blank = empty(self.b, [self.height, member.depth], member.op.result.element)
        index = [loops[member.loops[self.scores.row]], loops[member.depth_loop]]
        source = tile.operand(side), tile.slices[side].point
        return copied(self.b, static_sizes_of(tile.sizes), source, (blank, index))

    def _step(self, member: Member, block: Index, width: int, blocks: dict[Value, Value]) -> None:
        b, op, column = self.b, member.op, self.b.offset([(block, self.plan.width)])
        window = {**self.window, self.scores.column: (column, width)}
        place = [block, 0, 0], [1, self.height, width]

        def kept(value: Value) -> Value:
            return b.add(
                tensor.ExtractSlice.of(self.values[self.slots[value]], *place, drop=[0])
            ).result

        def destination(value: Value) -> Value:
            for old in op.inputs if len(op.results) == 1 else ():
                is_free = old in blocks and self.last_reader[old] is member
                alike = self.slots.get(old) is self.slots.get(value)
                if is_free and alike and old.element is value.element:
                    return blocks[old]
            return kept(value) if value in self.slots else empty(b, place[1][1:], value.element)

        blocks.update({v: kept(v) for v in op.inputs if v in self.slots and v not in blocks})
        if member.role in USE_UP:
            self._use_up(member, block, next(blocks[v] for v in op.inputs if v in blocks))
            return
        if member.role is Role.ROW_REDUCTION:
            totals = [self.values[value] for value in op.results]
            self.values.update(zip(op.results, self._copy_of(member, window, blocks, totals)))
            return
        outputs: Sequence[Value] = [*map(destination, op.results)]
        if member.role is Role.ELEMENTWISE:
            outputs = self._copy_of(member, window, blocks, outputs)
        else:
            panel = self.plan.panel
            first = b.offset([(block, self.plan.width // panel)])
            keys = self._packed(member, [first, 0, 0], [-(-width // panel), member.depth, panel])
            outputs = [_product(b, (self.rows[member], [_M, _K]), keys, outputs[0], member.depth)]
        blocks.update(zip(op.results, outputs))

    def _keep(self, members: Sequence[Member], block: Index, blocks: dict[Value, Value]) -> None:
        """This comes after all reads of the block, so that it is updated in place."""
        for value in (value for member in members for value in member.op.results):
            if key := self.slots.get(value):
                part = blocks[value]
                put = tensor.InsertSlice.of(part, self.values[key], [block, 0, 0], [1, *part.shape])
                self.values[key] = self.b.add(put).result

    def _packed(self, member: Member, offsets: list[Index], sizes: list[int]) -> Access:
        pack, panel = self.plan.packs[member], self.plan.panel
        side = side_along(member, self.scores, self.scores.column) or 0
        batch = [self.window[axis][0] for axis in member.axes_of(side) if axis in self.scores.batch]
        part = sliced(self.b, pack, [*batch, *offsets], [*[1] * len(batch), *sizes])
        return part, [*[affine.constant(0)] * len(batch), _N // panel, _K, _N % panel]

    def _use_up(self, member: Member, block: Index, scores: Value) -> None:
        """Each block is summed from zero, so that a long sum is a sum of sums."""
        b, result, (height, width) = self.b, member.op.result, scores.shape
        total, column = self.values[result], b.offset([(block, self.plan.width)])
        if scores.element is not result.element:
            wide = empty(b, scores.shape, result.element)
            scores = copied(b, scores.shape, (scores, [_M, _N]), (wide, [_M, _N]))
        if member.role is Role.ROW_PRODUCT:
            panels = -(-member.depth // self.plan.panel)
            values = self._packed(member, [0, column, 0], [panels, width, self.plan.panel])
            blank = empty(b, total.shape, total.element)
            self.values[result] = _added(
                b, _product(b, (scores, [_M, _K]), values, blank, width), total
            )
            return
        place = [column, 0], [width, member.depth]
        blank = empty(b, place[1], total.element)
        terms = _product(b, (scores, [_K, _M]), (self.rows[member], [_K, _N]), blank, height)
        part = _added(b, terms, b.add(tensor.ExtractSlice.of(total, *place)).result)
        self.values[result] = b.add(tensor.InsertSlice.of(part, total, *place)).result

    def _copy_of(
        self,
        member: Member,
        window: Window,
        blocks: Mapping[Value, Value],
        outputs: Sequence[Value],
    ) -> Sequence[Value]:
        """The member's own body, on the strip's tensors and on slices of any others."""
        tile, loops = tile_of(self.b, member, window)
        axes = [axis for axis in (self.scores.row, self.scores.column) if axis in member.loops]
        index = tuple(loops[member.loops[axis]] for axis in axes)
        own = [
            *(blocks.get(value) or self.values.get(value) for value in member.op.inputs),
            *outputs,
        ]
        for position, value in enumerate(own):
            if value is not None:
                tile.slices[position] = tile.slices[position]._replace(point=index[: value.rank])
        op = tile.build([own[at] or tile.operand(at) for at in tile.read], outputs)
        _read_from_outputs(op)
        return op.results


def _read_from_outputs(op: linalg.Structured) -> None:
    """An input that is also an output is read as the latter, which shows that no copy is needed."""
    count, scalars = len(op.inputs), list(op.block.args)
    kept = [at for at, value in enumerate(op.args) if at >= count or value not in op.outputs]
    for at in sorted(set(range(count)) - set(kept)):
        scalars[at].replace_uses(scalars[count + op.outputs.index(op.args[at])])
    maps, outputs = [op.indexing_maps[at] for at in kept], len(op.outputs)
    op.block.set_args([scalars[at] for at in kept])
    op.set_args([op.args[at] for at in kept])
    op.update(indexing_maps=maps, segments=(len(kept) - outputs, outputs))


def _product(b: Builder, left: Access, right: Access, blank: Value, depth: int) -> Value:
    with b.inside(Block([blank.element] * 3)) as body:
        x, y, total = (Term(b, scalar) for scalar in body.args)
        b.add(linalg.Yield.build([(total + x * y).value]))
    start = zeros(b, blank), [_M, _N]
    return generic(b, [*blank.shape, depth], [2], [left, right], [start], body).result


def _added(b: Builder, terms: Value, total: Value) -> Value:
    with b.inside(Block([total.element] * 2)) as body:
        b.add(linalg.Yield.build([b(arith.AddF, *body.args)]))
    return generic(b, total.shape, (), [(terms, [_M, _N])], [(total, [_M, _N])], body).result
