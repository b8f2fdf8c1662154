"""Every op that MLIR also defines goes to and from mlir-opt unchanged, in both forms."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from hloopt.analysis.verify import verify
from hloopt.core.nodes import OP_CLASSES
from hloopt.dialects import dialect_names
from hloopt.formats.text import read, write

NOT_IN_MLIR = {"stablehlo", "chlo", "sdy", "interpreter", "tm_tensor", "check", "perf", "xsmm"}
DIALECTS = dialect_names() - NOT_IN_MLIR - {"transform"}  # Schedules are kept as text.
REMOVED_FROM_MLIR = re.compile(r"linalg\.(batch_)?matmul_transpose_[ab]")
VALUES = """%c: i1, %n: i32, %i: index, %x: f32, %z: complex<f32>, %p: !llvm.ptr, %m: memref<4xf32>,
    %t: tensor<4xf32>, %tt: tensor<4x4xf32>, %v: vector<4xf32>, %vv: vector<4x4xf32>,
    %on: vector<4xi1>, %at: vector<4xi32>"""
PRODUCT_RANKS = {"dot": "110", "matvec": "211", "vecmat": "121", "mmt4d": "444"}
PRODUCT_RANKS |= {"batch_matvec": "322", "batch_vecmat": "232", "batch_mmt4d": "555"}
PRODUCT_RANKS |= {"batch_matmul": "333", "batch_reduce_matmul": "332"}
PRODUCT_RANKS |= {"quantized_matmul": "222", "quantized_batch_matmul": "333"}
CHOICE = re.compile(r"\{((?:[^{}|]|\{[^{}|]*\})*(?:\|(?:[^{}|]|\{[^{}|]*\})*)+)\}")
SPLIT = "// -----\n"


def defined_ops():
    for dialect in DIALECTS:
        import_module(f"hloopt.dialects.{dialect}")
    ours = [name for name in OP_CLASSES if name.partition(".")[0] in DIALECTS]
    return {name for name in ours if not REMOVED_FROM_MLIR.fullmatch(name)}


def choices(case):
    if not (found := CHOICE.search(case)):
        return [case]
    before, after = case[: found.start()], case[found.end() :]
    return [one for choice in found[1].split("|") for one in choices(before + choice + after)]


def function(values, body):
    return f"func.func private @callee(f32) -> f32\nfunc.func @f({values}) {{\n{body}\nreturn\n}}\n"


def named_linalg_op(name):
    """A product, convolution or pooling. The name of the last two gives their operands' ranks."""
    window, layouts = "", re.findall(r"_([cdfghmnw]{2,})(?=_|$)", name)
    if name in PRODUCT_RANKS:
        ranks = [*map(int, PRODUCT_RANKS[name])]
    elif not layouts:
        ranks = [int(name[-2])] * 3
    else:
        count, image = len(set(layouts[0]) & set("dhw")), len(layouts[0])
        ranks = [image, len(layouts[1]) if layouts[1:] else count, image + ("m" in layouts[-1])]
        steps = f"dense<2> : tensor<{count}xi64>"
        window = f"{{strides = {steps}, dilations = {steps}}}"
    a, b, c = (f"memref<{'?x' * rank}i32>" for rank in ranks)
    zero_points = 2 * (name.endswith("_q") or "quantized" in name)
    inputs = f"%a, %b{', %n' * zero_points} : {a}, {b}{', i32' * zero_points}"
    op = f"linalg.{name} {window} ins({inputs}) outs(%c : {c})"
    return function(f"%a: {a}, %b: {b}, %c: {c}, %n: i32", op)


def all_cases():
    text = Path(__file__).with_name("upstream_ops.txt").read_text().replace("\n ", " ")
    bodies = [one for line in re.findall(r"(?m)^[^#\n].*", text) for one in choices(line)]
    cases = [
        f"{body}\n" if body.startswith("module") else function(VALUES, body) for body in bodies
    ]
    windowed = re.findall(r"linalg\.(\w*(?:conv|pooling)_\w+)", " ".join(sorted(defined_ops())))
    return cases + [named_linalg_op(name) for name in [*PRODUCT_RANKS, *windowed]]


def checked(text):
    verify(module := read(text))
    return module


def test_every_op_has_a_case(mlir_opt):
    flags = "--split-input-file", "--mlir-disable-threading", "--mlir-print-op-generic"
    seen = re.findall(r'"([\w.]+)"\(', mlir_opt(SPLIT.join(all_cases()), *flags))
    assert defined_ops() - set(seen) == set()


@pytest.mark.parametrize("theirs", [[], ["--mlir-print-op-generic"]], ids=["custom", "generic"])
def test_mlir_opt_gets_back_what_it_printed(theirs, mlir_opt):
    def through_mlir(parts, *flags):
        flags += ("--split-input-file", "--mlir-disable-threading")
        return mlir_opt(SPLIT.join(parts), *flags).split(SPLIT)

    expected = through_mlir(cases := all_cases())
    modules = [checked(part) for part in through_mlir(cases, *theirs)]
    for generic in (False, True):
        ours = through_mlir(write(module, generic=generic) for module in modules)
        assert [pair for pair in zip(ours, expected, strict=True) if pair[0] != pair[1]] == []
