"""The hook around passes."""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from hloopt.dialects.builtin import Module
from hloopt.pipeline.plan import Call, Plan
from hloopt.pipeline.specs import Bundle


class Outcome(NamedTuple):
    changed: bool
    seconds: float
    """The pass's own time, without any observer's."""


class Observer:
    """Watches one module go through a plan. It may raise, but never changes the module."""

    reads_ir = True
    """Whether it looks at the module between passes. If none does, a run of xDSL's passes shares
    one copy, and the module is up to date only at the end."""

    def start(self, plan: Plan, module: Module) -> None:
        """Before the first pass."""

    def before(self, call: Call, module: Module) -> None:
        """Before each pass, each time that a fixpoint runs it."""

    def during(self, call: Call) -> AbstractContextManager[object]:
        """A context that holds the pass and nothing else."""
        return nullcontext()

    def after(self, call: Call, module: Module, outcome: Outcome) -> None:
        """After each pass, and after its output is verified."""

    def enter(self, bundle: Bundle, module: Module) -> None:
        """Before the steps of a bundle."""

    def leave(self, bundle: Bundle, module: Module) -> None:
        """After them."""

    def finish(self, module: Module) -> None:
        """After the last pass, if none failed."""
