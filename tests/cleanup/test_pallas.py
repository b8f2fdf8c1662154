"""Pallas kernels are lowered, deduplicated and verified by jaxlib. None is run."""

import base64
import hashlib
import json
import re
import runpy
import sys
from collections import Counter
from pathlib import Path

import pytest

import hloopt
from hloopt.dialects import stablehlo as hlo
from hloopt.formats import mosaic
from hloopt.formats.text import read

jax = pytest.importorskip("jax")

import jax.numpy as jnp  # noqa: E402
from jax.experimental import pallas as pl  # noqa: E402
from jaxlib.mlir.passmanager import PassManager  # noqa: E402

from hloopt.jax import pallas_dedup  # noqa: E402


def repeats(x_ref, out_ref):
    out_ref[...] = sum(jnp.exp(x_ref[...]) * 1.0 for _ in range(4))
    out_ref[...] += jnp.exp(x_ref[...])  # The store may have changed x.


def lower(back_end):
    if back_end == "tpu":
        spec = jax.ShapeDtypeStruct((8, 128), jnp.float32)
        call = pl.pallas_call(repeats, out_shape=spec)
        return jax.jit(call).trace(spec).lower(lowering_platforms=("tpu",)).as_text()
    pytest.importorskip("absl")
    module = pytest.importorskip(
        f"jax.experimental.pallas.{back_end}", reason=f"another run has a JAX with {back_end}"
    )
    spec = jax.ShapeDtypeStruct((128,), jnp.float32)
    if back_end == "triton" or jax.__version_info__ < (0, 11):
        call = pl.pallas_call(repeats, out_shape=spec, compiler_params=module.CompilerParams())
    else:
        options = module.CompilerParams(lowering_semantics=module.LoweringSemantics.Lane)
        call = module.kernel(repeats, out_type=spec, compiler_params=options)
    device = jax.sharding.AbstractDevice("NVIDIA H100", None, "cuda")
    with jax.sharding.use_abstract_mesh(jax.sharding.AbstractMesh((), (), abstract_device=device)):
        return jax.jit(call).trace(spec).lower(lowering_platforms=("cuda",)).as_text()


def configuration(text):
    (call,) = read(text).find(hlo.CustomCall)
    if call.call_target_name == "tpu_custom_call":
        body = json.loads(call.backend_config.data)["custom_call_config"]["body"]
        return {"module": base64.b64decode(body)}
    entries = call.attributes.get("mhlo.backend_config", call.backend_config).data
    texts = {
        key: value.data for key, value in entries.items() if key in ("module", "ir", "kernel_hash")
    }
    return {key: text.encode("utf-8", "surrogateescape") for key, text in texts.items()}


def counts(module):
    return Counter(
        re.findall(r'"([\w.]+)"\(', module.operation.get_asm(print_generic_op_form=True))
    )


def embedded(text):
    """The version and the ops of the kernel in a module, once jaxlib has verified it."""
    config = configuration(text)
    with mosaic.jaxlib_mlir("this test") as mlir:
        kernel, version = mlir.Module.parse(config.get("module") or config["ir"]), None
        for family in ("mosaic", "mosaic_gpu"):
            if (key := f"stable_{family}.version") in kernel.operation.attributes:
                version = kernel.operation.attributes[key].value
                serde = f"builtin.module({family}-serde{{serialize=false}})"
                PassManager.parse(serde).run(kernel.operation)
        assert kernel.operation.verify()
        return version, counts(kernel)


@pytest.mark.filterwarnings("ignore:.*(pallas_call|Triton).* is deprecated")
@pytest.mark.parametrize("back_end", ["tpu", "mosaic_gpu", "triton"])
def test_the_pass_and_the_context_manager(back_end):
    plain = lower(back_end)
    with pallas_dedup():
        hooked = lower(back_end)
    passed = hloopt.optimize(plain, "--pallas-dedup")
    version, before = embedded(plain)
    exponential = "tt.extern_elementwise" if back_end == "triton" else "math.exp"
    for text in (hooked, passed):
        same_version, after = embedded(text)
        assert same_version == version
        assert after[exponential] * 5 == before[exponential] * 2 > 0
        assert after["arith.mulf"] == 0 < before["arith.mulf"]
    assert hloopt.optimize(passed, "--pallas-dedup") == passed
    assert embedded(lower(back_end))[1] == before
    assert "debug_locations" not in passed
    if back_end == "mosaic_gpu":
        config = configuration(passed)
        assert config["kernel_hash"] == hashlib.sha256(config["module"]).digest()


