# /// pass
# summary = "Block the channels and filters of each linalg.conv_2d_nchw_fchw."
# aliases = ["pack-conv2DNchwFchw"]
# stage = "tensor"
# accepts = "tensor"
# options.block = { aliases = ["block-factors"], type = "ints", default = [], help = "The sizes c,f of a block. By default the target and the shapes decide." }
# acts-on = ["linalg.conv_2d_nchw_fchw"]
# ///

from hloopt.dialects.builtin import Module
from hloopt.passes.tensor.convolutions import pack_convolutions


def run(module: Module, *, block: list[int]) -> bool:
    return pack_convolutions(module, "linalg.conv_2d_nchw_fchw", block)
