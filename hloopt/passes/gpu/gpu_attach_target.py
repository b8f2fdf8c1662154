# /// pass
# summary = "Give a target to each gpu.module that has none."
# stage = "gpu"
# accepts = "buffer"
# options.target = { default = "vulkan", help = "vulkan, or an NVIDIA chip such as sm_80." }
# ///

from hloopt.dialects import gpu
from hloopt.dialects.builtin import Module
from hloopt.targets import gpus
from hloopt.targets.target import recorded_target, set_target


def run(module: Module, *, target: str = "vulkan") -> bool:
    device = gpus.named(target)
    pending = [op for op in module.find(gpu.Module) if recorded_target(op) is None]
    for kernels in pending:
        set_target(kernels, device)
    return bool(pending)
