# /// pass
# summary = "Store a batch of small arrays with the batch last, so that vectors run along it."
# stage = "tensor"
# accepts = "tensor"
# needs = "loop-nest"
# ///
"""`vmap` of a function on 3-vectors gives tensors such as 1000x3, whose rows fill no vector.
Stored as 3x1000, every slice, sum and product of them is plain vector code.

Tensors that share a batch dimension form a family, which changes as a whole. It does so if the
loop nests gain more than the copies cost, which transpose it where other ops make or read it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from math import ceil, prod
from typing import TypeVar, cast

from hloopt.analysis import remarks
from hloopt.analysis.combiners import summed_loops
from hloopt.analysis.contraction import contraction_of
from hloopt.analysis.cost import body_instructions
from hloopt.analysis.scheduled import scheduled
from hloopt.analysis.strides import is_regular
from hloopt.analysis.trip_counts import trip_count
from hloopt.core import types
from hloopt.core.affine import Map
from hloopt.core.nodes import Op, Value
from hloopt.dialects import func, linalg, scf, tensor
from hloopt.dialects.builtin import Module
from hloopt.dialects.common.shaped import Reassociation
from hloopt.emit import Builder
from hloopt.emit.structured import copied, empty, reshaped
from hloopt.schedule.vectorizer.plan import WIDEST_STRIDE, transposes_rows_of
from hloopt.targets.register_blocks import lanes_of
from hloopt.targets.target import target_of

_LEAST_BATCH, _MOST_EACH = 16, 1024
"""How many arrays there must be, and how many elements each may have."""
_SHORT_ROW = 32
# Costs are for one element, where a plain vector loop takes 1.
_TRANSPOSE, _WITHOUT_MICROKERNEL, _STRIDED = 6, 1, 32
_LANES_OF_SHUFFLES = 8
"""Very short rows can be shuffled into vectors, which costs no more if those are wider."""
_LIGHT_BODY = 6
"""With so few instructions, vectors that run through several short rows are nearly as fast."""
_USUAL_TRIPS = 16

Use = tuple[Op, int]
Tie = Sequence[Use | Value]
"""Operands, results and arguments that must have one layout."""
T = TypeVar("T")


def run(module: Module) -> bool:
    changed, before = False, module.attributes
    for function in module.find(func.Func):
        ops = function.descendants()
        nests = [op for op in ops if isinstance(op, linalg.Generic) and op.results]
        if any(map(scheduled, nests)):
            continue
        if any(_is_batch(v) and _row(v) < _SHORT_ROW for op in nests for v in op.args):
            families = _Families(ops)
            chosen = families.choose(nests, lanes_of(target_of(module), types.f32))
            families.rewrite(chosen)
            changed |= bool(chosen)
    return changed or module.attributes is not before  # Asking may record the target.


def _rotated(items: Sequence[T]) -> tuple[T, ...]:
    return (*items[1:], items[0])


def _can_move(value: Value) -> bool:
    return types.is_tensor(value.type) and value.rank > 1 and min(value.shape) > 0


def _is_batch(value: Value) -> bool:
    if not _can_move(value):
        return False
    return value.shape[0] >= _LEAST_BATCH and 1 < prod(value.shape[1:]) <= _MOST_EACH


def _row(value: Value) -> int:
    return next((size for size in reversed(value.shape) if size != 1), 1)


def _has_runs_of_rows(value: Value) -> bool:
    """Whether each of its arrays has enough short rows for vectors to run across them."""
    sizes = [size for size in value.shape[1:] if size != 1]
    return len(sizes) > 1 and sizes[-1] <= WIDEST_STRIDE and sizes[-2] >= _SHORT_ROW


def _keeps_order(value: Value) -> bool:
    """Whether both layouts are the same bytes."""
    return prod(value.shape) in (value.shape[0], prod(value.shape[1:]))


def _value(node: Use | Value) -> Value:
    return node if isinstance(node, Value) else node[0].args[node[1]]


def _batched_uses(op: linalg.Generic) -> Iterator[tuple[Use, int]]:
    """The tensors whose first index is just a loop's counter, each with that loop."""
    for position, (value, index) in enumerate(zip(op.args, op.indexing_maps)):
        if _can_move(value) and (loop := index.results[0].dim) is not None:
            yield (op, position), loop
    for read in op.find(tensor.Extract):
        if _can_move(read.tensor) and (counter := read.indices[0].made_by(linalg.Index)):
            yield (read, 0), counter.dim


def _accesses_to_rows(op: Op) -> Iterator[tuple[Use, int]]:
    """The tensors whose rows it picks one at a time, each with how many elements that is.
    With the batch last, those would each lie in another cache line."""
    if isinstance(op, tensor.ExtractSlice | tensor.InsertSlice):
        if op.part.shape[:1] == (1,) and _row(op.part) > WIDEST_STRIDE:
            yield (op, 0), prod(op.part.shape)
    elif isinstance(op, linalg.Generic):
        for read in op.find(tensor.Extract):
            counts = [index.made_by(linalg.Index) is not None for index in read.indices]
            if any(counts) and not counts[0]:
                points, row = prod(op.loop_sizes()), _row(read.tensor)
                # Many short rows are gathered in either layout.
                if row >= _SHORT_ROW or (row > WIDEST_STRIDE and points < _LEAST_BATCH * row):
                    yield (read, 0), points


