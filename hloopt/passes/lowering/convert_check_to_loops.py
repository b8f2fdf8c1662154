# /// pass
# summary = "Rewrite check.expect_true, expect_almost_eq and expect_sane as assertions in loops."
# stage = "lowering"
# accepts = "buffer"
# acts-on = ["check."]
# ///

from collections.abc import Callable
from math import inf

from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import cf, math, memref
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder, Term
from hloopt.emit.shapes import dim_size, dim_sizes

_OPERANDS = {"check.expect_true": 1, "check.expect_sane": 1, "check.expect_almost_eq": 3}


def run(module: Module) -> bool:
    ops = [op for op in module.descendants() if op.name in _OPERANDS]
    ops = [op for op in ops if len(op.args) == _OPERANDS[op.name]]
    for op in ops:
        b, first = Builder.before(op), op.args[0]
        if op.name == "check.expect_true":
            _require(b, op, Term(b, first), "the value is false")
        elif op.name == "check.expect_sane":
            _for_all(b, op, lambda x: x.apply(math.AbsF) < inf, "an element is NaN or infinite")
        else:
            _almost_equal(b, op, Term(b, op.args[2]).to(types.f64))
        op.remove()
    return bool(ops)


def _require(b: Builder, op: Op, holds: Term, problem: str) -> None:
    b.add(cf.Assert.build(holds.value, msg=f"{op.name} failed: {problem}"))


def _for_all(b: Builder, op: Op, holds: Callable[..., Term], problem: str) -> None:
    buffers: list[Value] = [value for value in op.args if types.is_memref(value.type)]
    if not buffers or not all(
        types.is_ranked(v.type) and types.kind_of(v.type) in "bif" for v in buffers
    ):
        raise op.error("can be compiled only on ranked tensors or memrefs of floats or integers")
    with b.loops(dim_sizes(b, buffers[0])) as nest:
        at = [*map(b.index, nest.indices)]
        elements = [Term(b, b(memref.Load, buffer, at)) for buffer in buffers]
        _require(b, op, holds(*elements), problem)


def _almost_equal(b: Builder, op: Op, tolerance: Term) -> None:
    """Equal infinities pass, and a NaN never does."""

    def is_close(x: Term, y: Term) -> Term:
        if types.is_float(x.type):
            return x.eq(y) | ((x.to(types.f64) - y.to(types.f64)).apply(math.AbsF) <= tolerance)
        return (x.max(y) - x.min(y)).as_unsigned().to(types.f64) <= tolerance

    for dim in (dim for dim, size in enumerate(op.args[0].shape) if size == DYNAMIC):
        one, other = (b.index(dim_size(b, value, dim)) for value in op.args[:2])
        _require(b, op, Term(b, one).eq(other), "the sizes differ")
    _for_all(b, op, is_close, "two elements differ by more than the tolerance")
