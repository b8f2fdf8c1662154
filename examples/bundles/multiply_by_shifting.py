# /// pass
# summary = "Turn multiplications by a power of two into shifts."
# accepts = "tensor"
# ///

from hloopt.dialects import arith
from hloopt.dialects.builtin import Module


def run(module: Module) -> bool:
    changed = False
    for op in module.find(arith.MulI):
        factor = arith.constant_of(op.rhs)
        if factor is None or factor <= 0 or factor.bit_count() != 1:
            continue
        amount = arith.Constant.of(factor.bit_length() - 1, op.result.type)
        shift = arith.ShLI.build(op.lhs, amount.result)
        for new in (amount, shift):
            op.parent.insert(new.placed_like(op), before=op)
        constant = op.rhs.op
        op.replace(shift.results)
        if not constant.result.used:
            constant.remove()
        changed = True
    return changed
