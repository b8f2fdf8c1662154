"""Loops over many rows of two to four elements, which take a row in each lane."""

import re

import pytest

import hloopt
from native.compare import assert_matches_interpreter


@pytest.mark.parametrize(("size", "element"), [(2, "f32"), (3, "f32"), (3, "f64"), (4, "i8")])
def test_rows_are_summed_sliced_and_joined(size, element):
    def shaped(*shape):
        return f"tensor<{''.join(f'{n}x' for n in shape)}{element}>"

    rows, wider, rest, column = (shaped(2, 1031, n) for n in (size, size + 1, size - 1, 1))
    text = f"""func.func @main(%x: {rows}, %y: {wider}, %start: {shaped()}) -> {rows} {{
      %sums = stablehlo.reduce(%x init: %start) applies stablehlo.maximum across dimensions = [2]
        : ({rows}, {shaped()}) -> {shaped(2, 1031)}
      %each = stablehlo.broadcast_in_dim %sums, dims = [0, 1] : ({shaped(2, 1031)}) -> {rows}
      %tail = stablehlo.slice %y [0:2, 0:1031, 2:{size + 1}] : ({wider}) -> {rest}
      %head = stablehlo.slice %x [0:2, 0:1031, 0:1] : ({rows}) -> {column}
      %joined = stablehlo.concatenate %tail, %head, dim = 2 : ({rest}, {column}) -> {rows}
      %r = stablehlo.subtract %joined, %each : {rows}
      return %r : {rows}
    }}"""
    assert_matches_interpreter(text)
    vectors = hloopt.optimize(text, "--target=avx2", "--default-pass-pipeline")
    lanes = {"f32": 8, "i8": 16, "f64": 4}[element]
    assert re.search(rf"vector.store .*vector<{lanes * size}x{element}>", vectors)


def test_long_pieces_of_a_row_are_joined():
    """Whole vectors lie in one piece, and skip the other."""
    assert_matches_interpreter(
        """func.func @main(%x: tensor<3x101xf32>, %y: tensor<3x70xf32>) -> tensor<3x171xf32> {
          %0 = stablehlo.concatenate %x, %y, dim = 1
            : (tensor<3x101xf32>, tensor<3x70xf32>) -> tensor<3x171xf32>
          %1 = stablehlo.multiply %0, %0 : tensor<3x171xf32>
          return %1 : tensor<3x171xf32>
        }"""
    )
