"""The reference semantics of StableHLO and CHLO, on NumPy. Also the constant folder.

`machine` walks the ops. Importing a family of ops enters their meanings in `table`, which imports
the families as it needs them.
"""

from hloopt.interpreter.machine import can_evaluate, evaluate, run

__all__ = ["can_evaluate", "evaluate", "run"]
