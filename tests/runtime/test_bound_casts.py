"""A weight keeps its declared type when the cast that prepares it lowers to nothing."""

import numpy as np
import pytest

import hloopt


@pytest.mark.parametrize(
    ("op", "source", "target", "dtype"),
    [
        ("bitcast_convert", "ui16", "i16", np.uint16),
        ("convert", "i32", "ui32", np.int32),
        ("convert", "i1", "ui8", bool),
    ],
)
def test_a_cast_weight_beside_one_that_is_prepared_later(op, source, target, dtype):
    old, new = f"tensor<64x2x{source}>", f"tensor<64x2x{target}>"
    text = f"""func.func @main(%a: {old}, %b: tensor<64x2xi16>) -> ({new}, tensor<2x64xi16>) {{
      %0 = stablehlo.{op} %a : ({old}) -> {new}
      %1 = stablehlo.transpose %b, dims = [1, 0] : (tensor<64x2xi16>) -> tensor<2x64xi16>
      return %0, %1 : {new}, tensor<2x64xi16>
    }}"""
    numbers = np.arange(-64, 64).reshape(64, 2)
    weights = numbers.astype(dtype), numbers.astype(np.int16)
    found = hloopt.compile(text, "--bind=0,1").bind(*weights)()
    for result, expected in zip(found, hloopt.interpret(text, *weights), strict=True):
        np.testing.assert_array_equal(result, expected, strict=True)
