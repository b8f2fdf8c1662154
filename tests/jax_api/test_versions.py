"""We know all that the installed JAX can write, and lose little when it drops a private part."""

import inspect
from importlib import import_module

import numpy as np
import pytest

jax = pytest.importorskip("jax")

import jax.numpy as jnp
from jax import lax

import hloopt
import hloopt.jax
from hloopt.core.fields import Prop
from hloopt.dialects import lookup
from hloopt.dialects import stablehlo as hlo
from hloopt.jax import hooks

X = np.float32([0.0, -0.0, -1, -2.5, 1e-20, 0.5, 1, 2, 1.4616, 7, 1e30, np.inf, -np.inf, np.nan])
REFUSED = {f"stablehlo.dot_general: {name}_config" for name in ("block_scaling", "sparsity")}


@pytest.mark.parametrize("dialect", ["stablehlo", "chlo", "sdy"])
def test_we_define_each_op_and_attribute_of_jaxlib(dialect):
    generated = vars(import_module(f"jaxlib.mlir.dialects._{dialect}_ops_gen"))
    theirs = [kind for name, kind in generated.items() if name.endswith("Op")]
    assert len(theirs) > 15
    unknown = []
    for kind in theirs:
        ours = lookup(kind.OPERATION_NAME, generic=True)
        assert ours.defined, kind.OPERATION_NAME
        keys = {prop.key for _, prop in inspect.getmembers(ours, lambda x: isinstance(x, Prop))}
        settable = inspect.getmembers(kind, lambda x: isinstance(x, property) and x.fset)
        names = {name.removesuffix("_") for name, _ in settable if name in vars(kind)}
        unknown += [f"{kind.OPERATION_NAME}: {name}" for name in sorted(names - keys)]
    assert set(unknown) <= REFUSED


def test_a_dot_with_block_scaling_is_refused():
    text = """func.func @main(%x: !t, %s: !t) {
      %0 = stablehlo.dot_general %x, %x, [%s], contracting_dims = [1] x [0] {block_scaling_config =
        #stablehlo.block_scaling_config<lhs = <scale_idx = 2>>} : (!t, !t, !t) -> !t
      return }"""
    with pytest.raises(hloopt.Error, match="block scaling or sparsity"):
        hloopt.optimize(text.replace("!t", "tensor<2x2xf32>"))


@pytest.mark.parametrize("op", ["stablehlo.exp3 %x : tensor<f32>", '"chlo.exp3"() : () -> i1'])
def test_a_newer_op_is_told_which_version_we_know(op):
    with pytest.raises(hloopt.Error, match=f"(?s)unknown op.*{hlo.VERSION}.*newer hloopt"):
        hloopt.optimize(f"func.func @main(%x: tensor<f32>) {{\n %0 = {op}\n return }}")


def special(x):
    return lax.lgamma(x), lax.digamma(x), jnp.exp2(x), jnp.log2(x), lax.erf_inv(x)


@pytest.mark.parametrize("way", ["jit", "optimize", "interpret"])
def test_functions_whose_lowering_differs_between_versions(way):
    if way == "interpret":
        found = hloopt.interpret(hloopt.jax.export(special, X), X)
    else:
        found = getattr(hloopt.jax, way)(special)(X)
    for ours, theirs in zip(found, jax.jit(special)(X), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("way", ["jit", "optimize", "interpret"])
def test_closed_over_arrays_are_not_arguments(way):
    small, large, inner = (np.arange(n, dtype=np.float32) for n in (500, 1500, 700))
    nested = jax.jit(lambda x: x * inner)

    def function(x):
        return x + small, x - large, nested(x)

    if way == "interpret":
        found = hloopt.interpret(hloopt.jax.export(function, X[9]), X[9])
    else:
        found = getattr(hloopt.jax, way)(function)(X[9])
    for ours, right in zip(found, (7 + small, 7 - large, 7 * inner), strict=True):
        np.testing.assert_array_equal(ours, right)


def test_a_gamma_function_is_folded_and_shared_as_any_other_op():
    def twice(x):
        return lax.lgamma(x) + lax.lgamma(x) + lax.lgamma(jnp.full_like(x, 3.5))

    text = hloopt.jax.export(twice, X)
    steps = "--convert-math-calls-to-chlo", "--hlo-opt"
    assert hloopt.optimize(text, *steps).count("chlo.lgamma") == 1


def test_a_gamma_function_of_a_symbolic_shape():
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), X.dtype)
    text = jax.export.export(jax.jit(lax.lgamma))(spec).mlir_module()
    kernel = hloopt.compile(text, f"--refine-shapes=tensor<{X.size}xf32>")
    for (found,) in kernel(X), hloopt.interpret(text, X):
        np.testing.assert_allclose(found, lax.lgamma(X), rtol=1e-5, atol=1e-6)


def test_a_missing_private_function_is_named(monkeypatch):
    monkeypatch.delattr("jax._src.pjit._trace_for_jit")
    with pytest.raises(hloopt.Error, match=r"hloopt\.jax\.jit.* needs .*_trace_for_jit.*tested"):
        hooks.install.__wrapped__()
    monkeypatch.undo()
    np.testing.assert_array_equal(hloopt.jax.jit(jnp.negative)(X), -X)
