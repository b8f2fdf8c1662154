"""Ops that a CPU kernel computes become calls of declarations; see `analysis.cpu_kernels`."""

from collections.abc import Iterable

from hloopt.analysis.cpu_kernels import Parts
from hloopt.conversion.to_core.complex_ops import unstacked
from hloopt.core import types
from hloopt.core.nodes import Op
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.emit import stablehlo as xp
from hloopt.emit.hlo_builder import HloInserter
from hloopt.emit.stablehlo import Tensor
from hloopt.library.cpu_kernels.calls import KernelCalls


def declare_cpu_kernels(module: Module, ops: Iterable[Op]) -> None:
    kernels = KernelCalls(module)
    for op in ops:
        if isinstance(op, hlo.Fft) and _is_suitable(op):
            op.replace(xp.unwrap(_fft(kernels, op, *xp.wrap(HloInserter(op), op.args))))


def _is_suitable(op: Op) -> bool:
    """A call cannot stand in a reducer or a comparator, whose ops run for each element."""
    owner = op.enclosing
    while isinstance(owner, hlo.ControlFlow):
        owner = owner.enclosing
    values = (*op.args, *op.results)
    return (
        isinstance(owner, func.Func)
        and all(types.is_tensor(value.type) and 0 not in value.shape for value in values)
        and types.part_of(op.args[0].type) in (types.f32, types.f64)
    )


def _fft(kernels: KernelCalls, op: hlo.Fft, x: Tensor) -> list[Tensor]:
    """A public function's complex arrays are interleaved, so those are used as they are."""
    function, part = op.enclosing, types.part_of(x.element)
    is_public = isinstance(function, func.Func) and function.is_public
    reads = _parts(x.kind, is_public and op.operand.op is None)
    is_returned = is_public and isinstance(op.result.only_user, func.Return)
    writes = _parts(types.kind_of(op.result.type), is_returned)
    operands = [x] if reads is Parts.REAL else [x.real, x.imag]
    made = kernels.call(
        "fft",
        [xp.stack(operands, -1)] if reads is Parts.INTERLEAVED else operands,
        [types.tensor(shape, part) for shape in writes.arrays(op.result.shape)],
        inverse=op.fft_type.startswith("I"),
        axes=len(op.fft_length),
        reads=reads,
        writes=writes,
    )
    if writes is Parts.REAL:
        return made
    return [xp.complex_from(*(unstacked(made[0]) if writes is Parts.INTERLEAVED else made))]


def _parts(kind: str | None, is_interleaved: bool) -> Parts:
    return Parts.REAL if kind != "c" else Parts.INTERLEAVED if is_interleaved else Parts.APART
