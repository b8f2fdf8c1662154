"""Inputs at and past the limits of docs/inputs.md."""

import gc
import tracemalloc

import numpy as np
import pytest

from hloopt import Error
from hloopt.analysis.verify import verify
from hloopt.core.parser import parse_attribute
from hloopt.core.scanner import MAX_DEPTH
from hloopt.formats.text import pieces, read, write

MILLION = 1_000_000


def nested(depth):
    return '"my.op"() ({\n' * depth + "}) : () -> ()\n" * depth


def with_attribute(text):
    return f'"my.op"() {{value = {text}}} : () -> ()'


def test_regions_nest_to_the_limit():
    verify(module := read(nested(MAX_DEPTH - 1)))
    assert len(read(write(module)).descendants()) == MAX_DEPTH - 1


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(lambda: '"my.op"() ({' * MILLION, id="regions"),
        pytest.param(lambda: "module {" * MILLION, id="modules"),
        pytest.param(lambda: '"my.op"() : ' + "(" * MILLION, id="types"),
        pytest.param(lambda: '"my.op"() : () -> () loc(' + '"a"(' * MILLION, id="locations"),
        *(
            pytest.param(lambda head=head, tail=tail: with_attribute(head + tail * MILLION), id=id_)
            for id_, head, tail in [
                ("arrays", "", "["),
                ("dictionaries", "", "{a="),
                ("tuples", "", "tuple<"),
                ("elements", "dense<", "["),
                ("dialect", "#my.thing", "<"),
                ("affine", "affine_map<(d) -> ", "("),
                ("divisions", "affine_map<(d) -> (d", " mod 3"),
            ]
        ),
    ],
)
def test_a_million_brackets_are_refused(text):
    with pytest.raises(Error, match=r"<input>:1:\d+: error: \w+ nest more than \d+ deep") as caught:
        read(text())
    assert len(str(caught.value)) < 400


def test_aliases_cannot_double_for_ever():
    lines = [f"#a{i + 1} = [#a{i}, #a{i}]" for i in range(60)]
    with pytest.raises(Error, match="stand for too much"):
        read("\n".join([f'#a0 = "{"x" * 1000}"', *lines]))


def test_a_splat_of_any_shape_is_one_element():
    constant = f"dense<1.500000e+00> : tensor<{MILLION}x{MILLION}x{MILLION}xf32>"
    verify(module := read(f"%0 = stablehlo.constant {constant}"))
    assert constant in write(module)
    assert len(module.block.first.value.raw) == 4


@pytest.mark.parametrize(
    "form",
    [
        '%0 = stablehlo.constant dense<"0xDIGITS"> : TYPE',
        with_attribute('[{inner = dense<"0xDIGITS"> : TYPE}]'),
        '#a = dense<"0xDIGITS"> : TYPE\n' + with_attribute("#a"),
        "%0 = stablehlo.constant dense_resource<a> : TYPE\n"
        '{-# dialect_resources: {builtin: {a: "0x04000000DIGITS"}} #-}',
    ],
    ids=["constant", "nested", "alias", "resource"],
)
def test_a_large_constant_needs_little_memory_beside_its_text(form):
    digits = np.random.default_rng(0).bytes(4 * MILLION).hex().upper()
    text = form.replace("TYPE", f"tensor<{MILLION}xf32>").replace("DIGITS", digits)
    tracemalloc.start()
    length = sum(map(len, pieces(module := read(text))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * len(digits) < 1.5 * length
    assert f'{digits}"' in write(module, generic=True)
    assert write(read(write(module))) == write(module)
    assert len(write(module, elide_larger_than=10)) < 200


def test_a_large_constant_inside_a_foreign_attribute_keeps_its_digits():
    digits = "0102" * MILLION
    text = f'#a = dense<"0x{digits}"> : tensor<{2 * MILLION}xi8>\n' + with_attribute("#my.x<#a>")
    module = read(text)
    gc.collect()
    assert digits in write(module)


@pytest.mark.parametrize("element", ["f32", "f16", "i32", "i1", "complex<f64>"])
def test_a_long_list_is_read_like_a_short_one(element):
    spell = {
        "f32": lambda n: "0xFF800000" if n == 77 else f"{n / 7:.7e}",
        "f16": lambda n: f"-{n}.25",
        "i32": lambda n: str(n * 2654435761 % 2**32 - 2**31 * (n < 9000)),
        "i1": lambda n: ("true", "false")[n % 3 == 0],
        "complex<f64>": lambda n: f"({n}.0,-0.5)",
    }[element]
    rows = [f"[{', '.join(map(spell, range(at, at + 100)))}]" for at in range(0, 12000, 100)]
    whole = parse_attribute(f"dense<[{', '.join(rows)}]> : tensor<120x100x{element}>")
    for at in (0, 119):
        row = parse_attribute(f"dense<{rows[at]}> : tensor<100x{element}>")
        np.testing.assert_array_equal(whole.array[at], row.array)


@pytest.mark.parametrize("fault", ["1", "1.0.0", "[1.0]", "", "1_0.0", "nan"])
def test_a_fault_in_a_long_list_is_located(fault):
    text = "dense<[" + "1.0, " * 9000 + f"\n{fault}]> : tensor<9001xf32>"
    with pytest.raises(Error, match=r":2:\d: error|rows of this constant differ"):
        parse_attribute(text)
