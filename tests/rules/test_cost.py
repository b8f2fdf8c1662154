"""FLOPs and bytes."""

import pytest
from programs import from_example

from hloopt.analysis.cost import Cost, cost_of
from hloopt.driver.execute import load

MATMUL = """
func.func @main(%a: memref<2x3xf32>, %b: memref<3x4xf32>, %c: memref<2x4xf32>) {
  %from = arith.constant 0 : index
  %to = arith.constant 9 : index
  %step = arith.constant 2 : index
  scf.for %i = %from to %to step %step {
    func.call @once(%a, %b, %c) : (memref<2x3xf32>, memref<3x4xf32>, memref<2x4xf32>) -> ()
  }
  return
}
func.func private @once(%a: memref<2x3xf32>, %b: memref<3x4xf32>, %c: memref<2x4xf32>) {
  linalg.matmul ins(%a, %b : memref<2x3xf32>, memref<3x4xf32>) outs(%c : memref<2x4xf32>)
  return
}"""


@pytest.mark.parametrize(
    "example, flops, bytes_",
    [
        ("f32[2, 3] @ f32[3, 4]", 48, 104),
        ("tanh(f16[5])", 5, 20),
        ("reduce(add, f32[2, 3], [1])", 6, 36),
        ("reshape(f32[100][0:6], 2, 3)", 0, 48),
        ("convolution(f32[1, 4, 2], f32[3, 2, 5])", 120, 192),
        ("if_(i1[()], lambda: f32[3], lambda: -f32[3])", 3, 24),
        ("loop(10, lambda i, x: -x, f32[3])", 10 * (3 + 1 + 1), 10 * (24 + 12 + 9)),
        (MATMUL, 5 * 48, 5 * 104),
    ],
)
def test_cost(example, flops, bytes_):
    assert cost_of(load(from_example(example))) == Cost(flops, bytes_)
