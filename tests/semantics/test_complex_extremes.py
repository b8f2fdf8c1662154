"""Complex functions neither overflow nor underflow on the way to a result that fits."""

import numpy as np
import pytest

import hloopt
from semantics.programs import Program

pytestmark = pytest.mark.skipif(
    np.finfo(np.longdouble).maxexp <= 1024, reason="the expected values need a wider type than f64"
)

UNARY = {
    **{"abs": np.abs, "sign": np.sign, "sqrt": np.sqrt, "rsqrt": lambda z: 1 / np.sqrt(z)},
    **{"exponential": np.exp, "exponential_minus_one": np.expm1, "log": np.log, "log2": np.log2},
    **{"sine": np.sin, "cosine": np.cos, "tan": np.tan, "tanh": np.tanh},
    **{"chlo.sinh": np.sinh, "chlo.cosh": np.cosh, "cbrt": lambda z: np.exp(np.log(z) / 3)},
    **{"chlo.asin": np.arcsin, "chlo.acos": np.arccos, "chlo.atan": np.arctan},
    **{"chlo.asinh": np.arcsinh, "chlo.acosh": np.arccosh, "chlo.atanh": np.arctanh},
    "log_plus_one": lambda z: np.where(abs(z) < 1e-6, z - z * z / 2 + z**3 / 3, np.log1p(z)),
}


def extremes(dtype):
    limits = np.finfo(dtype)
    largest, tiny = float(limits.max), float(limits.tiny)
    sizes = [0, 3 * float(limits.smallest_subnormal), tiny, tiny**0.5 / 9, 0.3, 1, 2, 40, 1e10]
    sizes += [np.log(largest) + 0.3, np.log(largest) + 0.9, 3 * largest**0.5, largest / 3, largest]
    parts = [*sizes, *[-size for size in sizes]]
    return np.array([complex(x, y) for x in parts for y in parts], dtype)


@pytest.mark.parametrize("native", [False, True], ids=["interpreter", "native"])
@pytest.mark.parametrize("element", ["c64", "c128"])
@np.errstate(all="ignore")
def test_results_are_accurate_wherever_they_are_finite(element, native):
    p = Program()
    z = extremes(p.array(element, 0).dtype)
    cases = [(name, function, z) for name, function in UNARY.items()]
    cases.append(("divide", np.divide, *p.rng.choice(z, (2, 20_000))))
    cases.append(("atan2", lambda y, _: np.where(y.real > 0, np.pi / 4, np.nan) + 0 * y, z, z))
    inside = z[(abs(z) < 1e300) & (abs(z) > 1e-300)]
    cases.append(("power", np.power, inside, np.full_like(inside, 0.75)))
    for name, _, *operands in cases:
        p.add(name, *operands)
    run = hloopt.compile(p.text) if native else lambda *arrays: hloopt.interpret(p.text, *arrays)
    limits, faults = np.finfo(z.dtype), []
    for (name, function, *operands), found in zip(cases, run(*p.arguments), strict=True):
        exact = function(*[x.astype(np.clongdouble) for x in operands])
        close = abs(found - exact) <= 8 * limits.eps * np.maximum(abs(exact), limits.tiny)
        for at in np.flatnonzero(np.isfinite(exact.astype(z.dtype)) & ~close)[:1]:
            faults.append(f"{name} of {[x[at] for x in operands]} is {found[at]}, not {exact[at]}")
    assert not faults, "\n".join(faults)
