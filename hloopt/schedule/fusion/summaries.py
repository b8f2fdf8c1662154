"""What fusion needs to know of an op, or of a call of an earlier fusion."""

from collections.abc import Iterator
from enum import Enum
from math import prod
from typing import NamedTuple

from hloopt.analysis.cost import elements, instructions
from hloopt.analysis.symbols import symbol_table
from hloopt.core import types
from hloopt.core.attribute_names import FUSION, SCALARS
from hloopt.core.nodes import Form, Op, Value
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo

_MOST_PIECES = 4
"""A concatenation that is read lazily tests for each piece in turn."""


class FusionKind(Enum):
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


AccessPath = tuple[Form, ...]
"""The ops that move elements on the way to a value. Equal paths reach the same element."""
Reads = dict[AccessPath, float]
"""How many elements are read by each path, for one element of the result."""


class OpSummary(NamedTuple):
    kind: FusionKind
    work: float
    """Vector instructions for one element of the result."""
    ops: int
    reads: tuple[Reads | None, ...]
    """For each operand; None if it must be in memory."""
    reduces: tuple[tuple[int, ...], tuple[int, ...]] | None = None
    """The shape and the dimensions, if it ends in a reduce."""


def is_free(op: Op) -> bool:
    return isinstance(op, (hlo.Rearranging, hlo.Iota)) or (
        isinstance(op, hlo.Constant) and op.value.is_splat
    )


def is_recomputable(op: Op) -> bool:
    """Whether any one element can be computed from a few of its operands'."""
    moves = (hlo.Concatenate, hlo.Pad, hlo.Gather, hlo.DynamicSlice, hlo.BitcastConvert)
    return isinstance(op, (hlo.Elementwise, *moves))


class OpSummaries:
    """Describes the ops of a module, once for each form."""

    def __init__(self, module: Op) -> None:
        self.fusions = {
            name: op
            for name, op in symbol_table(module).items()
            if isinstance(op, func.Func) and FUSION in op.attributes and not op.is_declaration
        }
        self._known: dict[Form, OpSummary | None] = {}

    def __call__(self, op: Op) -> OpSummary | None:
        """None for what takes no part in fusion."""
        form = op.form
        if form not in self._known:
            self._known[form] = self._describe(op)
        summary = self._known[form]
        if summary and op.regions and not all(v.op and v.op.is_constant for v in op.captures()):
            return None
        return summary

    def _describe(self, op: Op) -> OpSummary | None:
        values = (*op.args, *op.results)
        if not all(types.is_tensor(v.type) and types.is_static(v.type) for v in values):
            return None
        if SCALARS in op.attributes or not op.results or not all(map(elements, values)):
            return None
        if isinstance(op, func.Call):
            return (
                self._describe_fusion(self.fusions[op.callee])
                if op.callee in self.fusions
                else None
            )
        kind = _kind(op)
        if kind is None:
            return None
        work = 0 if kind is FusionKind.FREE else instructions(op)
        reduces = (op.args[0].shape, op.dimensions) if isinstance(op, hlo.Reduce) else None
        return OpSummary(kind, work, 1, tuple(_reads(op)), reduces)

    def _describe_fusion(self, function: func.Func) -> OpSummary | None:
        *ops, last = function.block
        kinds = {kind.value: kind for kind in FusionKind}
        kind = kinds.get(getattr(function.attributes[FUSION], "data", ""))
        if kind in (None, FusionKind.GROUP) or not ops:
            return None
        reads: dict[Value, Reads | None] = {value: {(): 1.0} for value in last.args}
        work, reduces = 0.0, None
        for op in reversed(ops):
            if (summary := self(op)) is None:
                return None
            own = next((reads[result] for result in op.results if result in reads), {}) or {}
            work, reduces = work + summary.work * sum(own.values()), reduces or summary.reduces
            for value, step in zip(op.args, summary.reads):
                known = reads.get(value, {})
                stored = step is None or known is None
                reads[value] = None if stored else {**(known or {}), **follow(own, step or {})}
        operands = tuple(reads.get(value, {}) for value in function.block.args)
        return OpSummary(kind, work, len(ops), operands, reduces)


def follow(reads: Reads, step: Reads) -> Reads:
    """The reads of an operand, given those of a result and the op's own."""
    return {a + b: m * n for a, m in reads.items() for b, n in step.items()}


def _kind(op: Op) -> FusionKind | None:
    if is_free(op):
        return FusionKind.FREE
    if isinstance(op, hlo.Concatenate):
        return FusionKind.LOOP if len(op.args) <= _MOST_PIECES else FusionKind.ROOT
    if is_recomputable(op):
        return FusionKind.LOOP
    if isinstance(op, (hlo.Reduce, hlo.ReduceWindow, hlo.DynamicUpdateSlice, hlo.Scatter)):
        return FusionKind.ROOT
    return FusionKind.CONTRACTION if isinstance(op, (hlo.DotGeneral, hlo.Convolution)) else None


def _reads(op: Op) -> Iterator[Reads | None]:
    written = elements(op.result)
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
            yield {(op.form,): elements(value) / written}


def _repeats_in_a_row(op: hlo.BroadcastInDim) -> int:
    """What repeats along the last dimensions is computed outside the loops over them."""
    varying = [dim for dim, size in zip(op.broadcast_dimensions, op.operand.shape) if size != 1]
    return prod(op.result.shape[max(varying, default=-1) + 1 :])
