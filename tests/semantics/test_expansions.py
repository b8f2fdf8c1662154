"""Expanding leaves only core ops, and the same answers."""

import re

import numpy as np
import pytest

import hloopt
from hloopt.conversion.to_core import needs_expansion
from hloopt.formats.text import read
from semantics.families import EXPANDED, FAMILIES
from semantics.programs import Program


def interpret_expanded(text, *arguments):
    expanded = hloopt.optimize(text, "--expand")
    body = re.sub(r"hloopt.signature = .*", "", expanded)
    assert not re.search(r"complex|!quant|tuple|token|chlo\.(?!erf )", body)
    assert not any(needs_expansion(op) for op in read(expanded).descendants())
    assert hloopt.optimize(expanded, "--expand") == expanded
    return hloopt.interpret(expanded, *arguments)


@pytest.mark.parametrize("name", EXPANDED)
def test_family(name):
    program = FAMILIES[name]()
    expected = hloopt.interpret(program.text, *program.arguments)
    actual = interpret_expanded(program.text, *program.arguments)
    program.assert_same(actual, expected)


ULPS = {"acos acosh asin asinh atan atanh sinh cosh": 4, "erf_inv erfc bessel_i1e": 16}


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_real_functions_are_within_their_documented_bounds(element):
    p = Program()
    exponents = np.concatenate([p.rng.uniform(-30, 30, 200), p.rng.uniform(-2, 2, 600)])
    sizes = np.concatenate([10**exponents, 1 - 10 ** p.rng.uniform(-16, 0, 300)])
    x = p.array(element, np.concatenate([sizes, -sizes]))
    limits = np.finfo(x.dtype)
    for names, ulps in ULPS.items():
        for name in names.split():
            rtol = ulps * float(limits.eps)
            p.add(f"chlo.{name}", x, rtol=rtol, atol=float(limits.smallest_normal) / rtol)
    expected = hloopt.interpret(p.text, *p.arguments)
    p.assert_same(interpret_expanded(p.text, *p.arguments), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_lapack_calls_give_what_jax_gives(dtype):
    jax = pytest.importorskip("jax")
    linalg, p = jax.numpy.linalg, Program()

    def function(square, tall, singular):
        return (
            linalg.cholesky(square @ square.conj().mT),
            linalg.cholesky(singular),
            linalg.solve(square, square.mT),
            *linalg.qr(tall),
            *linalg.qr(tall.mT),
            *linalg.qr(singular),
            jax.lax.linalg.tridiagonal_solve(*tall.transpose(2, 0, 1), tall),
            *jax.lax.approx_max_k(square.real, 2, reduction_dimension=1),
            *[part for a in (tall, tall.mT, singular) for part in jax.lax.linalg.lu(a)],
        )

    element = "f32" if dtype is np.float32 else "c64"
    singular = np.array([[0, 1, 2], [0, 3, 1], [0, 0, 0]], dtype)
    arguments = p.random(element, 2, 4, 4), p.random(element, 2, 5, 3), singular
    lowered = jax.jit(function).lower(*arguments)
    assert "lapack_" in lowered.as_text()
    expected = list(map(np.asarray, lowered.compile()(*arguments)))
    actual = interpret_expanded(lowered.as_text(), *arguments)
    for x, y in zip(actual, expected):
        np.testing.assert_allclose(x, y, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["shorthands", "chlo_structure"])
def test_the_passes_compose_through_text(name):
    piped = text = FAMILIES[name]().text
    for step in ("--expand-hlo", "--expand-chlo", "--expand-complex"):
        piped = hloopt.optimize(piped, step)
    assert piped == hloopt.optimize(text, "--expand")
