"""Giving all the ops on some scores the same axes.

A program may see its heads as groups in one op, and as part of the batch in the next. Each loop is
then split wherever any op splits it, so that no reshape is left between them.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import prod

from hloopt.analysis.aliases import unreshaped
from hloopt.analysis.strides import address
from hloopt.core import affine
from hloopt.core.affine import Expr
from hloopt.core.nodes import Op, Value
from hloopt.dialects import linalg
from hloopt.dialects.common.shaped import Reassociation
from hloopt.emit import Builder
from hloopt.emit.structured import Access, empty, filled, generic, reindexed, reshaped
from hloopt.schedule.attention.scores import ScoresTest

Cuts = set[int]
"""The steps of the finer dimensions or loops, and the size of the whole."""


def _readers(value: Value) -> Iterator[Op]:
    for user in value.users:
        yield from _readers(user.result) if isinstance(user, Reassociation) else [user]


def ops_on_scores(product: linalg.Generic) -> list[linalg.Generic]:
    """Through reshapes. There are none if anything but a linalg.generic reads the scores."""
    is_scores, found = ScoresTest(product), [product]
    for op in found:
        for value in filter(is_scores, map(unreshaped, (*op.inputs, *op.results))):
            for other in (value.op, *_readers(value)):
                if not isinstance(other, linalg.Generic) or other.parent is not product.parent:
                    return []
                found += [other] * (other not in found)
    return found


def split_loops_alike(ops: list[linalg.Generic]) -> linalg.Generic | None:
    """Returns what the first op has become; None, with no change, if it cannot be done."""
    return splitter.rewrite() if (splitter := _Splitter(ops)).finds_cuts() else None


def _sizes(cuts: Cuts) -> list[int]:
    return [outer // inner for outer, inner in pairwise(sorted(cuts, reverse=True))]


class _Splitter:
    def __init__(self, ops: list[linalg.Generic]) -> None:
        self.ops, self.new = ops, dict[linalg.Generic, linalg.Generic]()
        self.loops = {op: [{1, size} for size in op.loop_sizes()] for op in ops}
        self.tensors: dict[Value, Cuts] = {
            result: {1, prod(result.shape)} for op in ops for result in op.results
        }

    def finds_cuts(self) -> bool:
        uses: dict[Value, list[tuple[int, Cuts]]] = defaultdict(list)
        for op in self.ops:
            for output, old in zip(op.outputs, op.block.args[len(op.inputs) :]):
                if old.used and not output.made_by(linalg.Fill):
                    return False
            for value, function in zip((*op.inputs, *op.results), op.indexing_maps):
                if unreshaped(value) not in self.tensors:
                    continue
                place = address(value, function.results)
                steps = [(place.coefficient(at), self.loops[op][at]) for at in sorted(place.dims())]
                ends = sorted((step, step * max(cuts)) for step, cuts in steps)
                edges = [1, *(edge for pair in ends for edge in pair), prod(value.shape)]
                if not place.is_linear or place.constant or edges[::2] != edges[1::2]:
                    return False  # It does not visit each element once.
                uses[unreshaped(value)] += steps
        every, count = [*self.tensors.values(), *(c for op in self.loops.values() for c in op)], 0
        while count != (count := sum(map(len, every))):
            for value, steps in uses.items():
                for step, cuts in steps:
                    self.tensors[value] |= {step * cut for cut in cuts}
                    inside = (at for at in self.tensors[value] if step < at < step * max(cuts))
                    cuts |= {at // step for at in inside}
            if any(outer % inner for cuts in every for inner, outer in pairwise(sorted(cuts))):
                return False
        return True

    def rewrite(self) -> linalg.Generic:
        for op in self.ops:
            self._rebuilt(op)
        for op, new in reversed(self.new.items()):
            for old, value in zip(op.results, new.results):
                _remove_unused_reshapes(old)
                if old.used:
                    old.replace_uses(reshaped(Builder.before(op), value, old.shape))
            op.remove()
        return self.new[self.ops[0]]

    def _rebuilt(self, op: Op | None) -> linalg.Generic:
        """Its producers first."""
        assert isinstance(op, linalg.Generic)
        if op in self.new:
            return self.new[op]
        b, sizes, summed, loops = Builder.before(op), list[int](), list[int](), list[Expr]()
        for cuts, kind in zip(self.loops[op], op.iterator_types):
            own = range(len(sizes), len(sizes) + len(cuts) - 1)
            steps = zip(own, sorted(cuts, reverse=True)[1:])
            loops.append(sum((affine.dim(at) * step for at, step in steps), affine.constant(0)))
            sizes += _sizes(cuts)
            summed += own if kind == "reduction" else ()
        accesses: list[Access] = []
        for value, function in zip((*op.inputs, *op.results), op.indexing_maps):
            index, made = [expr.substitute(loops) for expr in function.results], unreshaped(value)
            if made not in self.tensors:
                accesses.append((value, index))
                continue
            place, cuts = address(value, index), self.tensors[made]
            along = {place.coefficient(at): affine.dim(at) for at in place.dims()}
            if made.op is not op:
                new: Value = self._rebuilt(made.op).results[made.index]
            else:
                new = empty(b, _sizes(cuts), made.element)
                if fill := op.outputs[made.index].made_by(linalg.Fill):
                    new = filled(b, new, fill.inputs[0])
            accesses.append((new, [along[step] for step in sorted(cuts, reverse=True)[1:]]))
        body, count = reindexed(b, op, op.block.args, loops), len(op.inputs)
        self.new[op] = generic(b, sizes, summed, accesses[:count], accesses[count:], body)
        return self.new[op]


def _remove_unused_reshapes(value: Value) -> None:
    for user in [user for user in value.users if isinstance(user, Reassociation)]:
        _remove_unused_reshapes(user.result)
        if not user.result.used:
            user.remove()
