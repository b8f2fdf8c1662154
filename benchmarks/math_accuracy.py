"""The largest error of each inline function, in units in the last place, and its speed.

python benchmarks/math_accuracy.py [--every N] [--target NAME] [--type f64]
"""

import argparse
import math
import time

import numpy as np

import hloopt

LANES, LENGTH = 32, 1 << 16
REFERENCES = {
    **{"exp": np.exp, "expm1": np.expm1, "log": np.log, "log1p": np.log1p, "tanh": np.tanh},
    **{"exp2": np.exp2, "log2": np.log2, "tan": np.tan, "atan2": np.arctan2, "cbrt": np.cbrt},
    **{"erf": np.vectorize(math.erf), "erfc": np.vectorize(math.erfc)},
    **{"sin": np.sin, "cos": np.cos, "rsqrt": lambda x: 1 / np.sqrt(x), "powf": np.power},
}
BINARY = ("powf", "atan2")

DTYPES = {"f32": np.float32, "f64": np.float64}
NAMES = {
    "f32": list(REFERENCES),
    "f64": [n for n in REFERENCES if n not in ("erf", "erfc", "powf", "tan", "atan2")],
}


def compile_function(name, target, type_="f32"):
    """`math.<name>` over two arrays. A function of one argument ignores the second."""
    buffer, vector = f"memref<{LENGTH}x{type_}>", f"vector<{LANES}x{type_}>"
    text = f"""
    func.func @main(%xs: {buffer}, %ys: {buffer}, %out: {buffer} {{bufferize.result}}) {{
      %start = arith.constant 0 : index
      %step = arith.constant {LANES} : index
      %end = arith.constant {LENGTH} : index
      scf.for %i = %start to %end step %step {{
        %x = vector.load %xs[%i] : {buffer}, {vector}
        %y = vector.load %ys[%i] : {buffer}, {vector}
        %z = math.{name} %x{", %y" * (name in BINARY)} : {vector}
        vector.store %z, %out[%i] : {buffer}, {vector}
      }}
      return
    }}"""
    return hloopt.compile(text, f"--target={target}", "--lowering")


def errors(name, kernel, xs, ys):
    """In ULPs of the true result. A wrong NaN, infinity or sign of zero is infinitely wrong."""
    wider = np.float64 if xs.dtype == np.float32 else np.longdouble
    with np.errstate(all="ignore"):
        true = REFERENCES[name](*[side.astype(wider) for side in (xs, ys)[: 1 + (name in BINARY)]])
        found, nearest = kernel(xs, ys)[0], true.astype(xs.dtype)
        unit = np.spacing(np.minimum(np.abs(nearest), np.finfo(xs.dtype).max * 0.75))
        error = np.where(np.isfinite(nearest), np.abs(found - true) / unit, np.inf)
    error[(found == nearest) & np.isinf(nearest) | np.isnan(found) & np.isnan(true)] = 0
    error[np.isnan(error) | (true == 0) & (np.signbit(found) != np.signbit(true))] = np.inf
    return error


def sweep(every, type_="f32"):
    """Every so many f32, each with an exponent that keeps a power in range. For f64, those with
    random further bits, and as many random bit patterns."""
    generator = np.random.default_rng(0)
    for start in range(0, 1 << 32, LENGTH * every):
        xs = (start + every * np.arange(LENGTH)).astype(np.uint32).view(np.float32)
        with np.errstate(all="ignore"):
            ys = generator.uniform(-110, 95, LENGTH) / np.log(np.abs(xs))
            ys = np.where(xs < 0, np.round(ys), ys).astype(DTYPES[type_])
            wide = xs * generator.uniform(1, 1 + 2.0**-23, LENGTH)
        yield (xs if type_ == "f32" else wide), ys
        if type_ == "f64":
            yield np.frombuffer(generator.bytes(8 * LENGTH)), ys


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=101, help="1 tries every f32")
    parser.add_argument("--target", default="host")
    parser.add_argument("--type", default="f32", choices=DTYPES)
    options = parser.parse_args()
    ordinary = np.linspace(0.1, 3, LENGTH, dtype=DTYPES[options.type])
    for name in NAMES[options.type]:
        kernel = compile_function(name, options.target, options.type)
        worst = (0.0, 0.0)
        for xs, ys in sweep(options.every, options.type):
            error = errors(name, kernel, xs, ys)
            worst = max(worst, (error.max(), xs[error.argmax()]))
        best = math.inf
        for _ in range(200):
            start = time.perf_counter()
            kernel(ordinary, ordinary)
            best = min(best, time.perf_counter() - start)
        print(
            f"{name:6} {worst[0]:5.2f} ULP at {worst[1]:<14.8g} {best / LENGTH * 1e9:5.2f} ns each"
        )


if __name__ == "__main__":
    main()
