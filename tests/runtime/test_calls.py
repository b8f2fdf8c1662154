"""A kernel as Python sees it: arguments, results, failures, threads and profiles."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes.util import find_library

import numpy as np
import pytest

import hloopt
from hloopt import runtime
from hloopt.formats.text import read

ROWS, ARRAY = 300, "memref<300x64xf32>"
DOUBLE = f"""
func.func private @add(%a: {ARRAY}, %b: {ARRAY}, %out: {ARRAY})
    attributes {{no_inline, hloopt.flops = 19200, hloopt.bytes = 230400}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant {ROWS} : index
  scf.parallel (%i) = (%c0) to (%rows) step (%c1) {{
    %x = vector.load %a[%i, %c0] : {ARRAY}, vector<64xf32>
    %y = vector.load %b[%i, %c0] : {ARRAY}, vector<64xf32>
    %sum = arith.addf %x, %y : vector<64xf32>
    vector.store %sum, %out[%i, %c0] : {ARRAY}, vector<64xf32>
  }}
  return
}}
func.func @main(%a: {ARRAY}, %out: {ARRAY} {{bufferize.result}},
                %arena: memref<76864xi8> {{hloopt.workspace}})
    attributes {{hloopt.signature = (tensor<300x64xf32>) -> tensor<300x64xf32>}} {{
  %at = arith.constant 64 : index
  %twice = memref.view %arena[%at][] : memref<76864xi8> to {ARRAY}
  call @add(%a, %a, %twice) : ({ARRAY}, {ARRAY}, {ARRAY}) -> ()
  call @add(%a, %twice, %out) : ({ARRAY}, {ARRAY}, {ARRAY}) -> ()
  return
}}"""
X = np.arange(ROWS * 64, dtype=np.float32).reshape(ROWS, 64)


def triple(**options):
    return runtime.load(read(hloopt.optimize(DOUBLE, "--lowering")), **options)


@pytest.fixture(scope="module")
def kernel():
    return triple(threads=4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "expected 1 argument, got 0"),
        ((X, X), "expected 1 argument, got 2"),
        ((X.T,), r"argument 0 must be tensor<300x64xf32> .* shape \(64, 300\)"),
        ((X.astype(float),), "argument 0 must be .* but is an array of float64"),
        ((X.astype(">f4"),), "argument 0 must be .* but is an array of >f4"),
        ((None,), "argument 0 must be"),
        (([[1], [2, 3]],), "argument 0 must be"),
    ],
)
def test_a_wrong_argument_is_named(kernel, arguments, message):
    with pytest.raises(hloopt.Error, match=message):
        kernel(*arguments)


def test_any_layout_is_accepted(kernel):
    misaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    for argument in (
        np.asfortranarray(X),
        X[::-1],
        np.broadcast_to(X[0], X.shape),
        misaligned,
        X.tolist(),
    ):
        assert np.array_equal(kernel(argument)[0], 3 * np.asarray(argument))


def test_jax_arrays_are_accepted(kernel):
    jnp = pytest.importorskip("jax.numpy")
    assert np.array_equal(kernel(jnp.asarray(X))[0], 3 * X)


def test_writes_reach_a_strided_memref_argument_but_not_a_read_only_one():
    kernel = hloopt.compile("""func.func @main(%a: memref<2xi8>, %b: memref<2xi8>) {
      memref.copy %a, %b : memref<2xi8> to memref<2xi8>
      return
    }""")
    source, target, frozen = np.int8([1, 2]), np.zeros(4, np.int8), bytes(2)
    kernel(source, target[::2])
    kernel(source, np.frombuffer(frozen, np.int8))
    assert (target.tolist(), frozen) == ([1, 0, 2, 0], b"\0\0")


def test_a_result_is_recycled_only_after_its_last_view_dies(kernel):
    view = kernel(X)[0][5:][::2].view(np.int32)[0]
    address, kept = view.ctypes.data - 5 * 64 * 4, view.copy()
    others = [kernel(-X)[0] for _ in range(3)]
    assert np.array_equal(view, kept)
    assert all(other.ctypes.data % 64 == 0 for other in others)
    del view
    assert kernel(X)[0].ctypes.data == address


def test_idle_results_are_bounded(monkeypatch):
    monkeypatch.setattr(runtime.buffers, "IDLE_LIMIT", 1 << 18)
    recycler = runtime.buffers.Recycler()
    arrays = [recycler.array((1 << 16,), np.dtype(np.int8), 1 << 16) for _ in range(11)]
    del arrays
    assert 0 < sum(map(len, recycler._idle.values())) <= 4


@pytest.mark.parametrize("threads", [1, 2, 3, 64])
def test_any_number_of_threads_gives_the_result(threads):
    kernel = triple(threads=threads)
    for pause in (0, 0, 0.02):
        time.sleep(pause)
        assert np.array_equal(kernel(X)[0], 3 * X)


def test_the_number_of_threads_is_checked():
    with pytest.raises(hloopt.Error, match="from 1 to 256, not 0"):
        triple(threads=0)


WHO = """
func.func private @pthread_self() -> i64
func.func private @usleep(i32) -> i32
func.func @main(%who: memref<30xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 30 : index
  %pause = arith.constant 2000 : i32
  scf.parallel (%i) = (%c0) to (%end) step (%c1) {
    %me = func.call @pthread_self() : () -> i64
    %_ = func.call @usleep(%pause) : (i32) -> i32
    memref.store %me, %who[%i] : memref<30xi64>
  }
  return
}"""


def threads_used(kernel):
    kernel(who := np.zeros(30, np.int64))
    return len(set(who))


@pytest.mark.parametrize("threads", [1, 3])
def test_loops_use_the_threads_that_were_asked_for(threads):
    kernel = hloopt.compile(WHO, threads=threads)
    assert max(threads_used(kernel) for _ in range(3)) == threads


def test_python_threads_may_call_at_once(kernel):
    def call(number):
        return all(np.array_equal(kernel(X + number)[0], 3 * (X + number)) for _ in range(100))

    with ThreadPoolExecutor(6) as callers:
        assert all(callers.map(call, range(6)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_workers_of_its_own():
    kernel = hloopt.compile(WHO, threads=2)
    (busy := threading.Thread(target=threads_used, args=[kernel])).start()
    time.sleep(0.005)
    if not (child := os.fork()):
        signal.alarm(20)
        os._exit(max(threads_used(kernel) for _ in range(3)))
    busy.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2


def test_the_process_exits_cleanly_while_workers_spin():
    script = (
        f"import hloopt, numpy; hloopt.compile({DOUBLE!r}, threads=8)(numpy.ones((300, 64), 'f'))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("megabytes", [2, 100])
def test_every_thread_has_the_stack_for_its_scratch(megabytes):
    size = megabytes << 20
    kernel = hloopt.compile(f"""func.func @main(%out: memref<8xi8> {{bufferize.result}}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      scf.parallel (%i) = (%c0) to (%c8) step (%c1) {{
        %scratch = memref.alloca() : memref<{size}xi8>
        %byte = arith.index_cast %i : index to i8
        %other = arith.andi %i, %c1 : index
        memref.store %byte, %scratch[%other] : memref<{size}xi8>
        memref.store %byte, %scratch[%i] : memref<{size}xi8>
        %back = memref.load %scratch[%other] : memref<{size}xi8>
        memref.store %back, %out[%i] : memref<8xi8>
      }}
      return
    }}""")
    usual = threading.stack_size(256 << 10)
    try:
        with ThreadPoolExecutor(1) as small:
            assert small.submit(kernel).result()[0].tolist() == [*range(8)]
    finally:
        threading.stack_size(usual)


def test_a_failure_on_any_thread_is_an_error_and_the_pool_goes_on():
    text = """func.func @main(%bad: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %end = arith.constant 1000 : index
      scf.parallel (%i) = (%c0) to (%end) step (%c1) {
        %fine = arith.cmpi ne, %i, %bad : index
        cf.assert %fine, "met the \\"bad\\" one"
      }
      return
    }"""
    kernel = hloopt.compile(text, threads=3)
    for bad in range(0, 1000, 37):
        with pytest.raises(hloopt.Error, match='met the "bad" one'):
            kernel(bad)
        assert kernel(-1) == []


@pytest.mark.parametrize(
    "text",
    [
        "func.func @main(%w: memref<SIZExi8> {hloopt.workspace}) { return }",
        "func.func @main(%r: memref<SIZExi8> {bufferize.result}) { return }",
        "func.func @main() -> memref<SIZExi8> {\n"
        "%0 = memref.alloc() : memref<SIZExi8>\n return %0 : memref<SIZExi8> }",
    ],
)
def test_a_failed_allocation_is_an_error(text):
    with pytest.raises(hloopt.Error, match="out of memory"):
        hloopt.compile(text.replace("SIZE", str(1 << 58)))()


@pytest.mark.parametrize("size", [-1, 1 << 32])
def test_a_size_that_overflows_is_an_error(size):
    kernel = hloopt.compile("""func.func @main(%n: index) -> memref<?x?xf32> {
      %0 = memref.alloc(%n, %n) : memref<?x?xf32>
      return %0 : memref<?x?xf32>
    }""")
    with pytest.raises(hloopt.Error, match=r"out of memory for a memref<\?x\?xf32>"):
        kernel(size)


def test_a_missing_function_is_an_error():
    with pytest.raises(hloopt.Error, match="nothing in this process defines no_such_function"):
        hloopt.compile("""func.func private @no_such_function()
        func.func @main() {
          call @no_such_function() : () -> ()
          return
        }""")


def test_a_profile_counts_each_kernel():
    (timing,) = triple(profile=True).profile(X, runs=3)
    assert (timing.name, timing.calls, timing.flops, timing.bytes) == ("add", 2, 38400, 460800)
    assert timing.seconds > 0


@pytest.mark.skipif(not find_library("gomp"), reason="needs libgomp")
def test_the_system_openmp_can_run_the_loops():
    assert np.array_equal(triple(openmp=True, threads=2)(X)[0], 3 * X)
