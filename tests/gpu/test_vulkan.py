"""Getting to Vulkan, and the messages that name what it lacks."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hloopt
from hloopt.runtime.gpu import vulkan

only_vulkan = pytest.mark.parametrize("on_gpu", ["vulkan"], indirect=True)


def negation(type_):
    return f"""func.func @main(%x: {type_}) -> {type_} {{
      %0 = stablehlo.negate %x : {type_}
      return %0 : {type_}
    }}"""


def test_without_wgpu(monkeypatch):
    monkeypatch.setitem(sys.modules, "wgpu", None)
    with pytest.raises(hloopt.Error, match="Vulkan needs the wgpu package"):
        vulkan.Vulkan()


def test_without_a_driver(tmp_path):
    pytest.importorskip("wgpu")
    nowhere = dict.fromkeys(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"], str(tmp_path / "absent.json"))
    done = subprocess.run(
        [sys.executable, "-c", "from hloopt.cli.run import main; main()", "-gpu=vulkan"],
        input=negation("tensor<4xf32>"),
        env=os.environ | nowhere,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "error: no Vulkan driver with a device" in done.stderr


@only_vulkan
def test_without_f64(on_gpu, monkeypatch):
    monkeypatch.setattr(vulkan, "_TYPES", {"shader-absent": vulkan._TYPES["shader-f64"]})
    with pytest.raises(hloopt.Error, match=r"computes in f64, but .* lacks shader-absent"):
        on_gpu(negation("tensor<4xf64>"))(np.ones(4))


@only_vulkan
def test_a_buffer_that_is_too_large_to_bind(on_gpu):
    text = """func.func @main(%x: memref<4xf32>) {
      %one = arith.constant 1.0 : f32
      %all = memref.alloc() : memref<1100000000xf32>
      linalg.fill ins(%one : f32) outs(%all : memref<1100000000xf32>)
      %some = memref.subview %all[0] [4] [1] : memref<1100000000xf32> to memref<4xf32, strided<[1]>>
      linalg.copy ins(%some : memref<4xf32, strided<[1]>>) outs(%x : memref<4xf32>)
      return
    }"""
    with pytest.raises(hloopt.Error, match=r"has 4400000000 bytes, but .* can bind at most"):
        on_gpu(text)(np.ones(4, np.float32))


@only_vulkan
@pytest.mark.parametrize("first", ["--gpu-conversion", "--gpu-tile", "--bufferize"])
def test_the_stages_before_a_gpu_step_are_filled_in(on_gpu, first):
    text = (Path(__file__).parent / "programs" / "layer.mlir").read_text()
    kernel = hloopt.compile(text, first, "--gpu-conversion", "--gpu-to-vulkan")
    (sums,) = kernel(np.ones((20, 40), np.float32), np.ones((40, 70), np.float32))
    assert sums.tolist() == [70] * 20


@only_vulkan
@pytest.mark.parametrize("name", ["floor", "ceil", "round_nearest_even", "round_nearest_afz"])
def test_rounding_f64(on_gpu, name):
    sizes = [0, 0.3, 0.49999999999999994, 0.5, 1, 1.5, 2.5, 3.7, 2**30 + 0.5, 2**51 + 1.5, 1e300]
    x = np.array([*sizes, np.inf])
    x = np.concatenate([x, -x])
    text = negation(f"tensor<{len(x)}xf64>").replace("negate", name)
    assert on_gpu(text)(x)[0].tobytes() == hloopt.interpret(text, x)[0].tobytes()
