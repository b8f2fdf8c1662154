"""What users wrote for the release, or stored with it, still works.

`record.py` wrote `printed/` and `names.txt` with the release, and `steps/` was written against it.
Never edit them to make a test pass.
"""

import inspect
import platform
import re
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import hloopt
from hloopt.runtime.gpu.session import open_device

HERE = Path(__file__).parent
PRINTED = sorted((HERE / "printed").glob("*.mlir"))
NAMES = [line.split(" ", 1) for line in (HERE / "names.txt").read_text().splitlines()]


def layer(x, w, b):
    relu = np.maximum(x @ w + b, 0)
    return relu, np.exp(relu).sum(1)


PROGRAMS = {
    "layer": (layer, [(8, 16), (16, 8), (8,)]),
    "wide": (lambda x, w: [x @ w], [(48, 512), (512, 1024)]),
    "loop": (lambda x: [np.vstack([np.sin(x[:3]), x[3:]])], [(4, 2)]),
    "buffers": (lambda a, b, c: [((a @ b).sum(0) + c).T], [(2, 4, 4), (2, 4, 4), (4, 4)]),
}


def assert_right(program, kernel):
    oracle, shapes = PROGRAMS[program]
    generator = np.random.default_rng(0)
    arguments = [generator.normal(0, 0.5, shape).astype("f") for shape in shapes]
    if program == "loop":
        arguments[0][0, 0] = 1e30  # It takes the call of libm.
    expected = oracle(*(array.astype("d") for array in arguments))
    for found, right in zip(kernel(*arguments), expected, strict=True):
        np.testing.assert_allclose(found, right, rtol=1e-4, atol=1e-4)


def source(program):
    return (HERE / "programs" / f"{program}.mlir").read_text()


def need_device(backend):
    try:
        open_device(backend)
    except hloopt.Error as error:
        pytest.skip(error.message)


@pytest.mark.parametrize("path", PRINTED, ids=lambda path: path.stem)
def test_printed_ir_opens_whole_and_runs(path):
    text, (program, stage) = path.read_text(), path.stem.split(".")
    printed = hloopt.optimize(text, *["--mlir-print-op-generic"] * (stage == "generic"))
    assert set(re.findall(r"[a-z_]+\.[a-z_.]+", text)) <= set(re.findall(r"[a-z_.]+", printed))
    if platform.machine() != "x86_64":
        pytest.skip("the stored IR is for x86-64")
    steps = ["--transform-drop-schedule"] * (stage == "generic")
    if stage.startswith("gpu"):
        steps = ["--gpu-conversion"] * (stage == "gpu_tile") + ["--gpu-to-vulkan"]
    kernel = hloopt.compile(text, *steps)
    if stage.startswith(("gpu", "vulkan")):
        need_device("vulkan")
    if stage != "cuda":  # Compiling its host code is as far as a machine without a GPU gets.
        assert_right(program, kernel)


def test_the_stored_ir_has_every_attribute_and_microkernel_of_the_release():
    found = {n for p in PRINTED for n in re.findall(r"\b(?:hloopt|xsmm)\.(\w+)", p.read_text())}
    attributes = "bytes device_code fast_math flops fusion inline kernel libm link_name signature"
    others = "target text workspace binary brgemm fused_brgemm gemm prefetch unary"
    assert found == {*attributes.split(), *others.split()}


def named(kind):
    return [name for each, name in NAMES if each == kind]


@pytest.mark.parametrize("command", ["hloopt", "hloopt-run"])
def test_flags(command):
    module = {"hloopt": "opt", "hloopt-run": "run"}[command]
    flags = resolve_name(f"hloopt.cli.{module}:command").params
    known = {word: flag for flag in flags for word in (*flag.opts, *flag.secondary_opts)}
    for name in named(command):
        word, _, choice = name.partition("=")
        assert word in known
        if choice:
            known[word].type.convert(choice, None, None)


def test_bundles_passes_and_their_options(cli):
    done = cli("hloopt", *named("step"), "--print-pipeline")
    assert done.returncode == 0, done.stderr


