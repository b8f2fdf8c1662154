"""Arguments as users save them, and as callers of a `jax.export` artifact pass them."""

import os
import threading

import numpy as np
import pytest

import hloopt

SUBTRACT = """func.func @main(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
  %0 = stablehlo.subtract %a, %b : tensor<2xf32>
  return %0 : tensor<2xf32> }"""
IDENTITY = "func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> { return %a : tensor<2xf32> }"
A, B = np.float32([1, 2]), np.float32([10, 30])


@pytest.fixture
def run(cli):
    def run(text, path, *flags):
        done = cli("hloopt-run", "--input", path, "--print", *flags, stdin=text)
        return done.stdout.strip() or done.stderr

    return run


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_unnamed_arrays(run, tmp_path, save):
    save(path := tmp_path / "a.npz", A, B.astype(">f4"))
    assert run(SUBTRACT, path) == "( -9, -28 )"
    assert "an extra array 'arr_1'" in run(IDENTITY, path)


def test_one_array(run, tmp_path):
    np.save(path := tmp_path / "a.npy", A)
    assert run(IDENTITY, path) == "( 1, 2 )"
    assert "no array 'arg1'" in run(SUBTRACT, path)
    path.write_bytes(path.read_bytes().replace(b"}", b" "))
    assert "error: cannot read" in run(IDENTITY, path)


def test_a_pipe_serves_every_part(cli, tmp_path):
    np.savez(saved := tmp_path / "a.npz", A, B)
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[saved.read_bytes()], daemon=True).start()
    parts = f"{SUBTRACT}\n// -----\n{SUBTRACT}"
    done = cli("hloopt-run", "--split-input-file", "--print", "--input", pipe, stdin=parts)
    assert done.stdout == "( -9, -28 )\n" * 2


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


def exported(jax, function, *arguments, **options):
    return bytes(jax.export.export(jax.jit(function), **options)(*arguments).serialize())


def ways_to_call(data):
    yield hloopt.compile(data)
    yield hloopt.compile(data)  # From the cache.
    yield hloopt.compile(hloopt.optimize(data, "--default-pass-pipeline", "--lowering", "--check"))
    yield lambda *arguments: hloopt.interpret(data, *arguments)


def test_dropped_arguments(jax):
    for call in ways_to_call(exported(jax, lambda x, unused, y: x - y, A, A, B)):
        assert call(A, "anything", B)[0].tolist() == call(A, B)[0].tolist() == [-9, -28]
        with pytest.raises(hloopt.Error, match="expected 3 arguments, got 1"):
            call(A)


def by_platform(jax):
    def function(x, unused):
        return jax.lax.platform_dependent(x, cpu=lambda x: x + 1, default=lambda x: x + 2)

    return exported(jax, function, A, A, platforms=("cuda", "tpu", "cpu"))


def test_the_cpu_is_chosen_unless_an_index_is_passed(jax):
    for call in ways_to_call(by_platform(jax)):
        assert call(A, B)[0].tolist() == call(np.int32(2), A)[0].tolist() == [2, 3]
        assert call(np.int32(0), A)[0].tolist() == [3, 4]


def test_another_platforms_call_fails_only_if_it_is_reached(jax):
    def factors(a):
        return tuple(jax.numpy.linalg.qr(a))

    a = 4 * np.eye(2, dtype="f")
    kernel = hloopt.compile(exported(jax, factors, a, platforms=("cuda", "cpu")))
    np.testing.assert_allclose(np.matmul(*kernel(a)), a, atol=1e-6)
    with pytest.raises(hloopt.Error, match="cannot be compiled; is the platform's index"):
        kernel(np.int32(0), a)


@pytest.mark.parametrize("flags", [[], ["--interpret"]])
def test_an_export_through_the_commands(jax, cli, run, tmp_path, flags):
    (path := tmp_path / "f.export").write_bytes(by_platform(jax))
    text = cli("hloopt", "--hlo-opt", path).stdout
    assert cli("hloopt-run", path, "--print", *flags).stdout == "( 2, 2 )\n"
    np.savez(saved := tmp_path / "a.npz", A, B)
    assert run(text, saved, *flags) == "( 2, 3 )"
    np.savez(saved, np.int32(0), A)
    assert run(text, saved, *flags) == "( 3, 4 )"
