"""An op, or a call of an earlier fusion, as the fusion passes see it."""

from collections.abc import Iterator
from enum import Enum
from math import prod
from typing import NamedTuple

from hloopt.analysis.cost import instructions
from hloopt.analysis.symbols import symbol_table
from hloopt.core import types
from hloopt.core.attribute_names import FUSION
from hloopt.core.nodes import Form, Op, Value
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo

VIEWS = (hlo.BroadcastInDim, hlo.Reshape, hlo.Transpose, hlo.Slice, hlo.Reverse)
_MOST_PIECES = 4
"""A concatenation that is read lazily tests for each piece in turn."""


class Kind(Enum):
    FREE = "free"
    """Only index arithmetic or a constant: every user may have its own."""
    LOOP = "loop"
    """Any one element can be computed where it is needed."""
    ROOT = "root"
    """It takes producers in, but its results are stored."""
    CONTRACTION = "contraction"
    """It takes in only views, because its microkernel reads memory."""
    GROUP = "group"
    """Several loops that `fuse-siblings` put together."""


Path = tuple[Form, ...]
"""The ops that move elements on the way to a value. Equal paths reach the same element."""
Reads = dict[Path, float]
"""How many elements are read by each path, for one element of the result."""


class Node(NamedTuple):
    kind: Kind
    work: float
    """Vector instructions for one element of the result."""
    ops: int
    reads: tuple[Reads | None, ...]
    """For each operand; None if it must be in memory."""
    reduces: tuple[tuple[int, ...], tuple[int, ...]] | None = None
    """The shape and the dimensions, if it ends in a reduce."""


def size_of(value: Value) -> int:
    return prod(value.shape)


def is_free(op: Op) -> bool:
    return isinstance(op, (*VIEWS, hlo.Iota)) or (
        isinstance(op, hlo.Constant) and op.value.is_splat
    )


class Nodes:
    """Describes the ops of a module, once for each form."""

    def __init__(self, module: Op) -> None:
        self.fusions = {
            name: op
            for name, op in symbol_table(module).items()
            if isinstance(op, func.Func) and FUSION in op.attributes and not op.is_declaration
        }
        self._known: dict[Form, Node | None] = {}

    def __call__(self, op: Op) -> Node | None:
        """None for what takes no part in fusion."""
        form = op.form
        if form not in self._known:
            self._known[form] = self._describe(op)
        node = self._known[form]
        if node and op.regions and not all(v.op and v.op.is_constant for v in op.captures()):
            return None
        return node

    def _describe(self, op: Op) -> Node | None:
        values = (*op.args, *op.results)
        if not all(types.is_tensor(v.type) and types.is_static(v.type) for v in values):
            return None
        if not op.results or not all(map(size_of, values)):
            return None
        if isinstance(op, func.Call):
            return self._summary(self.fusions[op.callee]) if op.callee in self.fusions else None
        kind = _kind(op)
        if kind is None:
            return None
        work = 0 if kind is Kind.FREE else instructions(op)
        reduces = (op.args[0].shape, op.dimensions) if isinstance(op, hlo.Reduce) else None
        return Node(kind, work, 1, tuple(_reads(op)), reduces)

    def _summary(self, function: func.Func) -> Node | None:
        *ops, last = function.block
        kinds = {kind.value: kind for kind in Kind}
        kind = kinds.get(getattr(function.attributes[FUSION], "data", ""))
        if kind in (None, Kind.GROUP) or not ops:
            return None
        reads: dict[Value, Reads | None] = {value: {(): 1.0} for value in last.args}
        work, reduces = 0.0, None
        for op in reversed(ops):
            if (node := self(op)) is None:
                return None
            own = next((reads[result] for result in op.results if result in reads), {}) or {}
            work, reduces = work + node.work * sum(own.values()), reduces or node.reduces
            for value, step in zip(op.args, node.reads):
                known = reads.get(value, {})
                stored = step is None or known is None
                reads[value] = None if stored else {**(known or {}), **follow(own, step or {})}
        operands = tuple(reads.get(value, {}) for value in function.block.args)
        return Node(kind, work, len(ops), operands, reduces)


def follow(reads: Reads, step: Reads) -> Reads:
    """The reads of an operand, given those of a result and the op's own."""
    return {a + b: m * n for a, m in reads.items() for b, n in step.items()}


def _kind(op: Op) -> Kind | None:
    if is_free(op):
        return Kind.FREE
    if isinstance(op, hlo.Concatenate):
        return Kind.LOOP if len(op.args) <= _MOST_PIECES else Kind.ROOT
    if isinstance(op, (hlo.Elementwise, hlo.Pad, hlo.Gather, hlo.DynamicSlice, hlo.BitcastConvert)):
        return Kind.LOOP
    if isinstance(op, (hlo.Reduce, hlo.ReduceWindow, hlo.DynamicUpdateSlice)):
        return Kind.ROOT
    return Kind.CONTRACTION if isinstance(op, (hlo.DotGeneral, hlo.Convolution)) else None


def _reads(op: Op) -> Iterator[Reads | None]:
    written = size_of(op.result)
    for position, value in enumerate(op.args):
        if isinstance(op, hlo.Elementwise) and value.shape == op.result.shape:
            yield {(): 1.0}
        elif isinstance(op, hlo.DynamicUpdateSlice) and position == 0:
            yield None
        elif isinstance(op, hlo.BroadcastInDim):
            yield {(op.form,): 1 / _repeats_in_a_row(op)}
        elif isinstance(op, hlo.ReduceWindow) and position < len(op.results):
            yield {(op.form,): prod(op.window_dimensions)}
        elif position == 0 and isinstance(op, (hlo.Slice, hlo.DynamicSlice, hlo.Gather)):
            yield {(op.form,): 1.0}
        else:
            yield {(op.form,): size_of(value) / written}


def _repeats_in_a_row(op: hlo.BroadcastInDim) -> int:
    """What repeats along the last dimensions is computed outside the loops over them."""
    varying = [dim for dim, size in zip(op.broadcast_dimensions, op.operand.shape) if size != 1]
    return prod(op.result.shape[max(varying, default=-1) + 1 :])
