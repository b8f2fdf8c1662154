# /// pass
# summary = "Compile each gpu.module for its target: to WGSL, or to PTX or a fatbin."
# stage = "gpu"
# accepts = "buffer"
# options.format = { default = "fatbin", choices = ["isa", "fatbin"], help = "For CUDA. A fatbin needs the toolkit; isa is PTX, which the driver compiles." }
# ///

from hloopt.dialects import gpu
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.formats.device_code import DeviceCode
from hloopt.passes.gpu import wgsl
from hloopt.targets import gpus
from hloopt.targets.target import Target


def run(module: Module, *, format: str = "fatbin") -> bool:
    found = module.find(gpu.Module)
    for kernels in found:
        target = gpus.device_of(kernels)
        compiled = _compile(kernels, target, format).as_object(target.cpu)
        Builder.before(kernels).add(gpu.Binary.build(sym_name=kernels.sym_name, objects=[compiled]))
        kernels.remove()
    return bool(found)


def _compile(kernels: gpu.Module, target: Target, format: str) -> DeviceCode:
    if target is gpus.VULKAN:
        return DeviceCode("wgsl", wgsl.source(kernels))
    from hloopt.passes.gpu import ptx  # It loads LLVM.

    text = ptx.assembly(kernels, target)
    return (
        DeviceCode("ptx", text)
        if format == "isa"
        else DeviceCode("fatbin", ptx.fatbin(text, target.cpu))
    )
