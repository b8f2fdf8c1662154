# /// pass
# summary = "Write JAX's custom calls for lgamma and digamma as CHLO ops, which rules can see."
# stage = "preprocess"
# acts-on = ["stablehlo.custom_call"]
# ///
"""It is not part of `--hlo-opt`: on XLA, JAX's own functions are more accurate than CHLO's."""

from hloopt.core import types
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    calls = module.find(hlo.CustomCall)
    calls = [op for op in calls if op.elementwise_op and types.is_static(op.result.type)]
    for call in calls:
        from hloopt.conversion.to_core.expansions import expand

        expand(call)
    return bool(calls)
