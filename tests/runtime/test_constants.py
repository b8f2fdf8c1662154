"""Large constants go around LLVM, and arrive whole."""

import ctypes
import gc
import subprocess

import numpy as np
import pytest
from llvmlite import binding

import hloopt
from hloopt import runtime
from hloopt.codegen import backend
from hloopt.formats.text import read

SIZE = 20_011
TABLE = np.random.default_rng(0).integers(-(2**31), 2**31, SIZE, np.int32)
PROGRAM = f"""
memref.global "private" constant @table : memref<{SIZE}xi32> = dense<"0x{TABLE.tobytes().hex()}">
memref.global "private" constant @sevens : memref<{SIZE}xi32> = dense<7> {{alignment = 256}}
func.func @main(%i: index) -> i32 {{
  %c0 = arith.constant 0 : index
  %table = memref.get_global @table : memref<{SIZE}xi32>
  %sevens = memref.get_global @sevens : memref<{SIZE}xi32>
  %first = memref.load %table[%c0] : memref<{SIZE}xi32>
  %x = memref.load %table[%i] : memref<{SIZE}xi32>
  %seven = memref.load %sevens[%i] : memref<{SIZE}xi32>
  %y = arith.xori %x, %seven : i32
  %z = arith.xori %y, %first : i32
  return %z : i32
}}"""
PLACES = [0, 1, 9, 1024, SIZE - 1]
EXPECTED = (TABLE[PLACES] ^ 7 ^ TABLE[0]).tolist()


def lowered(*steps):
    return read(hloopt.optimize(PROGRAM, *steps, "--lowering"))


@pytest.fixture(autouse=True)
def llvm_never_sees_the_elements(monkeypatch):
    runtime.linker.support()
    generate = backend.generate

    def checked(text, *options):
        assert len(text) < SIZE
        return generate(text, *options)

    monkeypatch.setattr(backend, "generate", checked)


def test_a_kernel_and_its_cache_entry_keep_their_constants(tmp_path, monkeypatch):
    monkeypatch.setenv("HLOOPT_CACHE_DIR", str(tmp_path))
    kernels = [runtime.load(lowered(), cache_key="key"), runtime.cached("key")]
    gc.collect()
    for kernel in kernels:
        assert [kernel(at)[0] for at in PLACES] == EXPECTED
    (entry,) = tmp_path.glob("*.hloopt")
    entry.write_bytes(entry.read_bytes().replace(TABLE[5:9].tobytes(), bytes(16)))
    assert runtime.cached("key") is None


@pytest.mark.parametrize("level", [0, 3])
@pytest.mark.parametrize("form", ["obj", "asm", "llvm"])
def test_emitted_code_holds_them(tmp_path, form, level):
    module = read(hloopt.optimize(PROGRAM.replace("@main", "@look_up"), "--lowering"))
    code = runtime.emit(module, form, opt_level=level)
    if form == "llvm":
        machine = binding.Target.from_default_triple().create_target_machine(reloc="pic")
        code = machine.emit_object(binding.parse_assembly(code.decode()))
    (source := tmp_path / ("code.s" if form == "asm" else "code.o")).write_bytes(code)
    subprocess.run(["cc", "-shared", source, "-o", tmp_path / "code.so"], check=True)
    look_up = ctypes.CDLL(str(tmp_path / "code.so")).look_up
    assert [look_up(ctypes.c_int64(at)) for at in PLACES] == EXPECTED


def test_they_are_filled_in_for_another_machine():
    assert TABLE.tobytes() in runtime.emit(lowered("--target=neon"), "obj")
    assert b"hloopt:" not in runtime.emit(lowered("--target=neon"), "asm")
