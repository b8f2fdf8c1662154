# /// pass
# summary = "Fuse loops over one shape: siblings that share an input, and the steps of a row."
# stage = "preprocess"
# ///

from hloopt.dialects.builtin import Module
from hloopt.schedule.fusion.outline import fuse
from hloopt.schedule.fusion.siblings import sibling_fusions


def run(module: Module) -> bool:
    return fuse(module, sibling_fusions)
