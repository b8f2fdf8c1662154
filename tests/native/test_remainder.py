"""The remainder of floats is exact, on vectors and where it falls back to libm."""

import numpy as np
import pytest
from random_programs import same_bits

import hloopt


@pytest.mark.parametrize(("dtype", "element"), [(np.float32, "f32"), (np.float64, "f64")])
def test_it_has_the_bits_of_fmod(dtype, element):
    random, limits, count = np.random.default_rng(0), np.finfo(dtype), 20_011
    tensor = f"tensor<{count}x{element}>"
    remainder = hloopt.compile(f"""func.func @main(%x: {tensor}, %y: {tensor}) -> {tensor} {{
      %0 = stablehlo.remainder %x, %y : {tensor}
      return %0 : {tensor}
    }}""")
    x, y = random.standard_normal((2, count)).astype(dtype)
    wholes = np.rint(x * 2.0 ** np.linspace(0, limits.nmant + 3, count)).astype(dtype)
    ends = [0, 1, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal]
    specials = np.repeat(random.choice(ends, (2, count)), 64, 1)[:, :count].astype(dtype)
    with np.errstate(all="ignore"):
        pairs = [(x, y), (wholes * y, y), (np.nextafter(wholes * y, dtype(0)), y)]
        pairs += [(x * limits.tiny, y * limits.tiny / 64), specials * np.sign([x, y])]
        for pair in pairs:
            assert same_bits(remainder(*pair)[0], np.fmod(*pair))
