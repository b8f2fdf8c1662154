"""Fits the coefficients in hloopt/library/math/, and prints them.

Each fit minimises the largest relative error of the whole function, by Lawson's reweighted
least squares on Chebyshev points.
"""

import math

import numpy as np

ROUNDS = 400
erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)


def points(low, high, count=2000):
    return low + (high - low) * (1 - np.cos(np.pi * (np.arange(count) + 0.5) / count)) / 2


def fit(x, wanted, scale, above, below=0):
    """P(x) / (1 + x Q(x)), with this many coefficients in each, close to `wanted / scale`."""
    powers = np.vander(x, max(above, below + 1), increasing=True)
    columns = np.hstack([powers[:, :above], -wanted[:, None] * powers[:, 1 : below + 1]])
    weights, denominator = np.ones_like(x), np.ones_like(x)
    for _ in range(ROUNDS):
        rows = np.sqrt(weights) / (scale * denominator)
        system = columns * rows[:, None]
        norms = np.linalg.norm(system, axis=0)
        found = np.linalg.lstsq(system / norms, wanted * rows, rcond=None)[0] / norms
        denominator = 1 + powers[:, 1 : below + 1] @ found[above:]
        error = np.abs((powers[:, :above] @ found[:above] / denominator - wanted) / scale)
        weights *= error / error.max() + 1e-3
        weights /= weights.max()
    return found[:above], found[above:], error.max()


def show(name, result):
    above, below, error = result
    lists = [tuple(float(str(np.float32(c))) for c in side) for side in (above, below) if len(side)]
    print(f"{name} = {', '.join(map(str, lists))}  # error {error:.1e}")


def main():
    r = points(-0.35, 0.35)
    show("EXP", fit(r, (np.expm1(r) - r) / r**2, np.abs(np.expm1(r)) / r**2, 5))
    f = points(0.5**0.5 - 1, 2**0.5 - 1)
    show("LOG", fit(f, (np.log1p(f) - f) / f**2, np.abs(np.log1p(f)) / f**2, 8))
    x = points(0, 0.786)
    show("SIN", fit(x**2, (np.sin(x) - x) / x**3, np.sin(x) / x**3, 3))
    show("COS", fit(x**2, -2 * (np.sin(x / 2) / x) ** 2, np.cos(x) / x**2, 4))
    x = points(0, 9)
    show("TANH", fit(x**2, np.tanh(x) / x, np.tanh(x) / x, 5, 4))
    x = points(0, 3.9)
    show("ERF", fit(x**2, erf(x) / x, erf(x) / x, 6, 5))
    t = points(2 / 12.1, 1)
    x = 2 / t - 2
    scaled = erfc(x) * np.exp(x**2) / t
    show("ERFC", fit(t - 0.5, scaled, scaled, 10))


if __name__ == "__main__":
    main()
