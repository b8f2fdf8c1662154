# /// pass
# summary = "Rewrite linalg.pack and linalg.unpack as linalg.generic."
# stage = "bufferize"
# accepts = "tensor"
# acts-on = ["linalg.pack", "linalg.unpack"]
# ///

from hloopt.dialects.builtin import Module
from hloopt.schedule.packs import lower_relayouts


def run(module: Module) -> bool:
    return lower_relayouts(module)
