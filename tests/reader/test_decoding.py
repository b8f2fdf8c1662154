"""The files that users hold: other encodings and line ends, dumps, bytecode."""

import sys
from io import BytesIO
from pathlib import Path

import flatbuffers
import pytest

from hloopt import Error
from hloopt.formats.text import decode, read, write

TEXT = '// A comment.\nmodule attributes {my.note = "größe"} {\n  func.func private @f()\n}\n'
PROGRAM = (Path(__file__).parent / "corpus" / "elementwise.mlir").read_text()


def printed(data):
    return write(read(decode(data, "file"), "file"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_encodings_and_line_ends(encoding, mark, line_end):
    data = (mark + TEXT.replace("\n", line_end)).encode(encoding)
    assert printed(data) == write(read(TEXT))


def test_a_stray_nul_is_named():
    with pytest.raises(Error) as caught:
        printed(b"module {\n}\0")
    assert list(caught.value.notes) == ["it is not text, as it has a NUL at byte 10, in line 2"]


@pytest.mark.parametrize("header", ["// -----// IR Dump After CSE //----- //", "*** IR Dump ***"])
def test_dump_headers(header):
    assert printed(f"{header}\n{TEXT}".encode()) == write(read(TEXT))


def test_colours_copied_from_a_terminal():
    assert printed(TEXT.replace("func.func", "\x1b[1;34mfunc.func\x1b[0m").encode()) == write(
        read(TEXT)
    )


def test_errors_count_lines_whatever_ends_them():
    with pytest.raises(Error, match="file:3:2: error"):
        printed(b"\xef\xbb\xbf\r\n\r\n ?")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"HloModule jit_f, entry_computation_layout={}", r"(?s)HloModule text.*\.lower\("),
        (b"\x7fELF\x02\x01\x01\0\0\0", "neither MLIR text"),
        (b"\xff\xfem\0o", "not valid UTF-16"),
    ],
)
def test_other_files_are_named(data, message):
    with pytest.raises(Error, match=message):
        printed(data)


@pytest.fixture(scope="module")
def artifacts():
    mlir = pytest.importorskip("jax._src.interpreters.mlir")
    from jaxlib.mlir.dialects import stablehlo

    with mlir.make_ir_context():
        module = mlir.ir.Module.parse(PROGRAM)
        module.operation.write_bytecode(plain := BytesIO())
        portable = stablehlo.serialize_portable_artifact(module, stablehlo.get_current_version())
    builder = flatbuffers.Builder()
    field = builder.CreateByteVector(portable)
    builder.StartObject(14)
    builder.PrependUOffsetTRelativeSlot(13, field, 0)  # The module's, in JAX's schema.
    builder.Finish(builder.EndObject())
    flatbuffer = bytes(builder.Output())
    return {"bytecode": plain.getvalue(), "portable": portable, "export": flatbuffer}


@pytest.mark.parametrize("kind", ["bytecode", "portable", "export"])
def test_bytecode(artifacts, kind):
    assert printed(artifacts[kind]) == write(read(PROGRAM))
    with pytest.raises(Error, match=r"file: error: .*(cannot read|whole jax.export)"):
        printed(artifacts[kind][:200])


def test_bytecode_without_jaxlib_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "jaxlib.mlir.ir", None)
    with pytest.raises(Error, match="pip install jaxlib"):
        decode(b"ML\xefR\x0d", "file")
