"""Ops and layouts that mlir-opt reads but cannot run, compared with NumPy."""

import numpy as np
import pytest

import hloopt

X = np.arange(5 * 7 * 3, dtype=np.float32).reshape(5, 7, 3)
PLACES = np.array([[4, 0], [0, 2], [1, 1], [4, 2]], np.int32)


def main(signature, line):
    return f"func.func @main{signature} {{\n{line}\nreturn %r : {signature.split('-> ')[-1]}\n}}"


@pytest.mark.parametrize("parts", ["4x7", "4x1x7x1", "?x7"])
def test_gather_and_scatter(parts, mlir_opt):
    whole, indices = "tensor<5x7x3xf32>", f"tensor<{parts[0]}x2xi32>"
    parts = f"tensor<{parts}xf32>"
    text = main(
        f"(%x: {whole}, %at: {indices}) -> {whole}",
        f"""%0 = tensor.gather %x[%at] gather_dims([0, 2]) : ({whole}, {indices}) -> {parts}
        %1 = arith.mulf %0, %0 : {parts}
        %r = tensor.scatter %1 into %x[%at] scatter_dims([0, 2]) unique
            : ({parts}, {whole}, {indices}) -> {whole}""",
    )
    expected = X.copy()
    expected[PLACES[:, 0], :, PLACES[:, 1]] **= 2
    np.testing.assert_array_equal(hloopt.compile(text)(X, PLACES)[0], expected)
    printed = hloopt.optimize(text)
    assert hloopt.optimize(mlir_opt(printed, "--mlir-print-op-generic")) == printed


@pytest.mark.parametrize("element, dtype", [("i32", np.int32), ("ui32", np.uint32)])
def test_bitcast(element, dtype):
    source, target = "tensor<?x7x3xf32>", f"tensor<?x7x3x{element}>"
    text = main(f"(%x: {source}) -> {target}", f"%r = tensor.bitcast %x : {source} to {target}")
    np.testing.assert_array_equal(hloopt.compile(text)(-X)[0], (-X).view(dtype), strict=True)


@pytest.mark.parametrize(
    "layout", ["(i, j) -> (i * 21 + j * 3 + 22)", "(i, j)[a, b, c] -> (i * b + a + c * j)"]
)
def test_a_strided_layout_may_be_an_affine_map(layout):
    strided = "memref<3x7xf32, strided<[21, 3], offset: 22>>"
    mapped = f"memref<3x7xf32, affine_map<{layout}>>"
    text = f"""
    func.func private @copy(%from: {mapped}, %to: memref<3x7xf32>) {{
      linalg.copy ins(%from : {mapped}) outs(%to : memref<3x7xf32>)
      return
    }}
    func.func @main(%x: memref<5x7x3xf32>, %y: memref<3x7xf32>) {{
      %0 = memref.subview %x[1, 0, 1] [3, 7, 1] [1, 1, 1] : memref<5x7x3xf32> to {strided}
      %1 = memref.cast %0 : {strided} to {mapped}
      call @copy(%1, %y) : ({mapped}, memref<3x7xf32>) -> ()
      return
    }}"""
    hloopt.compile(text)(X, y := np.zeros((3, 7), np.float32))
    np.testing.assert_array_equal(y, X[1:4, :, 1])
