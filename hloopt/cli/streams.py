"""Reading the input and writing the output."""

import io
import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO

from hloopt.errors import Error, Source


def replace_closed_streams() -> None:
    """Reading or writing a closed stream then fails as any other does, and messages go nowhere."""
    for name, mode, access in (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def read_source(path: str) -> Source:
    from hloopt.formats.decoding import decode  # Late, for the sake of `--help`.

    name = "<stdin>" if path == "-" else path
    try:
        if path == "-":
            if sys.stdin.isatty():
                print("note: reading from the terminal; Ctrl-D ends the input", file=sys.stderr)
            data = sys.stdin.buffer.read()
        else:
            with open(path, "rb") as file:
                data = file.read()
    except OSError as error:
        raise Error(f"cannot read '{name}': {error.strerror}") from None
    return Source(name, decode(data, name))


class InputFile:
    """A file that can be opened again and can seek, even if it is a pipe."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._piped: bytes | None = None

    def open(self) -> BinaryIO:
        if os.path.isfile(self.path):
            return open(self.path, "rb")
        if self._piped is None:
            with open(self.path, "rb") as pipe:
                self._piped = pipe.read()
        return io.BytesIO(self._piped)


def write_bytes(data: bytes, path: str) -> None:
    _write([data], path)


def write_text(text: str | Iterable[str], path: str = "-") -> None:
    pieces = [text] if isinstance(text, str) else text
    _write((piece.encode("utf-8", "surrogateescape") for piece in pieces), path)


def _write(data: Iterable[bytes], path: str) -> None:
    """A file is replaced whole or not at all."""
    try:
        if path == "-":
            sys.stdout.flush()
            sys.stdout.buffer.writelines(data)
            sys.stdout.buffer.flush()
        elif os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                device.writelines(data)
        else:
            _replace(data, os.path.realpath(path))
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "<stdout>" if path == "-" else path
        raise Error(f"cannot write '{name}': {error.strerror}") from None


def _replace(data: Iterable[bytes], path: str) -> None:
    draft = os.path.join(os.path.dirname(path), f".hloopt-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            file.writelines(data)
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