def test_rules_and_their_families():
    hloopt.optimize(source("layer"), f"--canonicalize=disable={','.join(named('rule'))}")
    with pytest.raises(hloopt.Error, match="no_such_rule"):
        hloopt.optimize(source("layer"), "--canonicalize=disable=no_such_rule")


@pytest.fixture
def own_steps(monkeypatch):
    monkeypatch.setenv("HLOOPT_BUNDLE_PATH", str(HERE / "steps"))


@pytest.mark.parametrize("step", ["--own-pipeline=4,4,4", "--own=loops", "--tidy=fast"])
def test_a_users_bundle(own_steps, step):
    assert_right("layer", hloopt.compile(source("layer"), step))


def test_a_users_pass(own_steps):
    assert "fast_math" not in hloopt.optimize(
        source("layer"), "--fast-math", "--drop-attribute=hloopt.fast_math"
    )
    steps = "--target=generic", "--transform-drop-schedule", "--mark"
    assert "user.allocates" in hloopt.optimize(source("buffers"), *steps)


def test_a_users_rules():
    text = """func.func @main(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
      %a = stablehlo.exponential %x : tensor<2xf32>
      %b = stablehlo.exponential %y : tensor<2xf32>
      %product = stablehlo.multiply %a, %b : tensor<2xf32>
      %size = stablehlo.abs %product : tensor<2xf32>
      %zero = stablehlo.constant dense<0.0> : tensor<2xf32>
      %most = stablehlo.maximum %size, %zero : tensor<2xf32>
      %two = stablehlo.constant dense<2.0> : tensor<2xf32>
      %twice = stablehlo.multiply %most, %two : tensor<2xf32>
      return %twice : tensor<2xf32>
    }"""
    step = f"--canonicalize=only=user load={HERE}/steps/own_rule.py,{HERE}/steps/more_rules.py"
    held, fired = hloopt.optimize(text, step), hloopt.optimize(text, "--fast-math", step)
    assert (held.count("exponential"), held.count("maximum")) == (2, 1)
    assert (fired.count("exponential"), fired.count("maximum")) == (1, 0)
    assert "multiply" not in fired
    x, y = np.float32([[1, 2], [0.5, -3]])
    np.testing.assert_allclose(hloopt.compile(fired)(x, y)[0], 2 * np.exp(x + y), rtol=1e-6)


IMPORTS = {
    "hloopt": "Error compile interpret optimize",
    "hloopt.core.nodes": "Value",
    "hloopt.dialects.builtin": "Module",
    "hloopt.dialects.stablehlo": "Add DotGeneral Exponential Multiply",
    "hloopt.rewrite": """FAST NINF NNAN NSZ REASSOC Assumptions Builder Constant Either Is Rule
        Splat constant_of rule splat_of""",
    "hloopt.runtime": "Kernel cached emit header load",
    "hloopt.jax": "export jit optimize pallas_dedup",
}
KEYWORDS = {
    "hloopt:compile": "entry threads",
    "hloopt:interpret": "entry",
    "hloopt.runtime:load": "entry threads opt_level openmp profile cache_key",
    "hloopt.runtime:Kernel.profile": "runs",
}


@pytest.mark.parametrize("module", IMPORTS)
def test_imports(module):
    if module == "hloopt.jax":
        pytest.importorskip("jax")
    for name in IMPORTS[module].split():
        assert resolve_name(f"{module}:{name}") is not None


@pytest.mark.parametrize("function", KEYWORDS)
def test_keywords(function):
    parameters = inspect.signature(resolve_name(function)).parameters
    assert set(KEYWORDS[function].split()) <= set(parameters)


def test_the_runtime_loads_and_profiles_a_module():
    from hloopt import runtime
    from hloopt.driver.execute import load

    module = load(hloopt.optimize(source("layer"), "--default-pass-pipeline", "--lowering"))
    kernel = runtime.load(module, profile=True)
    assert_right("layer", kernel)
    assert kernel.profile(*(np.ones(shape, "f") for shape in PROGRAMS["layer"][1]), runs=2)
