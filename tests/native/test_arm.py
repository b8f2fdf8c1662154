"""The whole pipeline's code for AArch64, under an emulator."""

import shutil
import subprocess

import numpy as np
import programs as p
import pytest

import hloopt
from hloopt import runtime
from hloopt.dialects import stablehlo as hlo
from hloopt.formats.text import read

TOOLS = ("qemu-aarch64", "aarch64-linux-gnu-as", "aarch64-linux-gnu-ld")
# It needs no libc: it calls the program, then asks Linux to write the result and to exit.
START = """.globl _start
_start: adrp x0, in; adrp x1, out; adrp x2, workspace; bl main
  adrp x1, out; mov x0, 1; ldr x2, ={size}; mov x8, 64; svc 0
  mov x0, 0; mov x8, 93; svc 0
.data
.balign 4096; in: .incbin "in.bin"
.bss
.balign 4096; out: .skip {size}
.balign 4096; workspace: .skip 1 << 22
"""


def layer():
    """A transposing pack, microkernels with remainders, a pad and a row reduction."""
    x = p.ELEMENTS["f32"][67, 45]
    scores = p.FUNCTIONS["maximum"](p.dot(x, x, [1], [1]), 0)
    shifted = p.pad(scores, p.scalar(x, 1), [0, 1], [0, -1])
    totals = p.reduce(p.FUNCTIONS["add"], shifted, [1])
    return p.emit(hlo.Subtract, scores, p.broadcast(totals, scores.shape, [0]))


@pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason=f"needs {', '.join(TOOLS)}")
def test_a_layer_gives_the_interpreters_answer(tmp_path):
    text = p.program(layer)
    x = np.random.default_rng(0).integers(-2, 3, (67, 45)).astype(np.float32)
    (expected,) = hloopt.interpret(text, x)
    lowered = hloopt.optimize(
        text, "--target=neon", "--default-pass-pipeline", "--lowering=parallel=0"
    )
    (tmp_path / "program.o").write_bytes(runtime.emit(read(lowered), "obj"))
    (tmp_path / "in.bin").write_bytes(x.tobytes())
    (tmp_path / "start.s").write_text(START.format(size=expected.nbytes))
    for command in ("as start.s -o start.o", "ld start.o program.o -o program"):
        subprocess.run(f"aarch64-linux-gnu-{command}".split(), cwd=tmp_path, check=True)
    assert subprocess.check_output(["qemu-aarch64", tmp_path / "program"]) == expected.tobytes()
