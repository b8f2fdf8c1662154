"""The reference semantics of StableHLO and CHLO, on NumPy. Also the constant folder.

`machine` walks the ops. Importing a family of ops enters their meanings in `table`.
"""

from importlib import import_module
from pkgutil import iter_modules

from hloopt.interpreter.machine import can_evaluate, evaluate, run

__all__ = ["can_evaluate", "evaluate", "run"]

for _family in iter_modules(__path__, f"{__name__}."):
    import_module(_family.name)
