"""Odd names, interrupts, full disks, shared caches and leaks."""

import ctypes
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from random_programs import random_arguments

import hloopt
from fuzz.generator import wide_program
from hloopt.core.attributes import quote

MLP = Path(__file__).parents[2] / "examples/mlp.mlir"
NAMES = [
    'a"() {\nret void }\\00 */ ;',
    "../../up/$(x) `y` %s {0}",
    "\x1b[31m\x07\r[bold]red[/]\x9b",
    "é\u202e😀",
    "memcpy",
    "hloopt_call",
    "0",
]


def named(name, body="stablehlo.exponential %0 : tensor<300x40xf32>"):
    """A program with this name for its function, an attribute and its locations."""
    text, matrix = quote(name), "tensor<300x40xf32>"
    return f"""
    func.func @{text}(%x: {matrix}) -> ({matrix}, {matrix}) attributes {{{text} = {text}}} {{
      %n = stablehlo.negate %x : {matrix} loc({text})
      %0 = stablehlo.negate %n : {matrix} loc({text}:1:2)
      %1 = {body} loc({text}:3:4)
      return %1, %0 : {matrix}, {matrix}
    }}"""


def is_plain(text):
    return all(character.isprintable() or character == "\n" for character in text)


@pytest.mark.parametrize("name", NAMES)
def test_any_name_runs_and_is_cached(name):
    x = np.zeros((300, 40), np.float32)
    for _ in range(2):
        ones, same = hloopt.compile(named(name), entry=name)(x)
        assert (ones == 1).all() and (same == 0).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_name_sends_no_control_characters_to_the_terminal(cli, name):
    flags = "--explain --stats --diff --check --mlir-print-debuginfo --mlir-print-ir-after-all"
    runs = [
        cli("hloopt", "--hlo-opt", *flags.split(), stdin=named(name)),
        cli("hloopt-run", "--entry", name, "--profile", stdin=named(name)),
        cli("hloopt-run", "--entry=other", stdin=named(name)),
        cli("hloopt", stdin=named(name, f"call @{quote(name + '?')}() : () -> tensor<300x40xf32>")),
    ]
    assert [done.returncode for done in runs] == [0, 0, 1, 1]
    assert all(is_plain(done.stdout + done.stderr) for done in runs)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_becomes_a_c_identifier(cli, tmp_path, name):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    done = cli("hloopt", "--emit=shared", "-o", tmp_path / "a.so", stdin=named(name))
    assert done.returncode == 0, done.stderr
    assert sorted(os.listdir(tmp_path)) == ["a.h", "a.so"]
    subprocess.run(
        ["cc", "-fsyntax-only", "-Werror", "-xc", "-"],
        input=b'#include "a.h"',
        cwd=tmp_path,
        check=True,
    )
    [symbol] = re.findall(r"^void (\w+)\(", (tmp_path / "a.h").read_text(), re.MULTILINE)
    assert hasattr(ctypes.CDLL(tmp_path / "a.so"), symbol)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_the_symbol_in_an_object(cli, tmp_path, name):
    assert cli("hloopt", "--emit=obj", "-o", tmp_path / "a.o", stdin=named(name)).returncode == 0
    assert name.encode() + b"\0" in (tmp_path / "a.o").read_bytes()


@pytest.mark.parametrize("name", ["cut\0short", "llvm.trap"])
def test_a_name_that_llvm_cannot_have_is_refused(cli, tmp_path, name):
    done = cli("hloopt", "--emit=obj", "-o", tmp_path / "a.o", stdin=named(name))
    assert (done.returncode, os.listdir(tmp_path)) == (1, []) and is_plain(done.stderr)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_in_a_compile_keeps_the_old_output(tmp_path):
    (output := tmp_path / "out.o").write_text("old")
    command = ["hloopt", "--emit=obj", "--mlir-print-ir-after-all", MLP, "-o", output]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        process.stderr.readline()  # The rest overfills the pipe, so it cannot finish.
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode in (130, -signal.SIGINT)
    assert os.listdir(tmp_path) == ["out.o"] and output.read_text() == "old"


@pytest.mark.parametrize(
    "command", ["hloopt -o", "hloopt --emit=obj -o", "hloopt --report", "hloopt-run --output"]
)
def test_a_write_that_fails_halfway_keeps_the_old_file(tmp_path, command):
    (output := tmp_path / "out.npz").write_text("old")
    # Under the limit, Python would leave cut-off bytecode files in the checkout.
    line = f"ulimit -f 1; PYTHONDONTWRITEBYTECODE=1 {command} out.npz {MLP}"
    environment = os.environ | {"HLOOPT_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(["sh", "-c", line], cwd=tmp_path, env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"error: cannot write 'out.npz': File too large\n")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["out.npz"]
    assert output.read_text() == "old"


def test_processes_share_a_cache(tmp_path):
    command = ["hloopt-run", MLP, "--seed=1"]
    how = {"env": os.environ | {"HLOOPT_CACHE_DIR": str(tmp_path)}, "stdout": subprocess.PIPE}
    outputs = [p.communicate()[0] for p in [subprocess.Popen(command, **how) for _ in range(2)]]
    assert outputs == [subprocess.run(command, check=True, **how).stdout] * 2
    assert list(tmp_path.glob("*.hloopt")) and not list(tmp_path.glob("*-*"))  # No drafts.


def test_calls_leak_nothing():
    class Usage(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_size_t * 10),)

    if not (mallinfo := getattr(ctypes.CDLL(None), "mallinfo2", None)):
        pytest.skip("needs glibc")
    mallinfo.restype = Usage

    def in_use_after(calls):
        for _ in range(calls):
            kernel(*arguments)
        counts = mallinfo().counts
        return counts[4] + counts[7]  # Mapped blocks, and those on the heap.

    programs = (text for text in map(wide_program, range(500)) if text.count(".while") > 1)
    for text, _ in zip(programs, range(4)):
        kernel, arguments = hloopt.compile(text), random_arguments(text, 0)
        before = in_use_after(50)
        assert in_use_after(1000) - before < 8 * 1000


@pytest.mark.parametrize(
    "text",
    [
        '"a.b"() {c = #d.e<f\2>} : () -> ()',
        '%0 = "a.b"() : () -> !c.d<\x1b>',
        "transform.sequence {\1}",
    ],
)
def test_text_that_is_carried_along_holds_no_control_characters(text):
    with pytest.raises(hloopt.Error, match=r":1:\d+: error: "):
        hloopt.optimize(text)


@pytest.mark.parametrize("schedule", ["{\\01}", "{} }"])
def test_a_string_that_is_no_schedule_stays_a_string(schedule):
    text = f'"transform.sequence"() <{{hloopt.text = "{schedule}"}}> : () -> ()'
    assert text in hloopt.optimize(text)


def test_a_stray_byte_in_a_text_for_jaxlib_is_located():
    with pytest.raises(hloopt.Error, match=r":1:4: error: .* only UTF-8"):
        hloopt.optimize("// \udca2\n%0 = mhlo.add %a, %b : tensor<f32>")
