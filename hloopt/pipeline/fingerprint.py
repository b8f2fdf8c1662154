"""A name for the code that a text compiles to, found without reading the text."""

from hashlib import sha256

from hloopt.pipeline import plugins
from hloopt.pipeline.plan import Plan, calls

_CHUNK = 1 << 18
"""A text that holds weights is not encoded all at once."""


def fingerprint(
    text: str, plan: Plan, entry: str, opt_level: int = 2, profile: bool = False
) -> str | None:
    """The runtime's cache adds the host and hloopt's own source. None if the plan runs code from
    elsewhere, whose changes neither would notice."""
    if plugins.active().has_dialects or any(call.foreign_files for call in calls(plan)):
        return None
    digest = sha256(ascii((plan, entry, opt_level, profile)).encode())
    for at in range(0, len(text), _CHUNK):
        digest.update(text[at : at + _CHUNK].encode("utf-8", "surrogatepass"))
    return digest.hexdigest()
