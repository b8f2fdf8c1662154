"""`--update-in-place`, from Python and from C."""

import ctypes
import mmap
import re
import shutil

import numpy as np
import pytest

import hloopt

T = "tensor<5x5xf32>"
STEP = f"""
func.func @main(%a: {T}, %b: {T}) -> ({T}, {T}, {T}) {{
  %sum = stablehlo.add %a, %b : {T}
  %turned = stablehlo.transpose %a, dims = [1, 0] : ({T}) -> {T}
  %product = stablehlo.dot_general %b, %sum, contracting_dims = [1] x [0] : ({T}, {T}) -> {T}
  return %sum, %turned, %product : {T}, {T}, {T}
}}"""


def arrays():
    a, b = np.random.default_rng(0).integers(0, 9, (2, 5, 5)).astype(np.float32)
    return [a, b], [a + b, a.T.copy(), b @ (a + b)]


@pytest.mark.parametrize("pairs", [{0: 0}, {0: 1}, {1: 0}, {1: 2}, {0: 2, 1: 1}, {0: 0, 1: 2}])
def test_any_result_may_go_over_any_argument(pairs):
    arguments, results = (",".join(map(str, side)) for side in (pairs, pairs.values()))
    kernel = hloopt.compile(STEP, f"--update-in-place=arguments={arguments} results={results}")
    (given, right), (before, _) = arrays(), arrays()
    returned = kernel(*given)
    for at, array in enumerate(given):
        np.testing.assert_array_equal(array, right[pairs[at]] if at in pairs else before[at])
    np.testing.assert_array_equal(returned, np.delete(right, [*pairs.values()], 0))


def test_a_function_that_another_calls_is_refused():
    caller = f"""func.func @other(%a: {T}) -> {T} {{
      %0:3 = call @main(%a, %a) : ({T}, {T}) -> ({T}, {T}, {T})
      return %0#1 : {T} }}"""
    with pytest.raises(hloopt.Error, match="updates its arguments in place"):
        hloopt.optimize(
            STEP + caller,
            "--update-in-place=arguments=0",
            "--convert-stablehlo-to-linalg",
            "--bufferize",
        )


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_library_updates_in_place(cli, tmp_path):
    path = tmp_path / "step.so"
    step = "--update-in-place=arguments=0"
    assert cli("hloopt", step, "--emit=shared", "-o", path, stdin=STEP).returncode == 0
    given, right = arrays()
    out = np.zeros((2, 5, 5), np.float32)
    header = path.with_suffix(".h").read_text()
    assert re.findall(r"(const )?float \*(\w+)", header) == [
        ("", "arg0"),
        ("const ", "arg1"),
        ("", "out0"),
        ("", "out1"),
    ]
    workspace = np.frombuffer(mmap.mmap(-1, 1 << 20), np.uint8)
    passed = (ctypes.c_void_p(x.ctypes.data) for x in (*given, *out, workspace))
    ctypes.CDLL(path).hloopt_main(*passed)
    np.testing.assert_array_equal([given[0], *out], right)
