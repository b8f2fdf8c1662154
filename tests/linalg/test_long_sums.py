"""Sums in linalg are taken in blocks and in at least f32, on every route."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

import hloopt
from hloopt.runtime import libxsmm
from hloopt.runtime.gpu.session import open_device

DTYPES = {"bf16": bfloat16, "f16": np.float16, "f32": np.float32}
ROUTES = {
    "default": ("tensor", False, ()),
    "unpacked": ("tensor", False, ("--tensor-passes=pack=0",)),
    "blocked": ("tensor", False, ("--pack=block=8,16,24",)),
    "loops": ("tensor", False, ("--tensor-passes=pack=0 tile=0", "--linalg-to-loops")),
    "memref": ("memref", False, ()),
    "dynamic": ("tensor", True, ()),
    "dynamic loops": ("memref", True, ("--linalg-to-loops",)),
    "peeled": ("tensor", False, ("--rewrite-conv-to-matmul-or-brgemm",)),
    "libxsmm": ("memref", False, ("--lowering=libxsmm=1",)),
    "vulkan": ("tensor", False, ("--gpu-pipeline=vulkan",)),
}
NEEDS = {"vulkan": lambda: open_device("vulkan"), "libxsmm": libxsmm.load}


def reverse_correlation(x, w):
    return np.convolve(x, w, "valid")


GENERIC = """linalg.generic {indexing_maps = [affine_map<(i, k) -> (i + DEPTH - 1 - k)>,
  affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]}
  OPERANDS { ^bb0(%x: ELEMENT, %y: ELEMENT, %t: ELEMENT):
    %p = arith.mulf %x, %y : ELEMENT
    %s = arith.addf %p, %t : ELEMENT
    linalg.yield %s : ELEMENT } RESULT"""
REDUCE = """linalg.reduce OPERANDS dimensions = [0, 2] (%x: ELEMENT, %t: ELEMENT) {
  %s = arith.addf %t, %x : ELEMENT
  linalg.yield %s : ELEMENT }"""


def windows(x, k):
    return np.lib.stride_tricks.sliding_window_view(x, k, axis=1)


OPS = {
    "matmul": lambda k: ("linalg.matmul", [(5, k), (k, 9), (5, 9)], np.matmul),
    "dot": lambda k: ("linalg.dot", [(k,), (k,), ()], np.matmul),
    "matvec": lambda k: ("linalg.matvec", [(3, k), (k,), (3,)], np.matmul),
    "batch_reduce": lambda k: (
        "linalg.batch_reduce_matmul",
        [(k // 7, 4, 7), (k // 7, 7, 8), (4, 8)],
        lambda x, y: (x @ y).sum(0),
    ),
    "conv": lambda k: (
        "linalg.conv_1d_nwc_wcf",
        [(1, k + 4, 2), (k, 2, 8), (1, 5, 8)],
        lambda x, w: np.einsum("nwck,kcf->nwf", windows(x, k), w),
    ),
    "pooling": lambda k: (
        "linalg.pooling_nwc_sum",
        [(1, k + 2, 4), (k,), (1, 3, 4)],
        lambda x, _: windows(x, k).sum(-1),
    ),
    "generic": lambda k: (GENERIC, [(k + 5,), (k,), (6,)], reverse_correlation),
    "reduce": lambda k: (REDUCE, [(3, 4, k), (4,)], lambda x: x.sum((0, 2))),
}


def program(op, shapes, element, container, dynamic, depth):
    types = [
        f"{container}<{''.join('?x' if dynamic else f'{n}x' for n in shape)}{element}>"
        for shape in shapes
    ]
    *names, out = [f"%a{at}" for at in range(len(shapes))]
    operands = f"ins({', '.join(names)} : {', '.join(types[:-1])}) outs({out} : {types[-1]})"
    result = f"-> {types[-1]}" * (container == "tensor")
    op = op if "OPERANDS" in op else f"{op} OPERANDS RESULT"
    words = {"OPERANDS": operands, "RESULT": result, "ELEMENT": element, "DEPTH": str(depth)}
    for word, text in words.items():
        op = op.replace(word, text)
    arguments = ", ".join(map(": ".join, zip([*names, out], types)))
    body = f"%r = {op}\n return %r : {types[-1]}" if result else f"{op}\n return"
    return f"func.func @main({arguments}) {result} {{\n{body}\n}}"


def check(name, route, element, depth, error):
    (op, shapes, oracle), (container, dynamic, steps) = OPS[name](depth), ROUTES[route]
    try:
        NEEDS.get(route, tuple)()
    except hloopt.Error as missing:
        pytest.skip(missing.message)
    rng = np.random.default_rng(0)
    # Equal terms round the same way each time. The ends differ, so that a wrong slice shows.
    arrays = [np.full(shape, 0.3, DTYPES[element]) for shape in shapes]
    for array in arrays:
        flat = array.reshape(-1)
        flat[:40], flat[-40:] = rng.integers(1, 5, (2, min(40, flat.size)))
    *inputs, start = [array.astype(float) for array in arrays]
    results = hloopt.compile(program(op, shapes, element, container, dynamic, depth), *steps)(
        *arrays
    )
    found = results[0] if container == "tensor" else arrays[-1]
    np.testing.assert_allclose(found.astype(float), start + oracle(*inputs), rtol=error)


CASES = [
    *(("matmul", route) for route in ROUTES),
    *((name, route) for name in [*OPS][1:] for route in ("default", "dynamic")),
    *((name, "memref") for name in ("batch_reduce", "conv")),
    *((name, route) for name in ("pooling", "reduce") for route in ("loops", "vulkan")),
]


@pytest.mark.parametrize(("name", "route"), [*CASES, ("conv", "peeled")])
def test_bf16_is_rounded_once(name, route):
    check(name, route, "bf16", 5003, 2**-8 * 1.01)


def test_f16_is_rounded_once():
    check("matmul", "default", "f16", 20_011, 2**-11 * 1.05)


@pytest.mark.parametrize(("name", "route"), CASES)
def test_a_long_sum_of_prime_length(name, route):
    check(name, route, "f32", 200_003, 3e-5)
