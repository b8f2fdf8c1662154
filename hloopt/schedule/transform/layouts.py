"""`generalize`, `interchange`, `pack` and `pad`: the same op on other loops or operands."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_

from hloopt.analysis.combiners import combiner_of
from hloopt.analysis.factors import factors_of
from hloopt.analysis.scheduled import Scheduled, mark
from hloopt.core import affine, types
from hloopt.core.affine import Expr, Map
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import linalg, tensor
from hloopt.dialects.common.upstream import is_permutation
from hloopt.dialects.linalg.packing import packed_shape
from hloopt.emit import Builder, Index, Term
from hloopt.emit.shapes import cast, checked_loop_sizes, dim_sizes
from hloopt.emit.structured import empty, generalize, reindexed, sliced
from hloopt.emit.temporaries import converted_into, temporary_like
from hloopt.schedule.transform import ops
from hloopt.schedule.transform.payload import Handle, Payload, Refusal, applies
from hloopt.schedule.transform.tiling import (
    check_loops,
    check_order,
    inherit,
    linalg_ops,
    ordered_cuts,
    reductions_of,
)


@applies(ops.Generalize)
def generalize_ops(step: ops.Generalize, payload: Payload, handle: Handle) -> list[Handle]:
    return [[*map(_generic, linalg_ops(handle))]]


def _generic(op: linalg.Structured) -> linalg.Generic:
    return op if isinstance(op, linalg.Generic) else generalize(op)


@applies(ops.Interchange)
def interchange(step: ops.Interchange, payload: Payload, handle: Handle) -> list[Handle]:
    results: Handle = []
    for op in linalg_ops(handle):
        count = len(op.iterator_types)
        if not is_permutation(order := step.order or range(count), count):
            raise Refusal(f"needs a permutation of {count} loops, not {list(order)}", op)
        check_order(op, order)
        loops = [affine.dim(order.index(loop)) for loop in range(count)]
        indices = [[expr.substitute(loops) for expr in f.results] for f in op.indexing_maps]
        results.append(_rebuilt(Builder.before(op), op, op.args, indices, order, loops))
        op.replace(results[-1].results)
    return [results]


def _rebuilt(
    b: Builder,
    op: linalg.Structured,
    operands: Sequence[Value],
    indices: Sequence[Sequence[Expr]],
    order: Sequence[int],
    counters: Sequence[Expr],
) -> linalg.Generic:
    """`order` has the old loop of each new one, and `counters` each old one in the new ones."""
    maps, count = [Map(len(order), tuple(index)) for index in indices], len(op.inputs)
    kinds, body = [op.iterator_types[i] for i in order], reindexed(b, op, op.block.args, counters)
    new = b.add(linalg.Generic.of(operands[:count], operands[count:], maps, kinds, body))
    inherit(new, op)
    return new


@applies(ops.Pack)
def pack(step: ops.Pack, payload: Payload, handle: Handle) -> list[Handle]:
    return [[_pack(op, step.sizes) for op in linalg_ops(handle)]]


def _pack(op: linalg.Structured, sizes: Sequence[int]) -> Op:
    count, blocks = len(op.iterator_types), ordered_cuts(sizes)
    if len(sizes) != count:
        raise Refusal(f"needs a size for each of {count} loops, not {len(sizes)}", op)
    if any(DYNAMIC in value.shape for value in op.args):
        raise Refusal("needs static shapes", op)
    order = [*range(count), *blocks]
    check_order(op, order)
    op, fills = _ready_to_pad(op, blocks)
    inner = {loop: affine.dim(count + at) for at, loop in enumerate(blocks)}
    b, operands, indices, tilings = Builder.before(op), [], [], []
    for value, function, fill in zip(op.args, op.indexing_maps, fills):
        dims = {i: at for i in blocks for at, e in enumerate(function.results) if e.dim == i}
        positions, tiles = [*dims.values()], [blocks[loop] for loop in dims]
        if dims:
            is_ragged = any(value.shape[at] % size for at, size in zip(positions, tiles))
            padding = b.constant(fill, value.element) if is_ragged else None
            blocked = empty(b, packed_shape(value.shape, positions, tiles), value.element)
            value = b.add(linalg.Pack.of(value, blocked, positions, tiles, (), padding)).result
        operands.append(value)
        indices.append([*function.results, *(inner[loop] for loop in dims)])
        tilings.append((positions, tiles))
    counters = [affine.dim(i) * blocks.get(i, 1) + inner.get(i, 0) for i in range(count)]
    new = _rebuilt(b, op, operands, indices, order, counters)
    mark(new, Scheduled.PACKED)
    op.replace(
        [
            b.add(linalg.Unpack.of(result, output, *tiling)).result if tiling[0] else result
            for result, output, tiling in zip(new.results, op.outputs, tilings[len(op.inputs) :])
        ]
    )
    return new


@applies(ops.Pad)
def pad(step: ops.Pad, payload: Payload, handle: Handle) -> list[Handle]:
    if step.multiples and (len(step.multiples) != len(step.loops) or min(step.multiples) < 1):
        raise Refusal("needs a positive multiple for each of its padding_dimensions")
    padded: Handle = []
    pads: Handle = []
    copies: Handle = []
    for op in linalg_ops(handle):
        check_loops(op, step.loops)
        multiples = {loop: n for loop, n in zip(step.loops, step.multiples) if n > 1}
        op, fills = _ready_to_pad(op, multiples)
        b, operands, kept = Builder.before(op), [*op.args], step.nofold_flags
        for at, (value, function) in enumerate(zip(op.args, op.indexing_maps)):
            pairs = zip(dim_sizes(b, value), function.results)
            high = [
                _lacking(b, n, 1 if e.dim is None else multiples.get(e.dim, 1)) for n, e in pairs
            ]
            nofold = bool(high) and any(kept[at : at + 1])
            if any(n != 0 for n in high):
                fill = b.constant(fills[at], value.element)
                pads.append(b.add(tensor.Pad.of(value, [0] * value.rank, high, fill)))
                pads[-1].update(nofold=nofold)
                operands[at] = pads[-1].result
            elif nofold:  # Lowering would fold a pad that adds nothing.
                pads.append(b.add(linalg.Copy.of(value, temporary_like(b, value, value.element))))
                mark(pads[-1], Scheduled.PACKED)
                operands[at] = pads[-1].result
        start = operands[-1].made_by(linalg.Fill)
        if start and start.parent is op.parent and start.result.only_user is op:
            b.add(start)  # Next to the op, it becomes part of the microkernel.
        new = b.add(op.copy_with(operands, [value.type for value in operands[len(op.inputs) :]]))
        new.set_regions(op.take_regions())
        results: list[Value] = [*new.results]
        for at, output in enumerate(op.outputs):
            if new.outputs[at] is not output:
                part = sliced(b, results[at], [0] * output.rank, dim_sizes(b, output))
                results[at] = cast(b, part, output.type)
                if step.copy_back_op != "none":
                    results[at] = converted_into(b, results[at], output)
                    copies += filter(None, [results[at].op])
        op.replace(results)
        padded.append(new)
    return [padded, pads, copies]


def _lacking(b: Builder, size: Index, multiple: int) -> Index:
    return 0 if multiple == 1 else b.evaluate((affine.dim(0) * -1) % multiple, [size])


def _ready_to_pad(
    op: linalg.Structured, multiples: Mapping[int, int]
) -> tuple[linalg.Structured, list[float]]:
    """The op, changed so that running its loops up to these multiples changes no result; and
    what to pad each operand with."""
    if not op.results:
        raise Refusal("needs an op on tensors", op)
    for loop in multiples:
        for function in op.indexing_maps:
            if [expr.dim for expr in function.results if loop in expr.dims()] not in ([], [loop]):
                raise Refusal(f"needs loop {loop} to index one dimension, by itself", op)
    sizes = op.loop_sizes()
    ragged = [loop for loop, n in multiples.items() if sizes[loop] == DYNAMIC or sizes[loop] % n]
    if ragged and any(one.may_trap or one.effects or _reads(one) for one in op.descendants()):
        raise Refusal("cannot pad an op whose body may fail on the padding", op)
    fills: list[float] = [0] * len(op.args)
    if not (summed := [loop for loop in ragged if loop in reductions_of(op)]):
        return op, fills
    factors = [factor.operands[0] for factor in factors_of(op) or () if not factor.decoding]
    indexed = [{expr.dim for expr in op.indexing_maps[at].results} for at in factors]
    if len(factors) == 2 and all(own.issuperset(summed) for own in indexed):
        for at in [at for at in factors if types.is_float(op.args[at].element)][:1]:
            fills[at] = -0.0  # Adding +0 would turn a total of -0 into +0.
        return op, fills
    return _masked(_generic(op), summed), fills


def _reads(op: Op) -> bool:
    return any(types.is_tensor(value.type) for value in op.args)


def _masked(op: linalg.Generic, loops: Sequence[int]) -> linalg.Generic:
    """Steps past the present ends of these loops leave the totals as they are."""
    b, body = Builder.before(op), op.block
    sizes = checked_loop_sizes(b, op)
    with b.inside(body, body.first):
        inside = reduce(and_, (Term(b, b(linalg.Index, dim=i)) < sizes[i] for i in loops))
    for at, total in enumerate(body.args[len(op.inputs) :]):
        combiner = combiner_of(op, at)
        if combiner and combiner.neutral is not None:  # A sum must still look like one.
            user, position = combiner, int(combiner.args[0] is total)
            _mask(b, inside, user, position, b.constant(combiner.neutral, total.type))
        else:
            _mask(b, inside, body.last, at, total)
    return op


def _mask(b: Builder, inside: Term, user: Op, position: int, otherwise: Value) -> None:
    value = Term(b.move_before(user), user.args[position])
    user.set_arg(position, inside.select(value, Term(b, otherwise)).value)
