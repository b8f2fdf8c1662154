"""Each kind of microkernel is exact, and a new kind needs only its row and its step."""

import numpy as np
import pytest

import hloopt
from hloopt.core import types
from hloopt.dialects import vector
from hloopt.library.microkernels.steps import STEPS
from hloopt.targets.microkernels import GEMM_KERNELS, GemmKernel
from native.compare import assert_matches_interpreter


def product(m, k, n, left, right, total, along=0):
    a, c = f"tensor<{m}x{k}x{left}>", f"tensor<{m}x{n}x{total}>"
    b = f"tensor<{n}x{k}x{right}>" if along else f"tensor<{k}x{n}x{right}>"
    return f"""
    func.func @main(%a: {a}, %b: {b}) -> {c} {{
      %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [{along}] : ({a}, {b}) -> {c}
      return %0 : {c}
    }}"""


def integers(rng, shape, element):
    """Over the whole range, with the least value often, whose pairs of squares overflow."""
    limits = np.iinfo(f"int{element[1:]}")
    numbers = rng.integers(limits.min, limits.max, shape, limits.dtype, endpoint=True)
    return np.where(rng.random(shape) < 0.3, limits.min, numbers).astype(limits.dtype)


@pytest.fixture
def pairs_anywhere(monkeypatch):
    """So that a host without AVX2 runs them too."""
    rows = [row._replace(needs=()) for row in GEMM_KERNELS]
    monkeypatch.setattr("hloopt.targets.microkernels.GEMM_KERNELS", rows)
    monkeypatch.setenv("HLOOPT_CACHE_DIR", "")


def operands_of(text, *steps):
    """The types of the first microkernel's operands."""
    lowered = hloopt.optimize(text, *steps, "--default-pass-pipeline")
    return next(line for line in lowered.splitlines() if "gemm" in line).partition(" : ")[2]


@pytest.mark.parametrize(
    ("m", "k", "n", "element", "along"),
    [
        (37, 62, 29, "i8", 0),
        (32, 2, 5, "i16", 0),
        (53, 1030, 273, "i16", 1),
        (35, 8210, 17, "i8", 0),
    ],
)
def test_narrow_integers_are_exact(pairs_anywhere, m, k, n, element, along):
    rng = np.random.default_rng(0)
    a, b = integers(rng, (m, k), element), integers(rng, (k, n), element)
    compiled = hloopt.compile(product(m, k, n, element, element, "i32", along))
    (found,) = compiled(a, b.T.copy() if along else b)
    np.testing.assert_array_equal(found, a.astype(np.int32) @ b.astype(np.int32))


def test_pairs_need_the_feature_and_an_even_depth():
    even, odd = (product(32, k, 32, "i8", "i8", "i32") for k in (64, 63))
    assert "memref<32x64xi16>, memref<32x64xi16" in operands_of(even, "--target=avx2")
    assert "i16" not in operands_of(even, "--target=neon") + operands_of(odd, "--target=avx2")


def test_a_convolution_of_bytes(pairs_anywhere):
    x, w, y = "tensor<2x9x9x6xi8>", "tensor<3x3x6x20xi8>", "tensor<2x7x7x20xi32>"
    text = f"""
    func.func @main(%x: {x}, %w: {w}) -> {y} {{
      %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
        window = {{}} {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}}
        : ({x}, {w}) -> {y}
      return %0 : {y}
    }}"""
    assert "xi16" in operands_of(text)
    assert_matches_interpreter(text)


def test_a_row_and_a_step_make_a_microkernel(monkeypatch):
    def quads(x, y, total):
        products = x.to(types.i32) * y.to(types.i32)
        for at in range(4):
            total += products.apply(vector.Shuffle, products, mask=range(at, x.value.shape[0], 4))
        return total

    rows = [GemmKernel(types.i8, types.i32, depth=4), *GEMM_KERNELS]
    monkeypatch.setattr("hloopt.targets.microkernels.GEMM_KERNELS", rows)
    monkeypatch.setitem(STEPS, (types.i8, types.i32), quads)
    monkeypatch.setenv("HLOOPT_CACHE_DIR", "")
    text = product(13, 40, 21, "i8", "i8", "i32")
    assert "memref<13x40xi8>, memref<10x84xi8" in operands_of(text)
    assert_matches_interpreter(text)


@pytest.mark.parametrize("depth", [257, 1000, 4093, 4096])
def test_a_product_adds_in_blocks(depth):
    a = np.repeat(np.linspace(0.1, 1.1, 24, dtype=np.float32)[:, None], depth, 1)
    (found,) = hloopt.compile(product(24, depth, 16, *["f32"] * 3))(a, np.ones((depth, 16), "f"))
    np.testing.assert_allclose(found[:, 0], a.sum(1, dtype=np.float64), rtol=4e-6)


def test_an_older_prefetch_op_still_reaches_its_product():
    text = """
    func.func @main(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
      "xsmm.prefetch"(%a) : (memref<8x8xf32>) -> ()
      "xsmm.gemm"(%a, %a, %c) : (memref<8x8xf32>, memref<8x8xf32>, memref<8x8xf32>) -> ()
      return
    }"""
    assert "memref.prefetch" in hloopt.optimize(text, "--convert-xsmm-to-kernels")
