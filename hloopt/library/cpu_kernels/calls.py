"""Calling a CPU kernel from StableHLO."""

from collections.abc import Sequence

from hloopt.analysis.cpu_kernels import CpuKernel
from hloopt.analysis.symbols import Namer, symbol_table
from hloopt.core import types
from hloopt.core.attribute_names import CPU_KERNEL
from hloopt.core.types import Type
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor


class KernelCalls:
    """Declares each kernel once for its types."""

    def __init__(self, module: Module) -> None:
        self._module, self._names = module, Namer(symbol_table(module))
        self._declared: dict[tuple[int, int], func.Func] = {}

    def call(
        self, name: str, operands: Sequence[Tensor], results: Sequence[Type], **options: int
    ) -> list[Tensor]:
        b, attribute = operands[0].builder, CpuKernel(name, options).attribute
        values = xp.unwrap(operands)
        key = id(attribute), id(types.function(hlo.types_of(values), results))
        is_new = key not in self._declared
        if is_new:
            function = func.Func.declare(self._names.fresh(name), hlo.types_of(values), results)
            function.set_attribute(CPU_KERNEL, attribute)
            self._declared[key] = self._module.block.append(function)
        call = b.add(func.Call.to(self._declared[key], values))
        if is_new:
            function.placed_like(call)
        return xp.wrap(b, call.results)
