"""The tiler, called directly on prime sizes, and compared with NumPy."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import hloopt
from hloopt.dialects import linalg
from hloopt.emit import Builder
from hloopt.formats.text import read, write
from hloopt.schedule.tiling.loops import Cut, tile_ops
from hloopt.schedule.tiling.sums import tile_reduction

BY_INDEX = """linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k)>,
  affine_map<(i, j, k) -> (j)>, affine_map<(i, j, k) -> (j, i)>],
  iterator_types = ["parallel", "parallel", "reduction"]} OPERANDS {
  ^bb0(%x: f32, %y: f32, %total: f32):
    %i = linalg.index 0 : index
    %k = linalg.index 2 : index
    %d = arith.subi %k, %i : index
    %n = arith.index_cast %d : index to i32
    %f = arith.sitofp %n : i32 to f32
    %p = arith.mulf %x, %f : f32
    %q = arith.addf %p, %y : f32
    %s = arith.addf %total, %q : f32
    linalg.yield %s : f32 }"""


def by_index(x, y):
    weights = np.arange(x.shape[1]) - np.arange(x.shape[0])[:, None]
    return (x * weights).sum(1) + x.shape[1] * y[:, None]


def convolution(x, w):
    windows = np.lib.stride_tricks.sliding_window_view(x, 3 * len(w) - 2, axis=1)
    return np.einsum("nwck,kcf->nwf", windows[:, ::2, :, ::3], w)


OPS = {  # The text, the shapes, the oracle, and two parallel loops and a reduction.
    "matmul": ("linalg.matmul OPERANDS", [(13, 17), (17, 11), (13, 11)], np.matmul, (0, 1, 2)),
    "index": (BY_INDEX, [(13, 17), (11,), (11, 13)], by_index, (0, 1, 2)),
    "window": (
        "linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>,"
        " dilations = dense<3> : tensor<1xi64>} OPERANDS",
        [(2, 43, 3), (7, 3, 5), (2, 13, 5)],
        convolution,
        (1, 2, 3),
    ),
}


def program(op, shapes, kind, dynamic, element="f32"):
    a, b, c = (
        f"{kind}<{''.join('?x' if dynamic else f'{n}x' for n in s)}{element}>" for s in shapes
    )
    op = op.replace("OPERANDS", f"ins(%a, %b : {a}, {b}) outs(%c : {c})")
    header = f"func.func @main(%a: {a}, %b: {b}, %c: {c})"
    if kind == "memref":
        return f"{header} {{\n{op}\nreturn }}"
    return f"{header} -> {c} {{\n%r = {op} -> {c}\nreturn %r : {c} }}"


def compiled(text):
    """Dynamic sizes take the route through plain loops, which compiles soonest."""
    plain = ("--tensor-passes=pack=0 tile=0", "--linalg-to-loops") if "?x" in text else ()
    return hloopt.compile(text, *plain, specialize=False)


def tiled(text, schedule):
    module = read(text)
    schedule(*module.find(linalg.Structured))
    return write(module)


def run(text, *arrays):
    """The result, or for memrefs the last argument."""
    arrays = [array.copy() for array in arrays]
    return [*compiled(text)(*arrays), arrays[-1]][0]


def integers(*shapes):
    random = np.random.default_rng(0)
    return [random.integers(-3, 4, shape).astype(np.float32) for shape in shapes]


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("kind", ["tensor", "memref"])
@pytest.mark.parametrize("name", OPS)
def test_a_reduction_around_parallel_tiles(name, kind, dynamic):
    text, shapes, oracle, (m, _, k) = OPS[name]

    def schedule(op):
        tile_ops(Builder.before(op), [op], [Cut({op: k}, [3]), Cut({op: m}, [5], parallel=True)])

    text = tiled(program(text, shapes, kind, dynamic), schedule)
    assert "scf.for " in text
    assert "scf.forall" in text
    a, b, c = integers(*shapes)
    np.testing.assert_array_equal(run(text, a, b, c), c + oracle(a, b))


@pytest.mark.parametrize("name", OPS)
def test_tiles_of_tiles(name):
    text, shapes, oracle, (m, n, k) = OPS[name]

    def schedule(op):
        b, cuts = Builder.before(op), [Cut({op: m}, [4], True), Cut({op: n}, [3], True)]
        for (inner,) in tile_ops(b, [op], cuts):
            tile_ops(b, [inner], [Cut({inner: k}, [4, 2]), Cut({inner: m}, [1], drop=True)])

    text = tiled(program(text, shapes, "tensor", False), schedule)
    a, b, c = integers(*shapes)
    np.testing.assert_array_equal(run(text, a, b, c), c + oracle(a, b))


LAYER = """
func.func @main(%a: tensor<?x17xf32>, %b: tensor<17x11xf32>, %c: tensor<?x11xf32>)
    -> tensor<?x11xf32> {
  %two = arith.constant 2.0 : f32
  %twos = linalg.fill ins(%two : f32) outs(%c : tensor<?x11xf32>) -> tensor<?x11xf32>
  %x = linalg.abs ins(%a : tensor<?x17xf32>) outs(%a : tensor<?x17xf32>) -> tensor<?x17xf32>
  %p = linalg.matmul ins(%x, %b : tensor<?x17xf32>, tensor<17x11xf32>)
      outs(%twos : tensor<?x11xf32>) -> tensor<?x11xf32>
  return %p : tensor<?x11xf32>
}"""


@pytest.mark.parametrize("axis", ["rows", "depth"])
def test_a_producer_is_fused_and_a_fill_runs_once(axis):
    def schedule(fill, x, p):
        cut = Cut({x: 0, p: 0}, [4], parallel=True) if axis == "rows" else Cut({x: 1, p: 2}, [4])
        tile_ops(Builder.before(p), [x, p], [cut])

    kernel = compiled(tiled(LAYER, schedule))
    for rows in (0, 3, 8, 13):
        a, b, c = integers((rows, 17), (17, 11), (rows, 11))
        np.testing.assert_array_equal(kernel(a, b, c)[0], 2 + abs(a) @ b)


@pytest.mark.parametrize(
    "kind, dynamic, element",
    [("tensor", False, "f32"), ("tensor", True, "bf16"), ("memref", True, "f32")],
)
def test_a_tiled_sum_stays_accurate(kind, dynamic, element):
    shapes, dtype = [(4, 200_003), (200_003, 8), (4, 8)], {"f32": np.float32, "bf16": bfloat16}
    text = program("linalg.matmul OPERANDS", shapes, kind, dynamic, element)
    text = tiled(text, lambda op: tile_reduction(op, 2, 48))
    a, b, c = (np.full(shape, 0.7, dtype[element]) for shape in shapes)
    exact = c.astype(float) + a.astype(float) @ b.astype(float)
    tolerance = {"f32": 2e-5, "bf16": 2**-8}[element]
    np.testing.assert_allclose(run(text, a, b, c).astype(float), exact, rtol=tolerance)


@pytest.mark.parametrize("pack", [(), ("--pack",), ("--pack=block=8,16,24",)])
@pytest.mark.parametrize("name, tile", [("matmul", "32,16,20"), ("window", "64,64,5")])
def test_the_third_size_of_a_tile(name, tile, pack):
    text, _, oracle, _ = OPS[name]
    shapes = {
        "matmul": [(67, 131), (131, 83), (67, 83)],
        "window": [(1, 127, 3), (31, 3, 16), (1, 19, 16)],
    }[name]
    text = program(text, shapes, "tensor", False)
    text = hloopt.optimize(text, *pack, f"--tile-and-fuse=tile={tile}")
    assert "iter_args" in text
    a, b, c = integers(*shapes)
    np.testing.assert_array_equal(run(text, a, b, c), c + oracle(a, b))


def test_a_large_copy_of_prime_sizes():
    kind = "memref<1009x67xf32>"
    text = f"""func.func @main(%a: {kind}, %b: {kind}) {{
      linalg.copy ins(%a : {kind}) outs(%b : {kind})
      return }}"""
    assert "scf.forall" in hloopt.optimize(text, "--tile-copies")
    a, b = integers((1009, 67), (1009, 67))
    np.testing.assert_array_equal(run(text, a, b), a)
