"""Sizes follow the target's caches and cores, and the answers do not."""

import re
from math import prod

import numpy as np
import pytest

import hloopt
from hloopt.core.machine import cache_sizes
from hloopt.runtime import cache
from hloopt.schedule.budgets import MOST_ON_STACK, budgets_of
from hloopt.targets import cpus
from hloopt.targets.target import host, named

TINY, HUGE = "l1=1K l2=2K l3=0 line=16", "l1=1G l2=1G l3=64G line=1024"


def layer(m, k, n):
    a, b, c = (f"tensor<{rows}x{columns}xf32>" for rows, columns in ((m, k), (k, n), (m, n)))
    return f"""
    func.func @main(%a: {a}, %b: {b}) -> {c} {{
      %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : ({a}, {b}) -> {c}
      %1 = stablehlo.abs %0 : {c}
      return %1 : {c}
    }}"""


def tiled(shape, sizes):
    return hloopt.optimize(layer(*shape), f"--target=avx2 {sizes}", "--preprocess", "--tensor")


def tiles(text):
    return prod(map(int, re.search(r"scf.forall \(.*?\) in \((.*?)\)", text)[1].split(",")))


@pytest.mark.parametrize("sizes", [TINY, HUGE, "cores=64"])
@pytest.mark.parametrize("shape", [(67, 211, 331), (3, 1031, 263), (96, 4099, 160)])
def test_any_machine_gives_the_same_answer(shape, sizes):
    m, k, n = shape
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, size).astype(np.float32) for size in ((m, k), (k, n)))
    (found,) = hloopt.compile(layer(*shape), f"--target={sizes}")(a, b)
    np.testing.assert_array_equal(found, abs(a @ b))


def test_a_matrix_is_packed_only_if_it_outgrows_the_cache():
    assert "floordiv 16" in tiled((64, 256, 128), "l2=128K")
    assert "floordiv 16" not in tiled((64, 256, 128), "l2=1M")


def test_a_smaller_cache_gets_smaller_tiles():
    assert tiles(tiled((8192, 16, 256), "l2=128K")) > tiles(tiled((8192, 16, 256), "l2=1M"))


def test_every_core_gets_tiles():
    assert tiles(tiled((4096, 64, 64), "cores=2")) < 128 <= tiles(tiled((4096, 64, 64), "cores=64"))


def test_a_huge_cache_leaves_tiles_that_fit_the_stack():
    budgets = budgets_of(named("avx2").resized({"l1": 1 << 30, "l2": 1 << 30}))
    assert budgets.pack + budgets.most_passed <= MOST_ON_STACK


def test_the_caches_are_read_from_linux(tmp_path):
    rows = [("Data", 1, "48K", 128), ("Instruction", 1, "32K", 64), ("Unified", 2, "2048K", 128)]
    for number, row in enumerate(rows):
        (folder := tmp_path / f"index{number}").mkdir()
        for name, value in zip(("type", "level", "size", "coherency_line_size"), row):
            (folder / name).write_text(f"{value}\n")
    assert cache_sizes(tmp_path) == {"l1": 48 << 10, "l2": 2 << 20, "l3": 0, "line": 128}
    assert cache_sizes(tmp_path / "absent") == {}


def test_code_for_other_caches_is_not_reused(monkeypatch):
    here = cache._environment.__wrapped__()
    monkeypatch.setattr(cache, "host", lambda: host().resized({"l2": 12345}))
    assert cache._environment.__wrapped__() != here


def test_a_row_is_all_that_a_cpu_needs(monkeypatch):
    vectors = cpus.Vectors(bits=256, registers=32, needs=("egpr",))
    row = cpus.CPUS["avx2"]._replace(summary="imagined", features="+avx2,+egpr", vectors=vectors)
    monkeypatch.setitem(cpus.CPUS, "later", row._replace(caches=cpus.Caches(l2=64 << 10)))
    text = hloopt.optimize(layer(64, 256, 128), "--target=later", "--preprocess", "--tensor")
    assert "l2 = 65536" in text and "floordiv 32" in text
    with pytest.raises(hloopt.Error) as caught:
        named("other")
    assert "later is imagined" in caught.value.notes


def test_a_deep_panel_stays_two_vectors_wide():
    assert "8209x16xf32" in tiled((1536, 8209, 1536), "")
