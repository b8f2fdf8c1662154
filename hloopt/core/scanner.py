"""The words, numbers and punctuation of MLIR text."""

import re
from binascii import unhexlify
from collections.abc import Callable
from io import BytesIO
from typing import TypeVar

from hloopt.core.attributes import BARE_NAME
from hloopt.core.resources import CHUNK
from hloopt.errors import Error, Source

T = TypeVar("T")

MAX_DEPTH = 2000
"""How deep regions may nest."""
MAX_BRACKETS = 200
"""How deep types, attributes and locations may nest."""

_BLANK = re.compile(r"(?:\s++|//[^\n]*+)*+")
_INTEGER = re.compile(r"-?(?:0x[0-9a-fA-F]{1,1000}+|[0-9]{1,1000}+)")
_STRING = re.compile(r'"((?:[^"\\\n]++|\\.)*+)"')
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_WORD_GOES_ON = re.compile(r"[\w$.]")
_NEXT = re.compile(r"[%^#!@]?[\w$.-]{1,30}|.", re.DOTALL)


class Scanner:
    """A position in a text. It always rests on the start of a token."""

    def __init__(self, source: Source, start: int = 0) -> None:
        self.source = source
        self.text = source.text
        self.brackets = 0
        self.position = 0
        self.advance(start)

    def advance(self, to: int) -> None:
        """Move to the first token at or after `to`."""
        self.position = _BLANK.match(self.text, to).end()  # type: ignore[union-attr]

    def error(self, message: str, at: int | None = None) -> Error:
        return Error(message, offset=self.position if at is None else at, source=self.source)

    def expected(self, what: str) -> Error:
        found = _NEXT.match(self.text, self.position)
        return self.error(f"expected {what}, found " + (f"'{found[0]}'" if found else "the end"))

    @property
    def at_end(self) -> bool:
        return self.position >= len(self.text)

    def peek(self, token: str) -> bool:
        """Whether `token` is next. A word matches only as a whole."""
        return self.text.startswith(token, self.position) and not (
            token[-1].isalnum() and _WORD_GOES_ON.match(self.text, self.position + len(token))
        )

    def accept(self, token: str) -> bool:
        if found := self.peek(token):
            self.advance(self.position + len(token))
        return found

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if not self.accept(token):
                raise self.expected(f"'{token}'")

    def sees(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self.text, self.position) is not None

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.advance(found.end())
        return found

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        if found := self.match(pattern):
            return found
        raise self.expected(what)

    def word(self) -> str:
        return self.require(BARE_NAME, "a name")[0]

    def integer(self) -> int:
        digits = self.require(_INTEGER, "an integer")[0]
        return int(digits, 16 if "x" in digits else 10)

    def int64(self) -> int:
        at, value = self.position, self.integer()
        if not -(2**63) <= value < 2**63:
            raise self.error("this integer does not fit in 64 bits", at)
        return value

    def string(self) -> str:
        at, body = self.position, self.require(_STRING, "a string")[1]
        if "\\" not in body:
            return body

        def unescape(escape: re.Match[bytes]) -> bytes:
            if len(escape[1]) == 2:
                return bytes.fromhex(escape[1].decode())
            if escape[1] not in _ESCAPES:
                raise self.error("unknown escape in this string", at)
            return _ESCAPES[escape[1]]

        raw = _ESCAPE.sub(unescape, body.encode("utf-8", "surrogateescape"))
        return raw.decode("utf-8", "surrogateescape")

    def hex_string(self) -> bytes:
        """`"0x..."`, which may be very long."""
        at, end = self.position, self.text.find('"', self.position + 1)
        if not self.text.startswith('"0x', at) or end < 0:
            raise self.expected('a string of hexadecimal digits such as "0x2A"')
        self.advance(end + 1)
        raw = BytesIO()  # It hands its bytes over without a copy, which `join` cannot.
        try:
            for start in range(at + 3, end, 2 * CHUNK):
                raw.write(unhexlify(self.text[start : min(start + 2 * CHUNK, end)]))
            return raw.getvalue()
        except ValueError:
            raise self.error("expected pairs of hexadecimal digits", at) from None

    def name(self) -> str:
        """A bare or quoted name."""
        return self.string() if self.peek('"') else self.word()

    def symbol(self) -> str:
        self.expect("@")
        return self.name()

    def separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items, with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def listed(self, brackets: str, item: Callable[[], T]) -> list[T]:
        """Any number of items between a pair of brackets such as "[]"."""
        self.open(brackets[0])
        items = [] if self.peek(brackets[1]) else self.separated(item)
        self.close(brackets[1])
        return items

    def open(self, bracket: str) -> None:
        """Expect a bracket whose contents may nest."""
        self.deepen()
        self.expect(bracket)

    def deepen(self) -> None:
        if self.brackets == MAX_BRACKETS:
            raise self.error(f"brackets nest more than {MAX_BRACKETS} deep")
        self.brackets += 1

    def close(self, bracket: str) -> None:
        self.expect(bracket)
        self.brackets -= 1
