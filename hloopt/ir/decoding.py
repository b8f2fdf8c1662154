"""From the bytes of a file to MLIR text. Importing this costs nothing."""

import codecs
import re
from importlib import import_module
from typing import Any

from hloopt.errors import Error, Source
from hloopt.ir.jax_internals import private

_BYTECODE = b"ML\xefR"
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_HLO_TEXT = re.compile(r"(?:\s++|//[^\n]*+)*+(HloModule)\b")
_BARE_DUMP_HEADER = re.compile(r"^(?=\*\*\* IR Dump )", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FEATURE = "reading bytecode or a Pallas kernel"
_SNIFFED = 4096
"""How much of a file decides whether it is text."""


def decode(data: bytes, name: str) -> str:
    """The text of a file in any Unicode encoding, or of bytecode or a `jax.export` artifact."""
    head = data[:_SNIFFED]
    try:
        if encoding := _wide_encoding(head):
            return data.decode(encoding)
        if head.startswith(_BYTECODE):
            return _from_bytecode(data)
        if b"\0" in head:
            return _from_bytecode(_embedded_bytecode(data))
    except UnicodeDecodeError as fault:
        message = f"byte {fault.start} is not valid {fault.encoding.upper()}"
        raise Error(message, source=Source(name, "")) from None
    except Error as error:
        error.source = Source(name, "")
        raise
    return data.decode("utf-8-sig", "surrogateescape")


def tidy(text: str, name: str) -> Source:
    """A text without what editors, terminals and dumps add to it. Lines keep their numbers."""
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = re.sub(r"\r*\n|\r", "\n", text)
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if text.startswith("*** IR Dump "):
        text = _BARE_DUMP_HEADER.sub("// ", text)
    source = Source(name, text)
    if found := _HLO_TEXT.match(text):
        notes = [
            "from JAX, save jax.jit(f).lower(*args).as_text(), without .compile()",
            "from PyTorch/XLA, save torch_xla.core.xla_model.get_stablehlo(outputs)",
            "to convert this file, run XLA's hlo-translate --hlo-to-mlir",
        ]
        message = "this is XLA's HloModule text, not StableHLO"
        raise Error(message, offset=found.start(1), source=source, notes=notes)
    return source


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    # Without a mark, ASCII in UTF-16 shows as a zero in every other byte.
    even, odd = head[0:32:2], head[1:32:2]
    if odd and all(even) and not any(odd):
        return "utf-16-le"
    return "utf-16-be" if odd and all(odd) and not any(even) else None


def _embedded_bytecode(data: bytes) -> bytes:
    """The module in a `jax.export` artifact: a flatbuffer, one of whose root's fields holds it.

    Searching for its first bytes would find that of the gradient, if there is one.
    """

    def number(at: int, size: int = 4) -> int:
        return int.from_bytes(data[at : at + size], "little", signed=size == 4)

    root = number(0)
    layout = root - number(root)
    for slot in range(layout + 4, layout + number(layout, 2), 2):
        field = root + number(slot, 2)
        start = field + number(field) + 4
        if data.startswith(_BYTECODE, start) and start + number(start - 4) <= len(data):
            return data[start : start + number(start - 4)]
    nul = data.index(0)
    line = data.count(b"\n", 0, nul) + 1
    raise Error(
        "this is neither MLIR text, MLIR bytecode nor a whole jax.export artifact",
        notes=[f"it is not text, as it has a NUL at byte {nul}, in line {line}"],
    )


def _from_bytecode(data: bytes) -> str:
    try:
        mlir = import_module("jaxlib.mlir.ir")
    except ImportError:
        notes = ["install it with `pip install jaxlib`, or save the module as text"]
        raise Error("reading MLIR bytecode needs jaxlib", notes=notes) from None
    complaints: list[str] = []

    def note(diagnostic: Any) -> bool:
        complaints.append(diagnostic.message[:200])
        return True

    context = jaxlib_context(mlir)
    with context, context.attach_diagnostic_handler(note):
        try:
            stablehlo = import_module("jaxlib.mlir.dialects.stablehlo")
            module = stablehlo.deserialize_portable_artifact(context, data)
        except (ValueError, mlir.MLIRError):
            notes = [*complaints[:1], "it may be cut short, or newer than the installed jaxlib"]
            raise Error("jaxlib cannot read this bytecode", notes=notes) from None
        # The generic form can be read whatever dialects it holds.
        return str(module.operation.get_asm(enable_debug_info=True, print_generic_op_form=True))


def jaxlib_context(mlir: Any) -> Any:
    """A context with the dialects that JAX writes."""
    registry, context = mlir.DialectRegistry(), mlir.Context()
    private("jaxlib.mlir._mlir_libs._jax_mlir_ext.register_dialects", _FEATURE)(registry)
    context.append_dialect_registry(registry)
    context.load_all_available_dialects()
    for dialect in ("stablehlo", "chlo", "sdy"):
        private(f"jaxlib.mlir.dialects.{dialect}.register_dialect", _FEATURE)(context)
    private("jaxlib.mlir.dialects.mhlo.register_mhlo_dialect", _FEATURE)(context)
    context.allow_unregistered_dialects = True
    return context
