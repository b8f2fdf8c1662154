"""Adds `stablehlo.sinc`, which does not exist, as docs/architecture.md says, and tries it out.

It runs in a process of its own, since the op cannot be taken away again.
"""

import math
from pathlib import Path

import numpy as np

import hloopt
from hloopt.cli.opt import command
from hloopt.dialects.stablehlo import Transcendental
from hloopt.emit import stablehlo as xp
from hloopt.interpreter.arrays import wide
from hloopt.interpreter.elementwise import define
from hloopt.library.expansion_table import expands


class Sinc(Transcendental):
    name = "stablehlo.sinc"


define({"sinc": np.sinc}, wide)


@expands(Sinc)
def sinc(op, x):
    angle = x * math.pi
    return xp.where(x == 0, 1, xp.sin(angle) / angle)


def program(element, operand="%x", attributes=""):
    type_ = f"tensor<13x{element}>"
    return f"""func.func @main(%x: {type_}) -> {type_} {{
      %half = stablehlo.constant dense<{"(0.5, 0.0)" if "complex" in element else 0.5}> : {type_}
      %0 = stablehlo.sinc {operand} {attributes} : {type_}
      %1 = stablehlo.add %0, %x : {type_}
      return %1 : {type_}
    }}"""


def main():
    x = np.linspace(-3, 3, 13, dtype=np.float32)
    mode = "#stablehlo.result_accuracy_mode<HIGHEST>"
    highest = program(
        "f32", "%x", f"{{result_accuracy = #stablehlo.result_accuracy<mode = {mode}>}}"
    )
    for text, argument in [
        (program("f32"), x),
        (highest, x),
        (program("complex<f32>"), x + x * 0.1j),
    ]:
        for [found] in (hloopt.interpret(text, argument), hloopt.compile(text)(argument)):
            np.testing.assert_allclose(found, np.sinc(argument) + argument, atol=1e-6)
    assert "f64" in hloopt.optimize(highest, "--expand")

    folded = hloopt.optimize(program("f32", "%half"), "--hlo-opt")
    assert "stablehlo.sinc" not in folded
    np.testing.assert_allclose(hloopt.interpret(folded, x)[0], 2 / math.pi + x, atol=1e-6)
    for steps in (["--fuse"], ["--expand", "--fuse"]):
        fused = hloopt.optimize(program("f32"), *steps)
        assert fused.count("hloopt.fusion") == fused.count("call @") == 1

    Path("sinc.mlir").write_text(program("f32"))
    assert command.status_of(["--check", "--expand", "sinc.mlir"]) == 0


if __name__ == "__main__":
    main()
