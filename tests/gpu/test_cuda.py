"""The PTX assembles, and the driver is called rightly."""

import ctypes
import gc
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
from random_programs import random_program
from semantics import fma_cases
from semantics.families import FAMILIES

import hloopt
from hloopt.formats.device_code import device_code
from hloopt.formats.text import read

needs_toolkit = pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")

SLICE = """func.func @main(%x: tensor<600xf32>, %at: tensor<i32>) -> tensor<300xf32> {
  %0 = stablehlo.dynamic_slice %x, %at, sizes = [300]
    : (tensor<600xf32>, tensor<i32>) -> tensor<300xf32>
  return %0 : tensor<300xf32>
}"""
X, AT = np.arange(600, dtype=np.float32), np.int32(-2)


def assemble(text, folder):
    ptx = device_code(read(hloopt.optimize(text, "--gpu-pipeline=cuda")), "ptx")
    assert b".entry" in ptx and b".extern" not in ptx
    (folder / "kernels.ptx").write_bytes(ptx)
    for chip in ("sm_80", "sm_90"):
        command = ["ptxas", "-O0", f"-arch={chip}", "kernels.ptx", "-o", "kernels.cubin"]
        subprocess.run(command, cwd=folder, check=True)


@needs_toolkit
def test_workloads_assemble(workload, tmp_path):
    assemble(workload, tmp_path)


@needs_toolkit
@pytest.mark.parametrize("seed", range(6))
def test_random_programs_assemble(seed, tmp_path):
    assemble(random_program(seed), tmp_path)


@needs_toolkit
def test_every_float_function_assembles(tmp_path):
    assemble(FAMILIES["floats"]().text, tmp_path)


@needs_toolkit
@pytest.mark.parametrize("element", ["bf16", "f32", "f64"])
def test_fma_and_base_two_assemble(element, tmp_path):
    row = f"tensor<9x{element}>"
    more = f"%1 = stablehlo.exp2 %0 : {row}\n %2 = stablehlo.log2 %1 : {row}\n return %2"
    assemble(fma_cases.program(element, 9).replace("return %0", more), tmp_path)


@needs_toolkit
def test_a_fatbin_survives_a_pipe():
    steps = ["--gpu-pipeline", "--gpu-expand-ops=sm_90", "--convert-gpu-to-nvvm"]
    binary = hloopt.optimize(SLICE, *steps, "--gpu-module-to-binary")
    code = device_code(read(hloopt.optimize(binary, "--convert-gpu-to-calls")), "fatbin")
    assert int.from_bytes(code[:4], "little") == 0xBA55ED50
    assert len(code) == 16 + int.from_bytes(code[8:16], "little")


def test_a_fatbin_needs_the_toolkit(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(hloopt.Error, match="needs the CUDA toolkit, but ptxas and fatbinary"):
        hloopt.optimize(SLICE, "--gpu-pipeline=cuda,format=fatbin")


def compiled():
    return hloopt.compile(SLICE, "--gpu-pipeline=cuda")


FIRST_RUN = [
    *("cuInit", "cuDeviceGet", "cuDevicePrimaryCtxRetain", "cuStreamCreate"),
    *("cuMemAlloc_v2 2400", "cuMemcpyHtoDAsync_v2 2400", "cuMemAlloc_v2 1200"),
    *("cuModuleLoadDataEx", "cuModuleGetFunction"),
    "cuLaunchKernel 2x1x1 256x1x1",
    *("cuMemcpyDtoHAsync_v2 1200", "cuStreamSynchronize"),
]


def test_the_calls_of_a_first_and_a_second_run(driver):
    kernel = compiled()
    np.testing.assert_array_equal(kernel(X, AT)[0], X[:300])
    assert driver.take_log() == FIRST_RUN
    with ThreadPoolExecutor(1) as other_thread:
        np.testing.assert_array_equal(other_thread.submit(kernel, -X, AT).result()[0], -X[:300])
    assert driver.take_log() == ["cuMemcpyHtoDAsync_v2 2400", *FIRST_RUN[-3:]]
    assert driver.controls.live == 3
    del kernel
    gc.collect()
    assert driver.controls.live == 0


CALLED = [*(line.split()[0] for line in FIRST_RUN), "cuCtxPushCurrent_v2", "cuCtxPopCurrent_v2"]


@pytest.mark.parametrize("name", dict.fromkeys(CALLED))
def test_every_status_is_checked(driver, name):
    kernel = compiled()
    driver.fail(name)
    with pytest.raises(hloopt.Error, match=f"{name} failed: CUDA_ERROR_UNKNOWN"):
        kernel(X, AT)
    assert driver.controls.live == 0
    driver.fail("")
    np.testing.assert_array_equal(kernel(X, AT)[0], X[:300])


@pytest.mark.parametrize("failing", ["", "cuLaunchKernel", "cuMemAlloc_v2"])
def test_the_caller_keeps_its_context(driver, failing):
    driver.library.cuCtxPushCurrent_v2(ctypes.c_void_p(1234))
    driver.fail(failing)
    with pytest.raises(hloopt.Error) if failing else nullcontext():
        compiled()(X, AT)
    driver.library.cuCtxPopCurrent_v2(ctypes.byref(current := ctypes.c_void_p()))
    assert current.value == 1234


def test_a_missing_device_is_named(driver):
    driver.fail("cuInit", 100)
    with pytest.raises(hloopt.Error, match="the CUDA driver found no device"):
        compiled()(X, AT)


def test_a_missing_driver_is_named(use_library, tmp_path, cli):
    use_library(str(tmp_path / "absent.so"))
    done = cli("hloopt-run", "-gpu=cuda", stdin=SLICE)
    assert done.returncode == 1 and "error: no CUDA driver was found" in done.stderr