def test_an_older_version_is_kept(monkeypatch):
    from jax._src import tpu_custom_call

    newest, original = embedded(lower("tpu"))[0], tpu_custom_call._lower_mosaic_module_to_asm
    monkeypatch.setattr(
        tpu_custom_call,
        "_lower_mosaic_module_to_asm",
        lambda module, **options: original(module, **options | {"ir_version": newest - 2}),
    )
    version, ops = embedded(hloopt.optimize(lower("tpu"), "--pallas-dedup"))
    assert (version, ops["math.exp"]) == (newest - 2, 2)


def test_a_jax_without_the_private_function_is_named(monkeypatch):
    monkeypatch.delattr("jax._src.tpu_custom_call._lower_mosaic_module_to_asm")
    with (
        pytest.raises(hloopt.Error, match=r"_lower_mosaic_module_to_asm.*tested with jax 0\.10"),
        pallas_dedup(),
    ):
        pass


def test_a_back_end_that_jax_has_dropped_is_passed_over(monkeypatch):
    for name in ("jax.experimental.pallas.triton", "jax._src.pallas.triton.lowering"):
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.setitem(sys.modules, "jaxlib.triton.dialect", None)
    with pallas_dedup():
        assert embedded(lower("tpu"))[1]["math.exp"] == 2


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ("[]", "not one that JAX writes"),
        (r"{\22custom_call_config\22: {\22body\22: \22QUJD\22}}", "jaxlib refuses it"),
    ],
)
def test_a_damaged_kernel_is_a_located_error(config, reason):
    text = f"""func.func @main() {{
      stablehlo.custom_call @tpu_custom_call() {{backend_config = "{config}"}} : () -> ()
      return
    }}"""
    with pytest.raises(hloopt.Error, match=f":2:7: .*{reason}"):
        hloopt.optimize(text, "--pallas-dedup")


def test_the_custom_form():
    text = """func.func @kernel() -> (i32, i32) {
      %0 = tpu.device_id : i32
      %1 = tpu.device_id : i32
      return %0, %1 : i32, i32
    }"""
    assert hloopt.optimize(text, "--cse").count("tpu.device_id") == 1
    with pytest.raises(hloopt.Error, match=r":3:12: .*tpu\.devise_id"):
        hloopt.optimize(text.replace("%1 = tpu.device_id", "%1 = tpu.devise_id"))


@pytest.mark.skipif(jax.__version_info__ >= (0, 11), reason="the shared folder's are JAX 0.10's")
def test_the_shared_kernels_shrink_as_far_as_under_mlir(shared):
    # MLIR's gpu dialect changes its spelling between versions of jaxlib.
    pattern = "*.outer.mlir" if jax.__version__ == "0.10.2" else "*tpu*.outer.mlir"
    for path in sorted((shared / "pallas").glob(pattern)):
        text = path.read_text()
        before, after = embedded(text)[1], embedded(hloopt.optimize(text, "--pallas-dedup"))[1]
        custom = path.with_name(path.name.replace(".outer", "")).read_text()
        with mosaic.jaxlib_mlir("this test") as mlir:
            ours = counts(mlir.Module.parse(hloopt.optimize(custom, "--cse", "--canonicalize")))
            theirs = mlir.Module.parse(custom)
            PassManager.parse("builtin.module(cse,canonicalize)").run(theirs.operation)
            assert after.total() <= ours.total() <= counts(theirs).total() < before.total(), path


def test_the_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "pallas_kernel.py"))
    plain, passed, hooked = map(int, re.findall(r"(\d+) bytes", capsys.readouterr().out))
    assert max(passed, hooked) < plain
