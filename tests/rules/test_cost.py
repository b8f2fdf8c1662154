"""Time, FLOPs and bytes."""

import importlib
import pkgutil

import pytest
from programs import from_example

import hloopt
from hloopt import dialects
from hloopt.analysis.cost import INSTRUCTIONS, Cost, cost_of, instructions
from hloopt.core.nodes import OP_CLASSES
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
WIDENING_MATMUL = """
func.func @main(%a: memref<2x3xbf16>, %b: memref<3x4xbf16>, %c: memref<2x4xf32>) {
  linalg.matmul ins(%a, %b : memref<2x3xbf16>, memref<3x4xbf16>) outs(%c : memref<2x4xf32>)
  return
}"""
WINDOW_SUM = """
func.func @main(%x: tensor<3x101xf32>) -> tensor<3x101xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {window_dimensions = array<i64: 1, 101>, padding = dense<[[0, 0], EDGES]> : tensor<2x2xi64>}
    : (tensor<3x101xf32>, tensor<f32>) -> tensor<3x101xf32>
  return %sums : tensor<3x101xf32>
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
        (WIDENING_MATMUL, 48, 68),
        (WINDOW_SUM.replace("EDGES", "[100, 0]"), 303, 2428),
        (WINDOW_SUM.replace("EDGES", "[50, 50]"), 303 * 101, 2428),
    ],
)
def test_cost(example, flops, bytes_):
    assert cost_of(load(from_example(example))) == Cost(flops, bytes_)


def test_every_op_names_a_class_of_work_that_has_a_price():
    for dialect in pkgutil.iter_modules(dialects.__path__):
        importlib.import_module(f"hloopt.dialects.{dialect.name}")
    assert {kind.work for kind in OP_CLASSES.values()} == set(INSTRUCTIONS)


@pytest.mark.parametrize(
    "example",
    [
        *(f"{name}(f32[3])" for name in ("exponential", "log", "tanh", "sine", "sqrt", "floor")),
        *(f"{name}(f32[3], f32[3])" for name in ("divide", "remainder", "power", "atan2", "add")),
    ],
)
def test_an_op_costs_what_it_is_lowered_to(example):
    source = from_example(example)
    lowered = hloopt.optimize(source, "--convert-stablehlo-to-linalg")
    before, after = (max(map(instructions, load(text).descendants())) for text in (source, lowered))
    assert before == after
