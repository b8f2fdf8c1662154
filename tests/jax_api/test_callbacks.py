"""JAX's callbacks, called from native code and from the interpreter."""

import os
import signal
import subprocess
import threading
import time
from functools import partial

import numpy as np
import pytest

import hloopt

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax
io_callback = pytest.importorskip("jax.experimental").io_callback

X = np.arange(1, 8, dtype=np.float32)


def lowered(function, *arguments):
    result = jax.jit(function).lower(*arguments)
    return result.as_text(), result._lowering.compile_args["host_callbacks"]


def native(text, callbacks):
    return hloopt.compile(text, callbacks=callbacks)


def interpreted(text, callbacks):
    return partial(hloopt.interpret, text, callbacks=callbacks)


def interpreted_after_expanding(text, callbacks):
    return interpreted(hloopt.optimize(text, "--expand"), callbacks)


def piped(text, callbacks):
    for stage in ("--preprocess", "--tensor", "--bufferize", "--memref", "--lowering"):
        text = hloopt.optimize(text, stage)
    return native(text, callbacks)


every_way = pytest.mark.parametrize(
    "runner", [native, interpreted, interpreted_after_expanding, piped]
)


@every_way
def test_arrays_of_every_kind_go_there_and_back(runner):
    def through_callback(sent):
        return jax.pure_callback(lambda xs: [np.flip(x) for x in xs], sent, sent)

    def function(x, flip=through_callback):
        wide = jnp.outer(x, x[:3])
        sent = [wide.T, x > 3, x.astype(jnp.bfloat16), (x - 4).astype(jnp.int4), x[:0], x[2]]
        sent += [wide * (1 + 2j), x[1] * 1j, x.astype(jnp.uint8), x.astype(jnp.float8_e4m3fn)]
        back = flip(sent)
        return [y.astype(jnp.complex64 if y.dtype.kind == "c" else jnp.float32) for y in back]

    results = runner(*lowered(function, X))(X)
    # JAX 0.10.1's own callbacks lose int4 elements, so the oracle makes none.
    expected = function(X, lambda sent: [np.flip(np.asarray(x)) for x in sent])
    for ours, theirs in zip(results, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@every_way
def test_they_run_in_order_in_loops_and_taken_branches(runner):
    seen = []

    def note(label):
        return lambda x: (seen.append((label, float(x))), np.float32(len(seen)))[1]

    def step(total, x):
        jax.debug.callback(note("each"), total, ordered=True)
        ask = partial(io_callback, note("odd"), x, x, ordered=True)
        jax.debug.callback(note("unordered"), x)
        return total + lax.cond(x % 2 == 1, ask, lambda: x), None

    [total] = runner(*lowered(lambda x: lax.scan(step, 0.0, x)[0], X[:3]))(X[:3])
    assert seen == [
        *[("each", 0), ("unordered", 1), ("odd", 1)],
        *[("each", 3), ("unordered", 2)],
        *[("each", 5), ("unordered", 3), ("odd", 3)],
    ]
    assert total == 13


def test_debug_print_prints(capsys):
    native(*lowered(lambda x: jax.debug.print("sum {}", x.sum()) or x, X))(X)
    assert capsys.readouterr().out == "sum 28.0\n"


def checked(x):
    def refuse(x):
        raise ValueError("it is negative")

    return lax.cond(x[0] < 0, lambda: jax.pure_callback(refuse, x, x), lambda: x + 1)


@every_way
def test_an_exception_reaches_the_caller(runner):
    run = runner(*lowered(checked, X))
    with pytest.raises(ValueError, match="it is negative"):
        run(-X)
    np.testing.assert_array_equal(run(X)[0], X + 1)


@pytest.mark.parametrize("runner", [native, interpreted])
def test_a_missing_callback_is_an_error_only_where_it_is_reached(runner):
    text, _ = lowered(checked, X)
    line = next(n for n, line in enumerate(text.splitlines(), 1) if "cpu_callback" in line)
    for _ in ("compiled", "cached"):
        run = runner(text, [])
        np.testing.assert_array_equal(run(X)[0], X + 1)
        with pytest.raises(hloopt.Error, match=rf"<input>:{line}:\d+: error: .* no callbacks"):
            run(-X)


def test_the_command_runs_past_a_branch_that_is_not_taken(tmp_path):
    (tmp_path / "program.mlir").write_text(lowered(checked, X)[0])
    for x, status in ((X, 0), (-X, 1)):
        np.savez(tmp_path / "x.npz", arg0=x)
        command = ["hloopt-run", "program.mlir", "--input", "x.npz"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, "program.mlir:" in done.stderr) == (status, bool(status))


SINGLE = """
func.func @main(%x: tensor<7xf32>) -> tensor<7xf32> {
  %0 = stablehlo.custom_call @xla_ffi_python_cpu_callback(%x)
    {mhlo.backend_config = {index = 0 : ui64}} : (tensor<7xf32>) -> tensor<7xf32>
  return %0 : tensor<7xf32>
}
"""


def test_each_kernel_has_its_own_callbacks():
    kernels = [native(SINGLE, [lambda x, n=n: [x * n]]) for n in (2, 3)]
    assert [kernel(X)[0][0] for kernel in kernels] == [2, 3]


def test_a_callback_owns_its_operands_and_may_call_a_kernel():
    inner, x = native(SINGLE, [lambda x: [np.negative(x, out=x)]]), X.copy()
    np.testing.assert_array_equal(native(SINGLE, [inner])(x)[0], -X)
    np.testing.assert_array_equal(inner(x)[0], -x)
    np.testing.assert_array_equal(x, X)


@pytest.mark.parametrize("runner", [native, interpreted])
@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (None, "a sequence of length 1"),
        ([X, X], "a sequence of length 1"),
        ([X[:1]], r"float32\[7\], not float32\[1\]"),
        ([X.astype(float)], r"float32\[7\], not float64\[7\]"),
    ],
)
def test_a_wrong_result_is_an_error(runner, returned, message):
    with pytest.raises(hloopt.Error, match=message):
        runner(SINGLE, [lambda x: returned])(X)


@pytest.mark.parametrize("callbacks", [print, [1], "f"])
def test_callbacks_must_be_functions(callbacks):
    with pytest.raises(hloopt.Error, match="a list of functions"):
        native(SINGLE, callbacks)


def test_ctrl_c_stops_a_callback_that_waits(interruptible):
    def wait(x):
        threading.Timer(0.01, os.kill, [os.getpid(), signal.SIGINT]).start()
        time.sleep(30)
        return [x]

    kernel, start = native(SINGLE, [wait]), time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        kernel(X)
    assert time.monotonic() - start < 25


def test_code_that_leaves_python_cannot_call_back():
    command = ["hloopt", "--default-pass-pipeline", "--lowering", "--emit=llvm"]
    done = subprocess.run(command, input=SINGLE, capture_output=True, text=True)
    assert done.returncode == 1
    assert "calls Python for @xla_ffi_python_cpu_callback" in done.stderr
