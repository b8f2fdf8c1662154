# /// pass
# summary = "Turn copies, zero fills, ReLUs and arithmetic on matrices into xsmm.unary and xsmm.binary."
# stage = "memref"
# accepts = "buffer"
# ///

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import linalg
from hloopt.dialects.builtin import Module
from hloopt.passes.memref.matrices import replace_by_pointwise
from hloopt.schedule.epilogues import is_plus_zero, relu_operand

_BINARY = {"arith.addf": "add", "arith.subf": "sub", "arith.mulf": "mul", "arith.divf": "div"}


def run(module: Module) -> bool:
    changed = False
    for op in module.find(linalg.Structured):
        if len(op.outputs) != 1 or "reduction" in op.iterator_types or len(op.block.contents()) > 2:
            continue
        kind, scalars = _recognised(op)
        same = all(
            scalar in op.block.args and scalar.type is op.args[-1].element for scalar in scalars
        )
        if (
            same
            and types.is_float(op.args[-1].type)
            and (op.block.first is op.block.last or kind not in ("identity", "zero"))
        ):
            positions = [*(scalar.index for scalar in scalars), -1]
            accesses = [(op.args[at], op.indexing_maps[at].results) for at in positions]
            changed |= replace_by_pointwise(op, kind, op.loop_sizes(), accesses)
    return changed


def _recognised(op: linalg.Structured) -> tuple[str, Sequence[Value]]:
    """The only kind that the body could be, and the scalars that it reads."""
    (value,) = op.block.last.args
    if is_plus_zero(op.args[value.index] if value in op.block.args else value):
        return "zero", op.block.args[-1:]
    if value.op is not None and value.op.parent is op.block:
        if value.op.name in _BINARY:
            return _BINARY[value.op.name], value.op.args
        if operand := relu_operand(value):
            return "relu", [operand]
    return "identity", [value]
