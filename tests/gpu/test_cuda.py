"""What can be checked of CUDA with no GPU: the PTX assembles, and the driver is called rightly."""

import ctypes
import gc
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from random_programs import random_program
from semantics import fma_cases
from semantics.families import FAMILIES

import hloopt
from hloopt.formats.device_code import device_code
from hloopt.formats.text import read
from hloopt.runtime.gpu import cuda, session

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


class Mock:
    def __init__(self, path):
        library = ctypes.CDLL(path)
        self._log = (ctypes.c_char * 65536).in_dll(library, "mock_log")
        self._failing = (ctypes.c_char * 64).in_dll(library, "mock_failing")
        self._status = ctypes.c_int.in_dll(library, "mock_status")
        self.live = ctypes.c_int.in_dll(library, "mock_live")

    def fail(self, name, status=999):
        self._failing.value, self._status.value = name.encode(), status

    def take_log(self):
        lines, self._log.value = self._log.value.decode().splitlines()[1:], b""
        return lines


@pytest.fixture(scope="module")
def mock_library(tmp_path_factory):
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")
    path = tmp_path_factory.mktemp("cuda") / "mock_driver.so"
    source = Path(__file__).with_name("mock_driver.c")
    subprocess.run(["gcc", "-shared", "-fPIC", source, "-o", path], check=True)
    return str(path)


@pytest.fixture
def use_library(monkeypatch):
    """The process's own device stays as it is."""
    monkeypatch.setattr(session, "open_device", cache(session.open_device.__wrapped__))
    return lambda path: monkeypatch.setattr(cuda, "LIBRARY", path)


@pytest.fixture
def driver(mock_library, use_library):
    use_library(mock_library)
    gc.collect()
    mock = Mock(mock_library)
    mock.fail("")
    mock.take_log()
    return mock


def compiled():
    return hloopt.compile(SLICE, "--gpu-pipeline=cuda")


FIRST_RUN = [
    *("cuInit", "cuDeviceGet", "cuDevicePrimaryCtxRetain", "cuCtxSetCurrent", "cuStreamCreate"),
    *("cuCtxSetCurrent", "cuMemAlloc_v2 2400", "cuMemcpyHtoDAsync_v2 2400", "cuMemAlloc_v2 1200"),
    *("cuModuleLoadData", "cuModuleGetFunction"),
    "cuLaunchKernel 2x1x1 256x1x1 buffer[2400] buffer[1200] 0xfffffffe",
    *("cuMemcpyDtoHAsync_v2 1200", "cuStreamSynchronize"),
]


def test_the_calls_of_a_first_and_a_second_run(driver):
    kernel = compiled()
    np.testing.assert_array_equal(kernel(X, AT)[0], X[:300])
    assert driver.take_log() == FIRST_RUN
    with ThreadPoolExecutor(1) as other_thread:
        np.testing.assert_array_equal(other_thread.submit(kernel, -X, AT).result()[0], -X[:300])
    assert driver.take_log() == ["cuCtxSetCurrent", "cuMemcpyHtoDAsync_v2 2400", *FIRST_RUN[-3:]]
    assert driver.live.value == 3
    del kernel
    gc.collect()
    assert driver.live.value == 0


@pytest.mark.parametrize("name", dict.fromkeys(line.split()[0] for line in FIRST_RUN))
def test_every_status_is_checked(driver, name):
    kernel = compiled()
    driver.fail(name)
    with pytest.raises(hloopt.Error, match=f"{name} failed: CUDA_ERROR_UNKNOWN"):
        kernel(X, AT)
    assert driver.live.value == 0
    driver.fail("")
    np.testing.assert_array_equal(kernel(X, AT)[0], X[:300])


def test_a_missing_device_is_named(driver):
    driver.fail("cuInit", 100)
    with pytest.raises(hloopt.Error, match="the CUDA driver found no device"):
        compiled()(X, AT)


def test_a_missing_driver_is_named(use_library, tmp_path, cli):
    use_library(str(tmp_path / "absent.so"))
    done = cli("hloopt-run", "-gpu=cuda", stdin=SLICE)
    assert done.returncode == 1 and "error: no CUDA driver was found" in done.stderr
