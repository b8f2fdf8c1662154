"""Bytes that stay out of spellings: those of `dense_resource<name>`, and of very large constants.

A name means something only within one text, and megabytes of digits should not be copied from
string to string. So a spelling holds a mark for such bytes, which `unmarked` replaces at the end.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import cast
from weakref import WeakValueDictionary

from hloopt.errors import Error

ELIDED = "__elided__"
"""The name that stands for elements which were not printed."""
MARKED = "\3[0-9]+\3"
CHUNK = 1 << 18
"""How many bytes turn into digits, or back, at a time."""

_serials = count()
_live: WeakValueDictionary[str, "Blob"] = WeakValueDictionary()


class Blob:
    """Its mark stands for its hexadecimal digits."""

    def __init__(self, data: bytes | None) -> None:
        self.data, self.mark = data, f"\3{next(_serials)}\3"
        _live[self.mark] = self


class Resource(Blob):
    """Its mark stands for its name. It has no data until the end of its text has been read,
    and for ever if that does not define it."""

    def __init__(self, name: str) -> None:
        super().__init__(None)
        self.name, self.alignment = name, b""

    def contents(self) -> bytes:
        if self.data is None:
            raise Error(f"the elements of dense_resource<{self.name}> are not in the input")
        return self.data


def with_digits(spelling: str) -> str:
    """A spelling with its large constants written out."""

    def digits(mark: re.Match[str]) -> str:
        blob = _live[mark[0]]
        return mark[0] if isinstance(blob, Resource) else "".join(_texts([blob.data or b""]))

    return re.sub(MARKED, digits, spelling)


def with_names(spelling: str) -> str:
    """A spelling whose only marks are those of resources, with their names in place of them."""
    return re.sub(MARKED, lambda mark: cast(Resource, _live[mark[0]]).name, spelling)


def unmarked(text: str, spell_name: Callable[[str], str]) -> Iterator[str]:
    """Printed text with its marks replaced and its resources after it, a piece at a time."""
    if "\3" not in text:
        return iter([text])
    names: dict[Resource, str] = {}
    taken: set[str] = set()

    def meaning(blob: Blob) -> str | bytes:
        if not isinstance(blob, Resource):
            return blob.data or b""
        if blob not in names:
            name = blob.name
            while name in taken and blob.data is not None:
                name += "_"
            taken.add(name)
            names[blob] = spell_name(name)
        return names[blob]

    parts = enumerate(re.split(f"({MARKED})", text))
    pieces = [meaning(_live[part]) if position % 2 else part for position, part in parts]
    return _texts([*pieces, *_section(names)])


def _section(names: dict[Resource, str]) -> Iterator[str | bytes]:
    defined = [resource for resource in names if resource.data is not None]
    for resource in defined:
        yield "\n{-#\n  dialect_resources: {\n    builtin: {\n" if resource is defined[0] else ",\n"
        yield from (f'      {names[resource]}: "0x', resource.alignment, resource.contents(), '"')
    if defined:
        yield "\n    }\n  }\n#-}\n"


def _texts(pieces: Iterable[str | bytes]) -> Iterator[str]:
    for piece in pieces:
        if isinstance(piece, str):
            yield piece
        else:
            yield from (piece[at : at + CHUNK].hex().upper() for at in range(0, len(piece), CHUNK))
