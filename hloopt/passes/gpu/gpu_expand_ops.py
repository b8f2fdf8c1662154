# /// pass
# summary = "Give kernels a target, and expand the arithmetic and math that it lacks."
# stage = "gpu"
# accepts = "buffer"
# options.target = { default = "vulkan", help = "vulkan, or an NVIDIA chip such as sm_80." }
# ///

from hloopt.core.interning import spell
from hloopt.core.nodes import Op
from hloopt.core.types import f32, f64
from hloopt.dialects import arith, gpu, math
from hloopt.dialects.builtin import Module
from hloopt.emit import Term
from hloopt.emit.expander import Expander, Expansion
from hloopt.library.math import libm
from hloopt.library.math.fma import fma_f64
from hloopt.passes.lowering import arith_expand, lower_affine, math_expand_ops
from hloopt.targets import gpus
from hloopt.targets.target import recorded_target, set_target

_NATIVE = {
    *(math.AbsF, math.AbsI, math.CopySign, math.Fma, math.Sqrt, math.Ctlz, math.Cttz, math.Ctpop),
    *(math.Floor, math.Ceil, math.Trunc, math.RoundEven),
}
"""Both targets have these. LLVM ends the process on meeting some others."""


def run(module: Module, *, target: str = "vulkan") -> bool:
    device = gpus.named(target)
    pending = [op for op in module.find(gpu.Module) if recorded_target(op) is None]
    for kernels in pending:
        set_target(kernels, device)
        for expansion in (lower_affine, arith_expand, math_expand_ops):
            expansion.run(kernels)
        Expander(kernels, _EXPANSIONS).run()
        for op in kernels.descendants():
            if op.name.startswith("math.") and type(op) not in _NATIVE:
                raise op.error(f"on {spell(op.result.type)} cannot run on a GPU")
    return bool(pending)


def _in_f64(e: Expander, op: Op) -> Term | None:
    if (type_ := op.result.type) not in (f32, f64):
        return None
    return e.call(libm.FUNCTIONS[type(op)], *(x.to(f64) for x in e.terms(op))).to(type_)


def _fma(e: Expander, op: math.Fma) -> Term | None:
    """Vulkan's own may round the product. `arith_expand` has seen to the narrower types."""
    if e.target.has_fma or "afn" in op.fastmath:
        return None
    return e.call(fma_f64, *e.terms(op))


def _round(e: Expander, op: Op) -> Term:
    (x,) = e.terms(op)
    whole = x.apply(math.Trunc)
    away = whole + x.like(1).apply(math.CopySign, x)
    return ((x - whole).apply(math.AbsF) >= 0.5).select(away, whole)


_EXPANSIONS: dict[type[Op], Expansion] = {
    **dict.fromkeys(libm.FUNCTIONS, _in_f64),
    math.Fma: _fma,
    math.Round: _round,
    arith.RemF: lambda e, op: e.call(libm.remainder, *e.terms(op)),
}
