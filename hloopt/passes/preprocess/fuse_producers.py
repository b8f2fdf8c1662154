# /// pass
# summary = "Fuse producers into their consumers, and outline each fusion as a function."
# stage = "preprocess"
# options.duplicate = { default = false, help = "Also recompute a producer in several places, where that is cheaper than storing it." }
# options.max-buffers = { default = 64, help = "The most tensors that a fusion may read and write, unless one op alone has more." }
# options.gpu = { default = "", help = "vulkan or an NVIDIA chip, whose limit on a kernel's buffers holds too." }
# ///

from functools import partial

from hloopt.dialects.builtin import Module
from hloopt.schedule.fusion.outline import fuse
from hloopt.schedule.fusion.producers import producer_fusions
from hloopt.targets.gpus import fusion_buffers


def run(module: Module, *, duplicate: bool, max_buffers: int, gpu: str) -> bool:
    most = fusion_buffers(max_buffers, gpu)
    return fuse(module, partial(producer_fusions, duplicate=duplicate, most_buffers=most))
