# /// pass
# summary = "Erase the schedules of MLIR's transform dialect, and the modules that only hold them."
# stage = "preprocess"
# ///

from hloopt.core.nodes import Op
from hloopt.schedule.transform.scripts import detach_schedules


def run(module: Op) -> bool:
    return detach_schedules(module)
