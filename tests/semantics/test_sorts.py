"""Sorts and selections, by each of their algorithms, against NumPy's stable sort."""

import ml_dtypes
import numpy as np
import pytest

import hloopt

TYPES = {
    "f32": np.float32,
    "f64": np.float64,
    "bf16": ml_dtypes.bfloat16,
    "i32": np.int32,
    "ui64": np.uint64,
    "i8": np.int8,
}


def argsort_text(element, shape, direction, start, stop):
    rows, length = shape
    x, i = (f"tensor<{rows}x{length}x{name}>" for name in (element, "i32"))
    xs, is_ = (f"tensor<{rows}x{stop - start}x{name}>" for name in (element, "i32"))
    order = ", TOTALORDER" if "f" in element else ""
    one = f"tensor<{element}>"
    return f"""func.func @main(%x: {x}) -> ({xs}, {is_}) {{
      %i = stablehlo.iota dim = 1 : {i}
      %s:2 = "stablehlo.sort"(%x, %i) <{{dimension = 1 : i64, is_stable = true}}> ({{
      ^bb0(%a: {one}, %b: {one}, %c: tensor<i32>, %d: tensor<i32>):
        %p = stablehlo.compare {direction}, %a, %b{order} : ({one}, {one}) -> tensor<i1>
        stablehlo.return %p : tensor<i1>
      }}) : ({x}, {i}) -> ({x}, {i})
      %0 = stablehlo.slice %s#0 [0:{rows}, {start}:{stop}] : ({x}) -> {xs}
      %1 = stablehlo.slice %s#1 [0:{rows}, {start}:{stop}] : ({i}) -> {is_}
      return %0, %1 : {xs}, {is_}
    }}"""


def ordered(x):
    """Integers in the total order of x."""
    if x.dtype.kind in "iu":
        return x
    bits = x.view(f"i{x.itemsize}")
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


def hard_inputs(dtype, shape):
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 256, (*shape, np.dtype(dtype).itemsize), np.uint8).view(dtype)[..., 0]
    rising = np.take_along_axis(bits, np.argsort(ordered(bits)), 1)
    limits = np.iinfo(f"i{bits.itemsize}")
    extremes = np.array([limits.min, -1, 0, limits.max], limits.dtype).view(dtype)
    yield from (bits, rising, rising[:, ::-1], rng.choice(extremes, shape))
    yield from (np.full(shape, one) for one in extremes)
    yield rng.integers(0, 100, shape).astype(dtype)
    yield rng.choice(rising[0], shape)[:, np.arange(shape[1]) % 64 % shape[1]]
    yield np.sort(rng.integers(0, 100, shape))[:, ::-1].astype(dtype)


@pytest.mark.parametrize(
    ("element", "shape", "direction", "start", "stop"),
    [
        ("f32", (1009, 3), "LT", 0, 3),
        ("ui64", (37, 101), "GT", 0, 101),
        ("bf16", (11, 1031), "GT", 0, 1031),
        ("i32", (1, 40009), "LT", 0, 40009),
        ("f64", (2, 33013), "LT", 0, 33013),
        ("f32", (5, 4099), "GT", 0, 1),
        ("i32", (5, 4099), "LT", 2, 16),
        ("f64", (3, 131), "GT", 0, 5),
        ("i8", (3, 1013), "LT", 1006, 1013),
        ("f32", (2, 20011), "GT", 0, 500),
        ("i32", (1, 70001), "GT", 0, 9001),
    ],
)
def test_a_slice_of_a_stable_sort(element, shape, direction, start, stop):
    text = argsort_text(element, shape, direction, start, stop)
    kernel = hloopt.compile(text, "--target=cores=3")
    for x in hard_inputs(TYPES[element], shape):
        keys = ordered(x) if direction == "LT" else ~ordered(x)
        expected = np.argsort(keys, stable=True)[:, start:stop]
        values, positions = kernel(x)
        np.testing.assert_array_equal(positions, expected)
        assert values.tobytes() == np.take_along_axis(x, expected, 1).tobytes()


@pytest.mark.parametrize("nans", [0, 50])
def test_floats_compared_as_numbers_sort_as_in_a_merge_sort(nans):
    text = argsort_text("f32", (211, 37), "GT", 0, 37).replace(", TOTALORDER", "")
    rng = np.random.default_rng(0)
    x = rng.choice(np.float32([-1, -0.0, 0.0, 2, np.inf]), (211, 37))
    x[:nans, 5] = np.nan
    values, positions = hloopt.compile(text)(x)
    np.testing.assert_array_equal(positions[nans:], np.argsort(-x[nans:], stable=True))
    np.testing.assert_array_equal(np.sort(positions), np.indices(x.shape)[1])
    assert values.tobytes() == np.take_along_axis(x, positions, 1).tobytes()
    assert "scf.forall" in hloopt.optimize(text, "--preprocess", "--parallelize-loops")
