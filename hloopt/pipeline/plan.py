"""A plan: passes with all their options settled, inside the bundles that they came from."""

import os
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hloopt.pipeline import plugins
from hloopt.pipeline.options import Settings, spell_flag, spell_settings
from hloopt.pipeline.specs import Bundle, Pass


class Call(NamedTuple):
    """One run of a pass. `settings` has every option."""

    spec: Pass
    settings: Settings
    is_added: bool = False
    """Whether the user named it into a bundle. It then runs even if the bundle is skipped."""

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def flag(self) -> str:
        return spell_flag(self.name, self.settings, self.spec.options)

    @property
    def command(self) -> str:
        """A command that runs it alone, but for the input."""
        folder = os.path.dirname(self.spec.path)
        is_found = self.spec.module or self.spec.path in plugins.active().pass_files
        where = "" if is_found else f" --bundle-path {shlex.quote(folder)}"
        return f"hloopt{plugins.active().flags}{where} {self.flag}"

    @property
    def foreign_files(self) -> list[str]:
        """The code that it runs from outside hloopt: its own, or files that its options name."""
        values = [v for s in self.settings.values() for v in (s if isinstance(s, tuple) else (s,))]
        named = [value for value in values if isinstance(value, str) and os.path.isfile(value)]
        return named if self.spec.is_own else [self.spec.path, *named]

    @property
    def element(self) -> str:
        """Its spelling inside `--pass-pipeline`."""
        settings = spell_settings(self.settings, self.spec.options)
        return f"{self.name}{{{settings}}}" if settings else self.name


class Fixpoint(NamedTuple):
    """Passes that take turns until none changes anything. It is one step: it has no cut inside."""

    steps: "tuple[Call | Fixpoint, ...]"

    @property
    def flag(self) -> str:
        return f"--fixpoint={shlex.quote(','.join(step.element for step in self.steps))}"

    @property
    def element(self) -> str:
        return f"fixpoint({','.join(step.element for step in self.steps)})"


class Group(NamedTuple):
    """What a bundle expanded to."""

    bundle: Bundle
    settings: Settings
    steps: "Plan"


Step = Call | Fixpoint | Group
Plan = tuple[Step, ...]


def flatten(plan: Iterable[Step]) -> Iterator[Call | Fixpoint]:
    for step in plan:
        if isinstance(step, Group):
            yield from flatten(step.steps)
        else:
            yield step


def calls(plan: Iterable[Step]) -> Iterator[Call]:
    """Every pass that it mentions, those in fixpoints too."""
    for step in plan:
        if isinstance(step, Call):
            yield step
        else:
            yield from calls(step.steps)
