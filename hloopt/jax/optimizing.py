"""For `optimize`: StableHLO through hloopt's steps, and back into jaxlib's MLIR."""

from typing import Any

from hloopt import api
from hloopt.errors import Error
from hloopt.jax import mlir
from hloopt.jax.mlir import Op, ir
from hloopt.jax.modes import Mode


def optimize_module(module: Op, mode: Mode) -> Any:
    """A new `ir.Module`."""
    text = mlir.text_of(module, mode.wants_locations)
    try:
        return ir.Module.parse(api.optimize(text, *mode.steps))
    except Error as error:
        if (op := mlir.blamed(error, module, text)) is None:
            raise
        line = mlir.python_line([op])
        raise Error(error.message + f", at {line}" * bool(line), notes=error.notes) from None
    except ir.MLIRError:
        notes = ["the steps must leave StableHLO, as --hlo-opt does"]
        raise Error(f"JAX cannot read what {' '.join(mode.steps)} leaves", notes=notes) from None


def optimize_function(
    function: Op, name: str, mode: Mode, module: Op, functions: dict[str, Op]
) -> None:
    """Add an optimised copy of one function to its module, under another name."""
    alone = mlir.module_beside(module)
    mlir.rename(main := mlir.copy_into(alone.operation, function), "main", "public")
    mlir.add_callees(alone.operation, mlir.walk(main), functions)
    optimized = optimize_module(alone.operation, mode)
    made = mlir.functions_of(optimized.operation)
    for old, op in made.items():
        new = name if old == "main" else f"{name}.{old}"
        ir.SymbolTable.replace_all_symbol_uses(old, new, optimized.operation)
        mlir.rename(op, new)
    for op in made.values():
        mlir.copy_into(module, op)
