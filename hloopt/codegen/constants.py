"""Large constants, which go around LLVM: reading their text would cost it many times their size.

For the JIT they are external symbols, whose elements travel beside the machine code. For `--emit`
LLVM gets a placeholder of the right size, which is filled in afterwards.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from math import prod

import numpy as np

from hloopt.codegen.image import PAGE, aligned_bytes
from hloopt.core import types
from hloopt.core.attributes import Dense
from hloopt.core.nodes import Op
from hloopt.core.resources import CHUNK
from hloopt.dialects import llvm

_LEAST_BYTES = 4096
"""Smaller constants stay with LLVM, which may fold loads from them."""
_CACHE_LINE = 64
_MARK = rb"(?P<mark>hloopt:[0-9a-f]{32})"
_PLACEHOLDERS = {
    "obj": _MARK,
    "asm": rb'\.ascii\s+"%b"\s+\.(?:zero|space)\s+\d+' % _MARK,
    "llvm": rb'externally_initialized constant <\{[^"]*"%b"[^>]*>' % _MARK,
}
"""How a placeholder looks in each form of LLVM's output."""


def is_large_constant(op: Op) -> bool:
    if not (isinstance(op, llvm.Global) and op.constant and op.initializer.is_empty):
        return False
    fits_a_page = (op.alignment or 1) <= PAGE
    return isinstance(op.value, Dense) and _size(op.value) >= _LEAST_BYTES and fits_a_page


def _size(value: Dense) -> int:
    return prod(types.shape_of(value.type)) * types.byte_width(value.type)


def _value(op: Op) -> Dense:
    assert isinstance(op, llvm.Global) and isinstance(op.value, Dense)
    return op.value


def lay_out(constants: Mapping[str, Op]) -> tuple[tuple[tuple[str, int], ...], memoryview]:
    """Each symbol's offset, and one block with the elements of them all."""
    offsets, end = {}, 0
    for name, op in constants.items():
        offsets[name] = end + -end % max(getattr(op, "alignment", 0) or 0, _CACHE_LINE)
        end = offsets[name] + _size(_value(op))
    block = aligned_bytes(end)
    for name, op in constants.items():
        value = _value(op)
        unit = np.frombuffer(value.raw, f"V{len(value.raw) if value.is_splat else 1}")
        np.frombuffer(block, unit.dtype, _size(value) // unit.itemsize, offsets[name])[:] = unit
    return tuple(offsets.items()), block


class Placeholders:
    """Each is a mark and then zeros. LLVM is told that the value is set from outside."""

    def __init__(self, symbols: Iterable[Op]) -> None:
        self._marks = {op: _mark(op) for op in symbols if is_large_constant(op)}

    def __contains__(self, op: Op) -> bool:
        return op in self._marks

    def text(self, op: Op) -> str:
        mark = self._marks[op]
        head, rest = f"[{len(mark)} x i8]", f"[{_size(_value(op)) - len(mark)} x i8]"
        value = f'<{{{head} c"{mark}", {rest} zeroinitializer}}>'
        return f"externally_initialized constant <{{{head}, {rest}}}> {value}"

    def filled(self, code: bytes, form: str) -> bytes:
        """LLVM's output, with the elements in place."""
        values = {mark.encode(): _value(op) for op, mark in self._marks.items()}
        pieces: list[bytes | memoryview] = []
        at, pattern = 0, re.compile(_PLACEHOLDERS[form])
        while values and (found := pattern.search(code, at)):
            pieces.append(memoryview(code)[at : found.start()])
            if (value := values.pop(found["mark"], None)) is None:
                pieces.append(found[0])
                at = found.end()
            else:
                pieces += _spelt(value.raw * (_size(value) // len(value.raw)), form)
                at = found.start() + _size(value) if form == "obj" else found.end()
        return b"".join([*pieces, memoryview(code)[at:]])


def _mark(op: Op) -> str:
    """A checksum, so that nothing else in the program looks like it."""
    assert isinstance(op, llvm.Global)
    digest = sha256(ascii(op.sym_name).encode())
    digest.update(_value(op).raw)
    return f"hloopt:{digest.hexdigest()[:32]}"


def _spelt(raw: bytes, form: str) -> Iterator[bytes]:
    if form == "obj":
        yield raw
    elif form == "llvm":
        yield b'constant [%d x i8] c"' % len(raw)
        for at in range(0, len(raw), CHUNK):
            yield b"\\" + raw[at : at + CHUNK].hex("\\").encode()
        yield b'"'
    else:
        for at in range(0, len(raw), _LEAST_BYTES):
            escaped = raw[at : at + _LEAST_BYTES].hex(" ").replace(" ", "\\x")
            yield f'.ascii\t"\\x{escaped}"\n\t'.encode()
