"""The order in which StableHLO is brought down to its core."""

from hloopt.conversion.to_core import needs_expansion
from hloopt.conversion.to_core.cpu_kernels import declare_cpu_kernels
from hloopt.conversion.to_core.custom_calls import LIBRARY_CALLS, goes_to_host, is_known
from hloopt.conversion.to_core.expansions import all_expansions, expand
from hloopt.conversion.to_core.host_calls import declare_host_calls
from hloopt.conversion.to_core.platforms import trap_other_platforms
from hloopt.conversion.to_core.storage import StorageSplitter
from hloopt.conversion.to_static import refine_shapes
from hloopt.core.nodes import Op, Value
from hloopt.dialects import func, sdy
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.emit.hlo_builder import HloInserter
from hloopt.emit.stablehlo import Tensor
from hloopt.host import is_host_target
from hloopt.interpreter.refusals import refusal, require_whole_tensors
from hloopt.library import randomness
from hloopt.library.expansion_table import expands, is_dynamic, require_static

_STORAGE_OPS = (
    *(hlo.Tuple, hlo.GetTupleElement, hlo.AfterAll, hlo.CreateToken),
    *(hlo.UniformQuantize, hlo.UniformDequantize),
)


def expand_stablehlo(module: Module, lapack: bool, cpu_kernels: bool) -> bool:
    changed = _refine_shapes(module) | trap_other_platforms(module)
    ops = [op for op in module.descendants() if needs_expansion(op) or isinstance(op, hlo.HloOp)]
    for op in ops:
        if needs_expansion(op) and not _is_expandable(op):
            raise refusal(op, "compiled")
    for op in ops:
        require_static(op)
    if cpu_kernels:
        declare_cpu_kernels(module, ops)
    calls = [op for op in ops if isinstance(op, hlo.CustomCall) and op.parent is not None]
    declare_host_calls(module, [op for op in calls if goes_to_host(op, lapack)])
    changed |= StorageSplitter().split(module)
    if any(isinstance(op, hlo.Rng) for op in ops):
        randomness.expand_draws(module)
    while found := [op for op in module.descendants() if needs_expansion(op)]:
        for op in reversed(found):  # Inner ops go before a region is copied.
            expand(op)
    return changed or any(needs_expansion(op) for op in ops)


def expand_library_calls(module: Module) -> None:
    """Only the custom calls to which the interpreter gives no meaning of its own."""
    calls = [
        op
        for op in module.find(hlo.CustomCall)
        if op.call_target_name in LIBRARY_CALLS or is_host_target(op.call_target_name)
    ]
    for op in calls:
        require_static(op)
    declare_host_calls(module, [op for op in calls if goes_to_host(op, lapack=True)])
    for op in calls:
        if op.parent is not None:
            expand(op)


def _refine_shapes(module: Module) -> bool:
    """Shapes that are written as dynamic may yet follow from static arguments."""
    ops = module.find(hlo.HloOp)
    if not any(is_dynamic(value.type) for op in ops for value in op.results):
        return False
    entries = [
        op.sym_name
        for op in module.block
        if isinstance(op, func.Func) and op.is_public and not any(map(is_dynamic, op.inputs))
    ]
    return sum(refine_shapes(module, types="", entry=name) for name in entries) > 0


def _is_expandable(op: Op) -> bool:
    if isinstance(op, hlo.CustomCall):
        return is_known(op)
    return isinstance(op, (*all_expansions(), *_STORAGE_OPS, hlo.Rng))


@expands(sdy.Mesh, *sdy.Placement.named_subclasses())
def placement(op: Op, *operands: Tensor) -> list[Tensor]:
    return list(operands[: len(op.results)])


@expands(sdy.NamedComputation, sdy.ManualComputation)
def computation(op: Op, *_: Tensor) -> list[Value]:
    require_whole_tensors(op, "compiled")
    return HloInserter(op).inline(op.block, op.args)


@expands(sdy.Constant)
def constant(op: sdy.Constant) -> Value:
    return HloInserter(op).constant(op.value)
