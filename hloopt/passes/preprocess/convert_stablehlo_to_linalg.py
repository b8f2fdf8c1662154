# /// pass
# summary = "Lower StableHLO to linalg on tensors, each fusion to as few loop nests as it allows."
# stage = "preprocess"
# ///
"""The work is in `to_linalg`."""

from hloopt.core import types
from hloopt.dialects import func
from hloopt.dialects.builtin import Module
from hloopt.ir.signature import record_signature


def run(module: Module) -> bool:
    if not any(op.name.startswith(("stablehlo.", "chlo.")) for op in module.descendants()):
        return False
    # Input that is already linalg should not pay for importing StableHLO.
    from hloopt.dialects.stablehlo import Reducing
    from hloopt.passes.preprocess.expansions import asks_for_precision
    from hloopt.passes.preprocess.to_linalg.functions import FunctionLowering, stored_type

    for reducing in module.find(Reducing):
        reducing.need_scalar_region()
    for op in filter(asks_for_precision, module.descendants()):  # If --expand has not run.
        from hloopt.passes.preprocess.expansions import precision, table  # noqa: F401

        table.expand(op)
    for function in module.find(func.Func):
        if function.is_public:
            record_signature(function)
        if not function.is_declaration:
            body = FunctionLowering(function).body()
            function.set_regions([body])
        inputs, outputs = (map(stored_type, side) for side in (function.inputs, function.outputs))
        function.update(function_type=types.function(inputs, outputs))
    return True
