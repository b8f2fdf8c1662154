"""What a gpu.module is compiled for. It is kept in the module, as the CPU's target is."""

from hloopt.core.nodes import Op
from hloopt.errors import Error
from hloopt.targets.target import Target, recorded_target

VULKAN = Target("wgsl", "vulkan", "")
_NVPTX = "nvptx64-nvidia-cuda"
CHIPS = {"sm_80": 70, "sm_86": 71, "sm_89": 78, "sm_90": 78, "sm_100": 86, "sm_120": 87}
"""Each with the first version of PTX that knows it. Later chips run an earlier one's PTX."""


def named(name: str) -> Target:
    """NVIDIA's features are the ones that the expansions ask about, under their x86 names."""
    if name in CHIPS:
        return Target(_NVPTX, name, "+fma,+f16c")
    if name != VULKAN.cpu:
        raise Error(f"unknown GPU target '{name}'", notes=[f"use vulkan, {', '.join(CHIPS)}"])
    return VULKAN


def is_gpu(target: Target) -> bool:
    return target.triple in (VULKAN.triple, _NVPTX)


def device_of(kernels: Op) -> Target:
    if (target := recorded_target(kernels)) is None:
        raise kernels.error("has no target; run --gpu-expand-ops first")
    return named(target.cpu)
