"""The code in the guide for pass authors, and on the page about xDSL, works as shown."""

import re
from pathlib import Path

import numpy as np

import hloopt

ROOT = Path(__file__).parent.parent.parent


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def test_the_examples_are_quoted_truly():
    own_pass, module_pass = blocks("docs/writing-passes.md", "python")
    assert own_pass == (ROOT / "examples/bundles/multiply_by_shifting.py").read_text()
    assert (ROOT / "examples/own_dialect/lower_poly.py").read_text().endswith(module_pass)


def test_the_pass_shifts_and_keeps_the_answer(monkeypatch):
    monkeypatch.setenv("HLOOPT_BUNDLE_PATH", str(ROOT / "examples/bundles"))
    text = """func.func @main(%x: i32) -> i32 {
      %eight = arith.constant 8 : i32
      %three = arith.constant 3 : i32
      %a = arith.muli %x, %eight : i32
      %b = arith.muli %a, %three : i32
      return %b : i32 }"""
    shifted = hloopt.optimize(text, "--multiply-by-shifting")
    assert [shifted.count(word) for word in ("shli", "muli", "constant 8")] == [1, 1, 0]
    assert hloopt.compile(shifted)(np.int32(-5))[0] == -120


def test_the_code_about_modules_runs():
    exec("".join(blocks("docs/xdsl.md", "python")), {})
