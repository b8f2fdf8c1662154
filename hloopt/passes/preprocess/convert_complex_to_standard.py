# /// pass
# summary = "Hold each complex number in an integer with the same bytes, and compute on its parts."
# stage = "preprocess"
# acts-on = ["complex.", "linalg.", "tensor.", "memref."]
# ///
"""StableHLO's complex tensors are left to --expand-complex."""

from xdsl.dialects.builtin import ComplexType

from hloopt.core.nodes import Op
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    samples = {op.known_form or op.form: op for op in module.descendants()}
    users = [op for op in samples.values() if _has_complex(op)]
    if not users or any(op.name.startswith(("stablehlo.", "chlo.", "sdy.")) for op in users):
        return False
    from hloopt.conversion.complex_scalars import lower_complex

    lower_complex(module)
    return True


def _has_complex(op: Op) -> bool:
    return any(type(value.element) is ComplexType for value in (*op.args, *op.results))
