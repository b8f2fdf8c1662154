"""A name for the code that a text compiles to, found without reading the text."""

from collections.abc import Iterable
from hashlib import sha256

from hloopt.pipeline import plugins
from hloopt.pipeline.plan import Call, Group, Plan, Step, calls

_CHUNK = 1 << 18
"""A text that holds weights is not encoded all at once."""


def fingerprint(
    text: str, plan: Plan, entry: str, opt_level: int = 2, profile: bool = False
) -> str | None:
    """The runtime's cache adds the host and hloopt's own source. None if the plan runs code from
    elsewhere, whose changes neither would notice."""
    if plugins.active().has_dialects or any(call.foreign_files for call in calls(plan)):
        return None
    digest = sha256(ascii((_outline(plan), entry, opt_level, profile)).encode())
    for at in range(0, len(text), _CHUNK):
        digest.update(text[at : at + _CHUNK].encode("utf-8", "surrogatepass"))
    return digest.hexdigest()


def _outline(steps: Iterable[Step]) -> list[object]:
    """What decides how the steps run. The rest of a pass is in hloopt's source."""
    return [
        (step.name, step.settings, step.is_added)
        if isinstance(step, Call)
        else (step.bundle.accepts.value, step.bundle.produces.value, _outline(step.steps))
        if isinstance(step, Group)
        else _outline(step.steps)
        for step in steps
    ]
