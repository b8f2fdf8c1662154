"""The one exception for faults of the input, and how it is shown."""

from collections.abc import Iterable
from typing import NamedTuple

_EXCERPT = 60
"""Characters shown on each side of the caret; a constant's line can be megabytes long."""


class Source(NamedTuple):
    """A text that errors can point into."""

    name: str
    text: str

    def line_and_column(self, offset: int) -> tuple[int, int]:
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)

    def excerpt(self, offset: int) -> str:
        """The line at `offset`, and under it a caret."""
        start = self.text.rfind("\n", 0, offset) + 1
        before = self.text[max(start, offset - _EXCERPT) : offset]
        after = self.text[offset : offset + _EXCERPT + 1].partition("\n")[0].rstrip("\r")
        if offset - start > _EXCERPT:
            before = "..." + before
        if len(after) > _EXCERPT:
            after = after[:_EXCERPT] + "..."
        return f"{printable(before + after)}\n{' ' * len(before)}^"


class Error(Exception):
    """A failure that is the input's fault: the program, the flags or the arguments.

    Code that has only an op knows the `offset`; whoever holds the text fills in `source`.
    """

    def __init__(
        self,
        message: str,
        *,
        offset: int | None = None,
        source: Source | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        super().__init__(message)
        self.message = message
        self.offset = offset
        self.source = source
        self.notes = list(notes)

    def __str__(self) -> str:
        text = f"error: {printable(self.message)}"
        if self.source is not None and self.offset is not None:
            line, column = self.source.line_and_column(self.offset)
            text = f"{self.source.name}:{line}:{column}: {text}\n{self.source.excerpt(self.offset)}"
        elif self.source is not None:
            text = f"{self.source.name}: {text}"
        return "\n".join([text, *(f"note: {printable(note)}" for note in self.notes)])


class InvalidOutput(Exception):
    """What a pass left cannot be taken in. It is the pass's fault, not the input's."""


MALFORMED = "has operands, types, attributes or regions that do not fit together"
NONSENSE = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    MemoryError,
    RecursionError,
    StopIteration,
    TypeError,
    ValueError,
)
"""What an op's own code raises on operands or regions that make no sense for it, such as the
shape of an unranked tensor. The reader and the verifier turn these into an `Error` at the op."""


def did_you_mean(word: str, candidates: Iterable[str]) -> str:
    """The end of a message that suggests the nearest candidate, or nothing."""
    from difflib import get_close_matches  # Slow to import, and only failures need it.

    nearest = get_close_matches(word[:200], sorted(candidates), n=1, cutoff=0.7)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def printable(text: str) -> str:
    """Keep control characters of the input away from the terminal."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)