def _ties(op: Op) -> Iterator[Tie]:
    """What is in no tie cannot change its layout."""
    if isinstance(op, linalg.Generic | linalg.Fill) and op.results:
        count = len(op.inputs)
        yield from ([(op, position)] for position in range(count))
        for result in op.results:
            yield [(op, count + result.index), result]
        by_loop: dict[int, list[Use]] = defaultdict(list)
        for use, loop in _batched_uses(op) if isinstance(op, linalg.Generic) else ():
            by_loop[loop] += [use] * _is_batch(_value(use))
        yield from filter(None, by_loop.values())
    elif isinstance(op, tensor.Extract):
        yield [(op, 0)]
    elif isinstance(op, tensor.Insert):
        yield [(op, 1), op.result]
    elif isinstance(op, tensor.ExtractSlice | tensor.InsertSlice):
        if op.part.rank == op.whole.rank:
            yield [*((op, position) for position in range(op.fixed_prefix)), op.result]
    elif isinstance(op, Reassociation):
        if op.src.shape[:1] == op.result.shape[:1]:
            yield [(op, 0), op.result]
    elif isinstance(op, scf.For):
        for i, pair in enumerate(zip(op.carried, op.results)):
            yield [(op, 3 + i), (op.block.last, i), *pair]
    elif isinstance(op, scf.While):
        before, after = op.before.entry, op.after.entry
        for i, value in enumerate(before.args):
            yield [(op, i), (after.last, i), value]
        for i, pair in enumerate(zip(after.args, op.results)):
            yield [(before.last, 1 + i), *pair]
    elif isinstance(op, scf.If | scf.IndexSwitch):
        for result in op.results:
            yield [*((region.entry.last, result.index) for region in op.regions), result]


def _loops_around(op: Op | None) -> list[Op]:
    found = []
    while op is not None:
        found += [op] * op.is_loop
        op = op.enclosing
    return found


