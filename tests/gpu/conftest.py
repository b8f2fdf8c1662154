import gc
import os
import shutil
from functools import cache

import ptx_emulator
import pytest

import hloopt
from hloopt.runtime.gpu import cuda, session

WORKLOADS = ("mlp", "attention", "gpt2_block", "resnet", "stencil", "stencil_grad", "lstm_scan")


@pytest.fixture(params=WORKLOADS)
def workload(request, shared):
    return (shared / "workloads" / f"{request.param}.mlir").read_text()


@pytest.fixture
def use_library(monkeypatch):
    """For this test, CUDA is the library at a path. The process's own devices stay as they are."""
    monkeypatch.setattr(session, "open_device", cache(session.open_device.__wrapped__))
    return lambda path: monkeypatch.setattr(cuda, "LIBRARY", path)


@pytest.fixture
def emulator(use_library):
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")
    emulator = ptx_emulator.emulator()
    use_library(emulator.path)
    emulator.reset()
    return emulator


@pytest.fixture
def driver(emulator):
    """The emulator, with nothing left on it by other tests."""
    if emulator.controls.live:
        gc.collect()
    emulator.reset()
    return emulator


@pytest.fixture(params=["vulkan", "cuda"])
def on_gpu(request):
    """`on_gpu(text)` compiles for each back end. CUDA is emulated where it has no device, and CI
    must have Vulkan."""
    try:
        session.open_device(request.param)
    except hloopt.Error as error:
        if request.param == "cuda":
            request.getfixturevalue("emulator")
        elif os.environ.get("CI"):
            raise
        else:
            pytest.skip(error.message)
    return lambda text, *steps: hloopt.compile(text, *steps, f"--gpu-pipeline={request.param}")
