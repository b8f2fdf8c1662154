"""Ops on tiny tensors, unrolled to scalars, give the interpreter's answers."""

import numpy as np
import pytest
from semantics.programs import Program, combiner, ints

import hloopt
from hloopt.schedule import scalars


def windows(p, element):
    """Starts inside and outside, on tensors in registers and in memory."""
    for rows in (3, 40):
        for start in (np.int32(-2), np.int32(1), np.uint8(200), np.int64(rows - 1)):
            x, column = p.random(element, rows, 3), start.dtype.type(1)
            p.add("dynamic_slice", x, start, column, attributes=f"slice_sizes = {ints(2, 2)}")
            p.add("dynamic_update_slice", x, p.random(element, 2, 2), start, column)


def scatters(p, element):
    numbers = (
        "scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],"
        " scatter_dims_to_operand_dims = [0], index_vector_dim = 1>"
    )
    for size in (5, 40):
        for starts in (np.int32([1, 1]), np.int32([-1, size - 1]), np.uint64([2**64 - 1, 2])):
            operands = p.random(element, size), starts[:, None], p.random(element, 2, 2)
            p.add("scatter", *operands, attributes=numbers, regions=[combiner("add", element)])


def sums(p, element):
    numbers = (
        "dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0],"
        " rhs_contracting_dimensions = [1]>"
    )
    x, y = p.random(element, 3, 2), p.random(element, 4, 3)
    p.add("dot_general", x, y, attributes=numbers, gives=p._type_of(p.random(element, 2, 4)))
    for dims in ((0,), (1,), (0, 1)):
        attributes, body = f"dimensions = {ints(*dims)}", combiner("add", element)
        p.add("reduce", y, p.array(element, 0), attributes=attributes, regions=[body])


def functions(p, element):
    for name in ("logistic", "tanh", "exponential"):
        p.add(name, p.random(element, 3))


@pytest.mark.parametrize(
    ("fill", "element"),
    [
        (windows, "f32"),
        (windows, "i1"),
        (scatters, "bf16"),
        (scatters, "ui8"),
        (sums, "bf16"),
        (sums, "i1"),
        (sums, "i4"),
        (functions, "f32"),
    ],
)
def test_ops(fill, element, monkeypatch):
    monkeypatch.setattr(scalars, "_OUTSIDE_LOOPS", 16)
    fill(program := Program(), element)
    lowered = hloopt.optimize(program.text, "--preprocess")
    assert "linalg.generic" not in lowered
    expected = hloopt.interpret(program.text, *program.arguments)
    program.assert_same(hloopt.compile(lowered)(*program.arguments), expected)


@pytest.mark.parametrize("element", ["f32", "bf16", "f8E4M3FN", "ui8", "ui4", "i1"])
def test_values_cross_loops_and_branches(element):
    row, table = f"tensor<3x{element}>", f"tensor<20x3x{element}>"
    text = f"""func.func @main(%x: {row}, %log: {table}) -> ({row}, {table}) {{
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %end = stablehlo.constant dense<20> : tensor<i32>
      %r:3 = stablehlo.while(%i = %zero, %y = %x, %t = %log) : tensor<i32>, {row}, {table}
      cond {{
        %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      }} do {{
        %odd = stablehlo.and %i, %one : tensor<i32>
        %z = "stablehlo.case"(%odd) ({{
          %0 = stablehlo.reverse %y, dims = [0] : {row}
          stablehlo.return %0 : {row}
        }}, {{
          %0 = stablehlo.dynamic_slice %t, %i, %zero, sizes = [1, 3]
            : ({table}, tensor<i32>, tensor<i32>) -> tensor<1x3x{element}>
          %1 = stablehlo.reshape %0 : (tensor<1x3x{element}>) -> {row}
          %2 = stablehlo.maximum %1, %y : {row}
          stablehlo.return %2 : {row}
        }}) : (tensor<i32>) -> {row}
        %w = stablehlo.reshape %z : ({row}) -> tensor<1x3x{element}>
        %u = stablehlo.dynamic_update_slice %t, %w, %i, %zero
          : ({table}, tensor<1x3x{element}>, tensor<i32>, tensor<i32>) -> {table}
        %next = stablehlo.add %i, %one : tensor<i32>
        stablehlo.return %next, %z, %u : tensor<i32>, {row}, {table}
      }}
      return %r#1, %r#2 : {row}, {table}
    }}"""
    p = Program()
    arguments = p.random(element, 3), p.random(element, 20, 3)
    loop = hloopt.optimize(text, "--default-pass-pipeline").partition("scf.while")[2]
    assert "call" not in loop.partition("return")[0]
    for found, expected in zip(
        hloopt.compile(text)(*arguments), hloopt.interpret(text, *arguments)
    ):
        assert found.tobytes() == expected.tobytes()
