"""The ops and calls that only newer versions of JAX write, against oracles that need no JAX."""

import math

import numpy as np
import pytest

import hloopt
from semantics import fma_cases

WAYS = {
    "interpreted": hloopt.interpret,
    "compiled": lambda text, *arrays: hloopt.compile(text)(*arrays),
    "without_fma": lambda text, *arrays: hloopt.compile(text, "--target=generic")(*arrays),
}
every_way = pytest.mark.parametrize("run", WAYS.values(), ids=WAYS)


def applying(op, type_):
    return f"""func.func @main(%x: {type_}) -> {type_} {{
      %0 = {op}(%x) : ({type_}) -> {type_}
      return %0 : {type_}
    }}"""


@every_way
@pytest.mark.parametrize("element", fma_cases.DTYPES)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_fma_rounds_once(run, element):
    rows = fma_cases.cases(element)
    (found,) = run(fma_cases.program(element, rows.shape[1]), *rows[:3])
    fma_cases.assert_same_bits(found, rows)


@pytest.mark.parametrize(("element", "bits"), [("f32", 23), ("f64", 52)])
def test_folding_fma_rounds_once(element, bits):
    text = f"""func.func @main() -> tensor<{element}> {{
      %a = stablehlo.constant dense<{1 + 2.0**-bits!r}> : tensor<{element}>
      %b = stablehlo.constant dense<{1 - 2.0**-bits!r}> : tensor<{element}>
      %c = stablehlo.constant dense<-1.0> : tensor<{element}>
      %0 = stablehlo.fma %a, %b, %c : tensor<{element}>
      return %0 : tensor<{element}>
    }}"""
    folded = hloopt.optimize(text, "--canonicalize")
    assert "stablehlo.fma" not in folded
    assert hloopt.interpret(folded)[0] == -(2.0 ** (-2 * bits))


@every_way
@pytest.mark.parametrize(
    ("element", "least", "end"),
    [("f16", -24, 16), ("bf16", -133, 128), ("f32", -149, 128), ("f64", -1074, 1024)],
)
def test_powers_of_two_are_exact(run, element, least, end):
    dtype, type_ = fma_cases.DTYPES[element], f"tensor<{end - least}x{element}>"
    exponents = np.arange(least, end)
    powers, exponents = np.ldexp(1.0, exponents).astype(dtype), exponents.astype(dtype)
    assert (run(applying('"stablehlo.exp2"', type_), exponents)[0] == powers).all()
    assert (run(applying('"stablehlo.log2"', type_), powers)[0] == exponents).all()


@pytest.mark.parametrize("way", ["interpreted", "compiled"])
def test_base_two_on_complex_numbers(way):
    z, type_ = np.complex64([1 + 2j, -3 + 0.5j, 0.25 - 7j]), "tensor<3xcomplex<f32>>"
    for name, right in ("exp2", 2 ** z.astype(complex)), ("log2", np.log(z) / math.log(2)):
        (found,) = WAYS[way](applying(f'"stablehlo.{name}"', type_), z)
        np.testing.assert_allclose(found, right, rtol=2e-6)


@pytest.mark.parametrize("way", ["interpreted", "compiled"])
@pytest.mark.parametrize("platform", ["cpu", "cu", "hip"])
def test_the_gamma_functions_as_calls(way, platform):
    x = np.float32([0.5, 1, 5])
    psi = np.array([-math.log(4), 0, 25 / 12]) - np.euler_gamma
    for name, right in ("lgamma", np.log([math.sqrt(math.pi), 1, 24])), ("digamma", psi):
        text = applying(f"stablehlo.custom_call @{platform}_{name}_ffi", "tensor<3xf32>")
        np.testing.assert_allclose(WAYS[way](text, x)[0], right, rtol=1e-6)