class _Families:
    def __init__(self, ops: Sequence[Op]) -> None:
        self._ops = ops
        self._leader: dict[Hashable, Hashable] = {}
        self._uses: dict[Use, None] = {}
        self._made: dict[Value, None] = {}
        """The uses, and the values, that can have either layout."""
        for tie in (tie for op in ops for tie in _ties(op)):
            if all(_can_move(_value(node)) for node in tie):
                for node in tie:
                    if isinstance(node, Value):
                        self._made[node] = None
                    else:
                        self._uses[node] = None
                    self._leader[self.family(node)] = self.family(tie[0])

    def family(self, node: Use | Value) -> Hashable:
        """One empty tensor may start many families."""
        value = _value(node)
        key: Hashable = node if value.made_by(tensor.Empty) else value
        while (leader := self._leader.get(key, key)) != key:
            self._leader[key] = key = self._leader.get(leader, leader)  # Shorten the path.
        return key

    def _fixed_uses(self, value: Value) -> list[Use]:
        uses = (cast(Use, (use.operation, use.index)) for use in value.uses)
        return [use for use in uses if use not in self._uses]

    def _copied(self) -> Iterator[Value]:
        """The values that would be needed in both layouts."""
        given = dict.fromkeys(
            value for use in self._uses if (value := _value(use)) not in self._made
        )
        yield from (value for value in given if not value.made_by(tensor.Empty))
        yield from filter(self._fixed_uses, self._made)

    def choose(self, nests: Sequence[linalg.Generic], lanes: int) -> set[Hashable]:
        """A loop's copies must pay within that loop, since it may run far longer than guessed."""
        gains: dict[tuple[Hashable, Op | None], float] = defaultdict(float)
        copying: set[tuple[Hashable, Op | None]] = set()
        first: dict[Hashable, Op] = {}

        def credit(family: Hashable, place: Op | None, gain: float) -> None:
            for loop in _loops_around(place):
                gains[family, loop] += gain
                gain *= trip_count(loop) or _USUAL_TRIPS
            gains[family, None] += gain

        for op in nests:
            for family, gain in self._gains(op, lanes):
                credit(family, op.enclosing, gain)
                first.setdefault(family, op)
        for each in self._ops:
            for use, count in _accesses_to_rows(each):
                if use in self._uses:
                    if _loops_around(each.enclosing):  # It probably comes to every row.
                        count *= ceil(_value(use).shape[0] / _USUAL_TRIPS)
                    credit(self.family(use), each.enclosing, -_STRIDED * count)
        for value in self._copied():
            if not _keeps_order(value):
                family, place = self.family(value), value.home.enclosing
                credit(family, place, -_TRANSPOSE * prod(value.shape))
                copying.update((family, loop) for loop in _loops_around(place))
        losing = {family for family, loop in copying if gains[family, loop] < 0}
        chosen = [f for f in first if gains[f, None] > 0 and f not in losing]
        for family in chosen:
            remarks.remark(first[family], "move-batch-last", "stored with the batch last")
        return set(chosen)

    def _gains(self, op: linalg.Generic, lanes: int) -> Iterator[tuple[Hashable, float]]:
        """What each family that a nest touches would gain there."""
        sizes, uses = op.loop_sizes(), list(_batched_uses(op))
        batches = [(use, loop) for use, loop in uses if _is_batch(_value(use))]
        for position, value in enumerate(op.args):
            use: Use = op, position
            if use in self._uses and not _keeps_order(value) and use not in dict(batches):
                yield self.family(use), -_TRANSPOSE * min(prod(sizes), prod(value.shape))
        if not batches or not all(map(is_regular, op.args)):
            return
        use, loop = max(batches, key=lambda pair: prod(_value(pair[0]).shape))
        others = [_value(u) for u, at in uses if at == loop and (u, at) not in batches]
        product, row = contraction_of(op), _row(_value(use))
        if not all(map(_keeps_order, others)) or (product and loop not in product.batch):
            # Its vectors will still not run along the batch.
            gain: float = -_TRANSPOSE * sum(
                prod(_value(u).shape) for u, at in batches if at == loop
            )
        elif product:
            gain = prod(sizes) * (lanes / sizes[product.n] - _WITHOUT_MICROKERNEL)
        elif row >= _SHORT_ROW or _is_flat(op) or _has_runs_of_rows(_value(use)):
            gain = 0
        else:
            idle = min(lanes, _LANES_OF_SHUFFLES) if row <= WIDEST_STRIDE else lanes
            gain = prod(sizes) * 2 * idle * (1 / row - 1 / sizes[loop])
            is_light, summed = body_instructions(op) <= _LIGHT_BODY, summed_loops(op)
            sums_rows = [sizes[at] for at in summed] == [row]
            if is_light and not summed and 1 < _row(op.result) < _SHORT_ROW:
                gain = min(gain, prod(sizes))
            elif is_light and summed == [loop]:
                gain = min(gain, prod(sizes) * _TRANSPOSE)  # A vector for each row is no slower.
            elif sums_rows and transposes_rows_of(row):
                gain = min(gain, prod(sizes))  # The rows are transposed in registers.
        yield self.family(use), gain

    def rewrite(self, chosen: set[Hashable]) -> None:
        uses = [use for use in self._uses if self.family(use) in chosen]
        made = {v: self._fixed_uses(v) for v in self._made if self.family(v) in chosen}
        for value in made:
            value.retype(types.tensor(_rotated(value.shape), value.element))
        for value, fixed in made.items():
            restored = _transposed(value, value.rank - 1) if fixed else value
            for op, position in fixed:
                op.set_arg(position, restored)
        twins: dict[Value, Value] = {}
        for op, position in uses:
            if (value := op.args[position]) not in made:
                if value not in twins:
                    twins[value] = _transposed(value, 1)
                op.set_arg(position, twins[value])
        for op, position in uses:
            _reindex(op, position)


def _is_flat(op: linalg.Generic) -> bool:
    """Whether its loops merge into one, whatever the layout."""
    maps = {index for index in op.indexing_maps if any(expr.terms for expr in index.results)}
    sliced = any(value.made_by(tensor.ExtractSlice) for value in op.args)
    return len(maps) == 1 and not sliced and not op.find(linalg.Index)


def _transposed(value: Value, count: int) -> Value:
    """With the first `count` dimensions last. It is made right after the value is."""
    following = value.home.first if value.op is None else value.op.following
    b = Builder(value.home, following, value.op or following)
    order = [*range(count, value.rank), *range(count)]
    shape = tuple(value.shape[dim] for dim in order)
    if value.made_by(tensor.Empty):
        return empty(b, shape, value.element)
    if 1 in (prod(value.shape[:count]), prod(value.shape[count:])):
        return reshaped(b, value, shape)
    written = empty(b, shape, value.element), Map.picking(value.rank, order).results
    return copied(b, value.shape, (value, Map.identity(value.rank).results), written)


def _reindex(op: Op, position: int) -> None:
    """Adapt an op to an operand that now has its batch last."""
    if isinstance(op, linalg.Generic):
        maps = list(op.indexing_maps)
        maps[position] = Map(maps[position].dims, _rotated(maps[position].results))
        op.update(indexing_maps=maps)
    elif isinstance(op, tensor.Extract | tensor.Insert):
        op.set_args([*op.args[: position + 1], *_rotated(op.indices)])
    elif isinstance(op, Reassociation):
        op.replace([reshaped(Builder.before(op), op.src, op.result.shape)])
    elif isinstance(op, tensor.ExtractSlice | tensor.InsertSlice) and position == 0:
        offsets, sizes, strides = map(
            _rotated, (op.mixed_offsets, op.mixed_sizes, op.mixed_strides)
        )
        new = op.windowed(op.args[: op.fixed_prefix], offsets, sizes, strides, [op.result.type])
        op.replace(Builder.before(op).add(new).results)
