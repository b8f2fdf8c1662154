"""Linalg, memref and vector programs, compared with MLIR's tools and handed to and from them."""

from pathlib import Path

import numpy as np
import pytest

import hloopt
from linalg import oracle

PROGRAMS = oracle.programs()


@pytest.fixture(scope="module", params=PROGRAMS)
def text(request):
    return PROGRAMS[request.param]


@pytest.fixture(scope="module")
def expected(text, mlir_opt, tmp_path_factory):
    whole = oracle.decomposed(oracle.with_driver(text), mlir_opt, tmp_path_factory.mktemp("mlir"))
    return oracle.run(mlir_opt(whole, *oracle.BUFFERIZE, *oracle.FINISH))


def test_both_lowerings_agree_with_mlir_runner(text, expected, cli, tmp_path):
    given, saved = tmp_path / "arguments.npz", tmp_path / "results.npz"
    np.savez(given, **{f"arg{i}": array for i, array in enumerate(oracle.arguments(text))})
    for steps in ([], ["-linalg-to-loops"]):
        done = cli("hloopt-run", *steps, "--input", given, "--output", saved, "-", stdin=text)
        assert done.returncode == 0, done.stderr
        with np.load(saved) as results:
            oracle.assert_same(results.values(), expected)


def test_mlir_opt_reads_every_stage(text, mlir_opt):
    stages = [text]
    for flag in [
        "preprocess",
        "pack",
        "tile-and-fuse",
        "bufferize",
        "memref",
        "partial-lowering",
        "final-lowering",
    ]:
        stages.append(hloopt.optimize(stages[-1], f"--{flag}"))
    mlir_opt("// -----\n".join(stages), "--split-input-file")
    assert stages[-1] == hloopt.optimize(text, "--default-pass-pipeline", "--lowering")


def test_mlir_opt_finishes_our_bufferized_loops(text, expected, mlir_opt):
    loops = hloopt.optimize(oracle.with_driver(text), "--bufferize", "--linalg-to-loops")
    oracle.assert_same([oracle.run(mlir_opt(loops, *oracle.FINISH))], expected)


def test_we_finish_what_mlir_opt_bufferized(text, expected, mlir_opt, tmp_path):
    too_hard = any(name in text for name in ("cf.br", "memref.dealloc", "vector.mask"))
    freeing = [] if too_hard else ["--buffer-deallocation-pipeline"]
    buffers = mlir_opt(oracle.decomposed(text, mlir_opt, tmp_path), *oracle.BUFFERIZE, *freeing)
    assert "tensor." not in buffers
    oracle.assert_same(hloopt.compile(buffers)(*oracle.arguments(text)), expected)


@pytest.mark.parametrize(
    "name",
    ["lowering/convert_async_to_parallel", "lowering/memref_expand", "bufferize/global_tensors"],
)
def test_mlir_opt_reads_the_rarer_ops(name, mlir_opt):
    ours = hloopt.optimize((Path(__file__).parents[1] / f"filecheck/{name}.mlir").read_text())
    assert hloopt.optimize(mlir_opt(ours)) == ours
    assert hloopt.optimize(mlir_opt(ours, "--mlir-print-op-generic")) == ours
