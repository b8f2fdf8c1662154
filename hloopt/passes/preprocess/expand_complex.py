# /// pass
# summary = "Replace each complex tensor by two real ones."
# stage = "preprocess"
# ///
"""A public function takes and gives a real tensor with a last axis of 2 instead: the same bytes."""

from hloopt.conversion.to_core import survey
from hloopt.core import types
from hloopt.dialects import stablehlo as hlo
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    samples, used = survey(module)
    holds_complex = any(types.kind_of(type_) == "c" and types.is_tensor(type_) for type_ in used)
    if not holds_complex and not any(isinstance(op, hlo.Real | hlo.Imag) for op in samples):
        return False
    from hloopt.conversion.to_core.complex_ops import expand_complex

    expand_complex(module)
    return True
