"""Tensors of dynamic size get code for each shape that they are called with."""

import numpy as np
import pytest

import hloopt
from hloopt.cli.run import command
from hloopt.runtime import shapes

HLO = """func.func @main(%x: tensor<?x5xf32>, %w: tensor<5x3xf32>) -> tensor<?x3xf32> {
  %0 = stablehlo.abs %w : tensor<5x3xf32>
  %1 = stablehlo.dot %x, %0 : (tensor<?x5xf32>, tensor<5x3xf32>) -> tensor<?x3xf32>
  return %1 : tensor<?x3xf32> }"""
LINALG = """func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.add ins(%x, %y : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>)
      -> tensor<?xf32>
  return %0 : tensor<?xf32> }"""


def numbers(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape) - 4


def test_weights_are_bound_once_for_every_shape():
    kernel, w = hloopt.compile(HLO, "--bind=1"), numbers(5, 3)
    bound = kernel.bind(w)
    w *= 2
    for x in numbers(2, 5), numbers(7, 5):
        np.testing.assert_array_equal(bound(x)[0], x @ abs(w / 2))
        np.testing.assert_array_equal(kernel(x, w)[0], x @ abs(w))
    with pytest.raises(hloopt.Error, match=r"must be tensor<\?x5xf32>"):
        bound(numbers(2, 4))


def test_linalg_gets_general_code_after_many_shapes(monkeypatch):
    monkeypatch.setattr(shapes, "MOST_SHAPES", 2)
    kernel, used = hloopt.compile(LINALG), []
    for x in map(numbers, (3, 17, 3, 5, 6)):
        np.testing.assert_array_equal(kernel(x, x)[0], 2 * x)
        used.append(kernel._kernel_for([x, x]).inputs[0].shape)
    assert used == [(3,), (17,), (3,), (None,), (None,)]


def test_sizes_that_disagree_are_an_error():
    with pytest.raises(hloopt.Error):
        hloopt.compile(LINALG)(numbers(3), numbers(4))


def test_the_command_takes_the_shapes_from_its_input(tmp_path):
    (tmp_path / "f.mlir").write_text(HLO)
    x, w = numbers(2, 5), numbers(5, 3)
    np.savez(tmp_path / "in.npz", x, w)
    flags = [f"{tmp_path}/f.mlir", f"--input={tmp_path}/in.npz", f"--output={tmp_path}/out.npz"]
    assert not command.main(flags, standalone_mode=False)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["out0"], x @ abs(w))
