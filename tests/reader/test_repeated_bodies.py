"""The verifier remembers small bodies. One that differs from a valid one is still checked."""

import pytest

import hloopt

REDUCE = """
  %{name} = "stablehlo.reduce"(%x, %zero) <{{dimensions = array<i64: 0>}}> ({{
  ^body(%a: tensor<f32>, %b: tensor<f32>{more}):
    %sum = stablehlo.add %a, {second} : tensor<f32>
    stablehlo.return {returned}
  }}) : (tensor<4xf32>, tensor<f32>) -> tensor<f32>"""
VALID = {"more": "", "second": "%b", "returned": "%sum : tensor<f32>"}


def program(**last):
    reduces = [REDUCE.format(name=name, **VALID) for name in "pqr"]
    reduces.append(REDUCE.format(name="s", **VALID | last))
    return f"""func.func @main(%x: tensor<4xf32>, %zero: tensor<f32>) {{{"".join(reduces)}
  return
}}"""


def test_equal_bodies_are_valid():
    assert hloopt.optimize(program()).count("stablehlo.reduce") == 4


@pytest.mark.parametrize(
    "change, message",
    [
        ({"more": ", %c: tensor<f32>"}, "region"),
        ({"returned": "%sum, %sum : tensor<f32>, tensor<f32>"}, "returns 2 values"),
        ({"second": "%sum"}, "does not dominate"),
    ],
)
def test_a_later_body_that_is_invalid_is_refused(change, message):
    with pytest.raises(hloopt.Error, match=message):
        hloopt.optimize(program(**change))
