"""Programs of many independent ops on seeded arguments, and comparing their results."""

from itertools import product

import numpy as np
import pytest

from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.numbers import dtype_of
from hloopt.formats.text import read

ELEMENTS = {
    **types.FLOATS,
    **{f"{sign}{n}": types.integer(n, sign) for sign in ("i", "ui") for n in (2, 4, 8, 16, 32, 64)},
    "i1": types.i1,
    "c64": types.complex_of(types.f32),
    "c128": types.complex_of(types.f64),
}
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 2.0, -3.0, np.inf, -np.inf, np.nan]
TOLERANCES = {"bfloat16": 2e-2, "float16": 2e-3, "float64": 2e-13, "complex128": 2e-13}


def tensor(element, *shape):
    return spell(types.tensor(shape, ELEMENTS[element]))


def ints(*values):
    return f"array<i64{': ' * bool(values)}{', '.join(map(str, values))}>"


def region(elements, *lines):
    """A region of scalars `%s0`, `%s1`...; `T` in a line stands for the type of the first."""
    parameters = ", ".join(f"%s{at}: {tensor(element)}" for at, element in enumerate(elements))
    body = "\n".join(lines).replace(": T", f": {tensor(elements[0])}")
    return f"{{ ^bb0({parameters}):\n{body} }}"


def combiner(name, element):
    return region([element] * 2, f"%t = stablehlo.{name} %s0, %s1 : T", "stablehlo.return %t : T")


def comparator(direction, element, *others, order=""):
    scalar = tensor(element)
    return region(
        [each for each in (element, *others) for _ in "ab"],
        f"%t = stablehlo.compare {direction}, %s0, %s1{order} : ({scalar}, {scalar}) -> tensor<i1>",
        "stablehlo.return %t : tensor<i1>",
    )


class Program:
    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.arguments, self.parameters, self.lines, self.results = [], [], [], []

    def array(self, element, values):
        with np.errstate(all="ignore"):
            return np.asarray(values).astype(dtype_of(ELEMENTS[element]))

    def random(self, element, *shape, scale=3):
        real, imaginary = scale * self.rng.standard_normal((2, *shape))
        kind = types.kind_of(ELEMENTS[element])
        whole = real > 0 if kind == "b" else np.asarray(real * 4).astype(np.int64)
        return self.array(element, {"c": real + 1j * imaginary, "f": real}.get(kind, whole))

    def _type_of(self, array):
        name = next(
            n
            for n, t in ELEMENTS.items()
            if n not in ["tf32", "f80", "f128"] and dtype_of(t) == array.dtype
        )
        return tensor(name, *array.shape)

    def add(self, name, *arrays, attributes="", regions=(), gives=None, count=1, rtol=None, atol=0):
        """An op on new arguments; a `Constant` is written into the text instead. The result
        types are inferred unless it `gives` them. `atol` is in units of `rtol`."""
        names, operand_types = [], ", ".join(self._type_of(np.asarray(x)) for x in arrays)
        for x in arrays:
            if isinstance(x, Constant):
                names.append(f"%c{len(self.lines)}")
                value = f"dense<{x.tolist()}> : {self._type_of(x)}"
                self.lines.append(f"{names[-1]} = stablehlo.constant {value}")
            else:
                names.append(f"%a{len(self.arguments)}")
                self.arguments.append(np.asarray(x))
                self.parameters.append(f"{names[-1]}: {self._type_of(np.asarray(x))}")
        name = name if "." in name else f"stablehlo.{name}"
        bodies = f"({', '.join(regions)})" if regions else ""
        text = f'"{name}"({", ".join(names)}) {bodies} {{{attributes}}} : ({operand_types})'
        gives = (
            [gives]
            if isinstance(gives, str)
            else gives or _inferred(text, names, operand_types, count)
        )
        result = f"%r{len(self.lines)}"
        self.lines.append(f"{result}:{len(gives)} = {text} -> ({', '.join(gives)})")
        for at, type_ in enumerate(gives):
            self.results.append((f"{result}#{at}", type_, self.lines[-1], arrays, rtol, atol))

    @property
    def text(self):
        names, result_types = (", ".join(column) for column in list(zip(*self.results))[:2])
        header = f"func.func @main({', '.join(self.parameters)}) -> ({result_types}) {{"
        return "\n".join([header, *self.lines, f"return {names} : {result_types}", "}"])

    def assert_same(self, actual, expected):
        faults = []
        for (*_, line, arrays, rtol, atol), x, y in zip(
            self.results, actual, expected, strict=True
        ):
            x, y = np.asarray(x), np.asarray(y)
            assert (x.shape, x.dtype) == (y.shape, y.dtype), line
            if len(wrong := np.argwhere(~_close(x, y, rtol, atol))):
                at = tuple(wrong[0].tolist())
                given = [a[at] for a in arrays if a.shape == x.shape]
                faults.append(f"{line}\n  at {at} of {given}: {x[at]}, not {y[at]}")
        assert not faults, "\n".join(faults)


class Constant(np.ndarray):
    """An operand that is known before the program runs."""


def constant(*values):
    return np.array(values, np.int64).view(Constant)


def _inferred(text, names, operand_types, count):
    parameters = ", ".join(f"{n}: {t}" for n, t in zip(names, operand_types.split(", ")))
    unknown = ", ".join(["tensor<f32>"] * count)
    module = read(f"func.func @f({parameters}) {{ %r:{count} = {text} -> ({unknown}) }}")
    return list(map(spell, module.block.first.block.first.infer()))


def _close(x, y, rtol, atol):
    if "float" not in x.dtype.name and x.dtype.kind != "c":
        return np.asarray(x == y)
    rtol = TOLERANCES.get(x.dtype.name, 4e-6) if rtol is None else rtol
    x, y = x.astype(complex), y.astype(complex)
    with np.errstate(all="ignore"):
        close = np.isclose(x, y, rtol, atol * rtol, equal_nan=True)
    signs = np.signbit(x.real) == np.signbit(y.real)
    return np.asarray(close if rtol else close & (signs | np.isnan(x)))


def on_xla(text, arguments):
    jax = pytest.importorskip("jax")
    from jax.extend import backend
    from jaxlib import xla_client

    client = backend.get_backend("cpu")
    devices = xla_client.DeviceList(tuple(client.devices()[:1]))
    options = xla_client.CompileOptions()
    options.executable_build_options.debug_options.xla_backend_optimization_level = 0
    with jax.enable_x64():
        executable = client.compile_and_load(text, devices, options)
        return list(map(np.asarray, executable.execute(list(map(jax.device_put, arguments)))))


def pairs(p, element, values):
    return [p.array(element, column) for column in zip(*product(values, repeat=2))]


def direction(word, dialect="stablehlo"):
    return f"comparison_direction = #{dialect}<comparison_direction {word}>"
