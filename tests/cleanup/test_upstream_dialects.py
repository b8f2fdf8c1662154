"""MLIR's own dialects, against mlir-opt."""

import re
from pathlib import Path

import pytest

import hloopt
from hloopt.core import affine, types
from hloopt.core.affine import Map
from hloopt.core.nodes import OP_CLASSES, loose_value
from hloopt.core.parser import parse_type
from hloopt.dialects import linalg, memref
from hloopt.formats.text import read, write

FOLDER = Path(__file__).parent.parent / "filecheck" / "dialects"
DIALECTS = "affine arith bufferization cf linalg memref scf tensor vector"
FILES = [path for name in DIALECTS.split() for path in sorted((FOLDER / name).glob("*.mlir"))]
GENERIC = "--mlir-print-op-generic"


def files(wanted):
    chosen = [path for path in FILES if wanted(path.stem)]
    return pytest.mark.parametrize("path", chosen, ids=lambda p: f"{p.parent.name}/{p.stem}")


@files(lambda stem: stem not in ("invalid", "former_names"))
def test_both_forms_in_both_directions(path, mlir_opt):
    text = path.read_text()
    ours, theirs = hloopt.optimize(text), mlir_opt(text)
    assert hloopt.optimize(theirs) == hloopt.optimize(mlir_opt(text, GENERIC)) == ours
    assert mlir_opt(ours) == mlir_opt(write(read(text), generic=True)) == theirs


@files(lambda stem: stem == "invalid")
def test_mlir_refuses_what_we_refuse(path, mlir_opt):
    any_message = re.sub(
        r"expected-error@\+1 .*", "expected-error-re@+1 {{{{.}}}}", path.read_text()
    )
    mlir_opt(any_message, "--split-input-file", "--verify-diagnostics=only-expected")


def named_op(kind):
    """A use of the op, with a different size for each loop so that no mistake hides."""
    quantised = kind.name.endswith("_q") or "quantized" in kind.name
    integral = quantised or "unsigned" in kind.name
    wide, narrow = ("i32", "i8") if integral else ("f32", "f16")
    if hasattr(kind, "layout"):
        rank = sum(letter in "dhw" for letter in kind.layout.partition(",")[0])
        strided = issubclass(kind, linalg.Convolution) and kind.name.count("_") > 1
        steps = f"tensor<{rank}xi64>"
        attrs = f"{{strides = dense<2> : {steps}, dilations = dense<3> : {steps}}}" * strided
        prototype = kind.raw((), ())
        maps = prototype.indexing_maps
        sizes = [affine.constant(loop + 2) for loop in range(maps[0].dims)]
        shapes = [
            [e.substitute(sizes).constant if e.dim is not None else 99 for e in m.results]
            for m in maps
        ]
        elements = [narrow, narrow, *[wide] * (len(maps) - 2)]
    else:
        attrs, count = "", kind.raw((), ()).input_count + 1
        shapes, elements = [[2, 3]] * count, [wide] * count
        elements[0] = "i1" if kind.name == "linalg.select" else wide
    typed = [f"tensor<{''.join(f'{n}x' for n in shape)}{e}>" for shape, e in zip(shapes, elements)]
    typed[2:-1] = [wide if quantised else type_ for type_ in typed[2:-1]]
    names = [f"%a{i}" for i in range(len(typed))]
    parameters = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, typed))
    return f"""func.func @{kind.name}({parameters}) -> {typed[-1]} {{
      %r = {kind.name} {attrs} ins({", ".join(names[:-1])} : {", ".join(typed[:-1])})
        outs({names[-1]} : {typed[-1]}) -> {typed[-1]}
      return %r : {typed[-1]}
    }}"""


def meaning(op):
    """A generic's maps, iterators and body, with its loops numbered in order of first use."""
    uses = [e.dim for function in op.indexing_maps[::-1] for e in function.results]
    order = list(dict.fromkeys(loop for loop in uses if loop is not None))
    renamed = [affine.dim(order.index(loop)) for loop in range(len(order))]
    maps = [[e.substitute(renamed) for e in function.results] for function in op.indexing_maps]

    def tree(value):
        return value.index if value.op is None else (value.op.name, *map(tree, value.op.args))

    return maps, [op.iterator_types[loop] for loop in order], tree(op.block.last.args[0])


def test_named_ops_stand_for_the_same_generics_as_in_mlir(mlir_opt):
    tabled = [k for k in OP_CLASSES.values() if issubclass(k, linalg.Structured)]
    tabled = [
        k for k in tabled if {"layout", "function"} & set(vars(k)) and "transpose_" not in k.name
    ]
    assert len(tabled) > 70
    text = "\n".join(map(named_op, tabled))
    ours = read(hloopt.optimize(text, "--linalg-generalize-named-ops")).find(linalg.Generic)
    theirs = read(mlir_opt(text, "--linalg-generalize-named-ops")).find(linalg.Generic)
    for kind, one, other in zip(tabled, ours, theirs, strict=True):
        assert meaning(one) == meaning(other), kind.name


def test_loop_sizes_prefer_a_static_operand():
    shapes = "tensor<?x4xf32>", "tensor<3xf32>"
    source, output = (loose_value(parse_type(text)) for text in shapes)
    maps = Map.identity(2), Map.picking(2, [0])
    op = linalg.Generic.of([source], [output], maps, ["parallel", "reduction"])
    assert op.loop_sizes() == (3, 4)


def test_views_infer_their_layouts():
    buffer, index = loose_value(parse_type("memref<8x12xf32>")), loose_value(types.index)
    row = memref.Subview.of(buffer, [index, 2], [1, 4], [1, 2], drop=[0])
    assert row.result.type is parse_type("memref<4xf32, strided<[2], offset: ?>>")
    assert (row.mixed_offsets, row.dropped_dims) == ((index, 2), (0,))
    square = memref.ExpandShape.of(row.result, [[0, 1]], [2, 2]).result
    assert square.type is parse_type("memref<2x2xf32, strided<[4, 2], offset: ?>>")
    assert memref.CollapseShape.of(square, [[0, 1]]).result.type is row.result.type
