"""Each way of planning a Fourier transform, against NumPy in 64 bits."""

import numpy as np
import pytest

import hloopt

KINDS = ("FFT", "IFFT", "RFFT", "IRFFT")


def spelt(x):
    part = f"f{8 * x.real.itemsize}"
    element = f"complex<{part}>" if x.dtype.kind == "c" else part
    return f"tensor<{'x'.join(map(str, x.shape))}x{element}>"


def transforms(shape, axes, dtype, *, negated=False):
    """A program with each kind, its operands, and its results. `negated` puts an op on each side,
    so that the parts of complex numbers lie apart."""
    rng, lengths = np.random.default_rng(shape), shape[-axes:]
    operands, results, lines = [], [], []
    for i, kind in enumerate(KINDS):
        own = (*shape[:-1], shape[-1] // 2 + 1) if kind == "IRFFT" else shape
        real, imaginary = rng.standard_normal((2, *own)).astype(dtype)
        x = real if kind == "RFFT" else real + 1j * imaginary
        function = getattr(np.fft, f"{kind.lower()}n")
        y = function(x.astype(np.result_type(x, np.float64)), lengths, range(-axes, 0))
        given, made = spelt(x), spelt(y.astype(dtype if kind == "IRFFT" else (1j * x).dtype))
        around = "negate" if negated else "convert"
        lines += [
            f"%x{i} = stablehlo.{around} %a{i} : {given}",
            f"%y{i} = stablehlo.fft %x{i}, type = {kind}, length = {[*lengths]}",
            f"  : ({given}) -> {made}",
            f"%r{i} = stablehlo.{around} %y{i} : {made}",
        ]
        operands.append(x)
        results.append((y, made))
    inputs = ", ".join(f"%a{i}: {spelt(x)}" for i, x in enumerate(operands))
    outputs, body = ", ".join(made for _, made in results), "\n".join(lines)
    text = f"func.func @main({inputs}) -> ({outputs}) {{\n{body}\n"
    text += f"return %r0, %r1, %r2, %r3 : {outputs}}}"
    return text, operands, [y for y, _ in results]


def assert_accurate(found, wanted):
    for x, y in zip(found, wanted, strict=True):
        assert np.linalg.norm(x - y) <= 3 * np.finfo(x.dtype).eps * np.linalg.norm(y)


@pytest.mark.parametrize(
    ("shape", "axes", "dtype", "negated"),
    [
        pytest.param((3, 1), 1, "f4", False, id="one element"),
        pytest.param((19, 15, 22), 2, "f4", True, id="overlapping strips, looped radix"),
        pytest.param((3, 2, 7), 3, "f8", False, id="narrow strips"),
        pytest.param((21, 134), 1, "f8", False, id="Bluestein in a strip"),
        pytest.param((2, 1155), 1, "f4", True, id="four steps, odd"),
        pytest.param((100_000,), 1, "f4", False, id="four steps, on all threads"),
        pytest.param((1009,), 1, "f4", False, id="Bluestein"),
    ],
)
def test_transforms(shape, axes, dtype, negated):
    text, operands, wanted = transforms(shape, axes, dtype, negated=negated)
    assert_accurate(hloopt.compile(text)(*operands), wanted)


@pytest.mark.parametrize("negated", [False, True])
def test_the_interpreter_knows_the_declarations(negated):
    text, operands, wanted = transforms((2, 4, 5), 2, "f4", negated=negated)
    declared = hloopt.optimize(text, "--canonicalize", "--expand=cpu-kernels")
    assert "hloopt.cpu_kernel" in declared
    assert_accurate(hloopt.interpret(declared, *operands), wanted)


def test_a_row_does_not_spoil_its_neighbours():
    text, operands, wanted = transforms((9, 16), 1, "f4")
    for x in operands:
        x[0, 1] = np.nan
    found = hloopt.compile(text)(*operands)
    assert_accurate([x[1:] for x in found], [y[1:] for y in wanted])


def test_a_declaration_that_its_code_would_overrun_is_refused():
    text = hloopt.optimize(transforms((16,), 1, "f4")[0], "--preprocess")
    with pytest.raises(hloopt.Error, match="has types that do not fit"):
        hloopt.compile(text.replace("<9x", "<8x"))
