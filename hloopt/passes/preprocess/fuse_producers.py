# /// pass
# summary = "Fuse producers into their consumers, and outline each fusion as a function."
# stage = "preprocess"
# options.duplicate = { default = false, help = "Also recompute a producer in several places, where that is cheaper than storing it." }
# options.max-buffers = { default = 64, help = "The most tensors that a fusion may read and write, unless one op alone has more." }
# ///

from functools import partial

from hloopt.dialects.builtin import Module
from hloopt.schedule.fusion.outline import fuse
from hloopt.schedule.fusion.producers import producer_fusions


def run(module: Module, *, duplicate: bool, max_buffers: int) -> bool:
    return fuse(module, partial(producer_fusions, duplicate=duplicate, most_buffers=max_buffers))
