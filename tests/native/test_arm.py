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
from native.test_microkernels import numbers, product

TOOLS = ("qemu-aarch64", "aarch64-linux-gnu-as", "aarch64-linux-gnu-ld")
pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, TOOLS)), reason=f"needs {', '.join(TOOLS)}"
)
# It needs no libc: it calls the program, then asks Linux to write the result and to exit.
START = """.globl _start
_start: {addresses}; bl main
  adrp x1, out; mov x0, 1; ldr x2, ={size}; mov x8, 64; svc 0
  mov x0, 0; mov x8, 93; svc 0
.data
{inputs}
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


def emulated(folder, text, target, inputs, size):
    """The bytes of the one result."""
    steps = f"--target={target}", "--default-pass-pipeline", "--lowering=parallel=0"
    lowered = hloopt.optimize(text, *steps)
    (folder / "program.o").write_bytes(runtime.emit(read(lowered), "obj"))
    names = [f"in{at}" for at in range(len(inputs))]
    for name, array in zip(names, inputs):
        (folder / name).write_bytes(array.tobytes())
    addresses = [f"adrp x{at}, {name}" for at, name in enumerate([*names, "out", "workspace"])]
    data = [f'.balign 4096; {name}: .incbin "{name}"' for name in names]
    start = START.format(size=size, addresses="; ".join(addresses), inputs="\n".join(data))
    (folder / "start.s").write_text(start)
    for command in ("as start.s -o start.o", "ld start.o program.o -o program"):
        subprocess.run(f"aarch64-linux-gnu-{command}".split(), cwd=folder, check=True)
    return subprocess.check_output(["qemu-aarch64", folder / "program"])


def test_a_layer_gives_the_interpreters_answer(tmp_path):
    text = p.program(layer)
    x = np.random.default_rng(0).integers(-2, 3, (67, 45)).astype(np.float32)
    (expected,) = hloopt.interpret(text, x)
    assert emulated(tmp_path, text, "neon", [x], expected.nbytes) == expected.tobytes()


@pytest.mark.parametrize(
    ("target", "left", "right"),
    [
        ("neon-dotprod", "i8", "i8"),
        ("neon-dotprod", "ui8", "ui8"),
        ("neon-dotprod", "ui8", "i8"),
        ("neon-dotprod", "i8", "ui8"),
        ("neon-i8mm", "ui8", "i8"),
        ("neon-i8mm", "i8", "ui8"),
    ],
)
def test_dot_products_of_bytes_are_exact(tmp_path, target, left, right):
    rng, text = np.random.default_rng(0), product(7, 67, 19, left, right, "i32")
    a, b = numbers(rng, (7, 67), left), numbers(rng, (67, 19), right)
    expected = a.astype(np.int32) @ b.astype(np.int32)
    assert emulated(tmp_path, text, target, [a, b], expected.nbytes) == expected.tobytes()
