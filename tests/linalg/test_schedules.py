"""Schedules change no answer, and agree with mlir-opt's interpreter."""

import ml_dtypes
import numpy as np
import pytest

import hloopt
from linalg import oracle


def layer(m, n, k):
    """relu(x @ w + bias), where the bias is what the product starts from."""
    x, w, y = (f"tensor<{rows}x{columns}xf32>" for rows, columns in ((m, k), (k, n), (m, n)))
    return f"""
  func.func @main(%x: {x}, %w: {w}, %bias: tensor<{n}xf32>, %y: {y}) -> {y} {{
    %zero = arith.constant 0.0 : f32
    %start = linalg.broadcast ins(%bias : tensor<{n}xf32>) outs(%y : {y}) dimensions = [0]
    %product = linalg.matmul ins(%x, %w : {x}, {w}) outs(%start : {y}) -> {y}
    %relu = linalg.map ins(%product : {y}) outs(%y : {y}) (%element: f32, %old: f32) {{
      %larger = arith.maximumf %element, %zero : f32
      linalg.yield %larger : f32
    }}
    return %relu : {y}
  }}"""


def reduction(shape, element, body):
    """Of all loops but the first."""
    x, y = f"tensor<{shape}x{element}>", f"tensor<{shape.split('x')[0]}x{element}>"
    loops = [*range(1, shape.count("x") + 1)]
    return f"""
  func.func @main(%x: {x}, %y: {y}) -> {y} {{
    %r = linalg.reduce ins(%x : {x}) outs(%y : {y}) dimensions = {loops}
      (%new: {element}, %old: {element}) {{
        {body} : {element}
        linalg.yield %total : {element}
      }}
    return %r : {y}
  }}"""


def scheduled(payload, script):
    """In `script`, `: 1 -> 2` is the type of an op with one operand and two results."""
    for operands in (1, 2):
        for results in range(1, 5):
            inputs, outputs = (", ".join(["!op"] * count) for count in (operands, results))
            outputs = outputs if results == 1 else f"({outputs})"
            script = script.replace(f": {operands} -> {results}", f": ({inputs}) -> {outputs}")
    matches = [
        f'%{name.partition(".")[2]} = transform.structured.match ops{{["{name}"]}} in %main'
        " : (!op) -> !op"
        for name in ("linalg.matmul", "linalg.map", "linalg.broadcast", "linalg.reduce")
    ]
    return f"""!op = !transform.any_op
module attributes {{transform.with_named_sequence}} {{{payload}
  transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
    %main = transform.structured.match ops{{["func.func"]}} attributes {{sym_name = "main"}}
      in %root : (!op) -> !op
    {" ".join(matches)}{script}
    transform.yield
  }}
}}"""


SCRIPTS = {
    "tile, unroll and peel": """
    %tile, %loops:2 = transform.structured.tile_using_for %matmul tile_sizes [1, 0, 2]
      interchange = [1, 0, 2] : 1 -> 3
    transform.loop.unroll %loops#1 {factor = 2} : !op
    %rows = transform.cast %loops#0 : !op to !transform.op<"scf.for">
    %first, %rest = transform.loop.peel %rows {peel_front = true}
      : (!transform.op<"scf.for">) -> (!op, !op)""",
    "fuse into threads": """
    %tile, %threads = transform.structured.tile_using_forall %map num_threads [3, 2] : 1 -> 2
    %both = transform.merge_handles %matmul, %broadcast : !op
    %fused, %same = transform.structured.fuse_into_containing_op %both into %threads : 2 -> 2
    transform.apply_patterns to %main { transform.apply_patterns.canonicalization } : !op
    transform.apply_cse to %main : !op""",
    "fuse greedily": """
    %tile, %loops:2 = transform.structured.fuse %map tile_sizes [4, 8] interchange [1, 0] : 1 -> 3
    %clean = transform.apply_registered_pass "canonicalize" with options = {"top-down" = false}
      to %main : 1 -> 1""",
    "pack and interchange": """
    %generic = transform.structured.generalize %matmul : 1 -> 1
    %turned = transform.structured.interchange %generic iterator_interchange = [2, 0, 1] : 1 -> 1
    %packed = transform.structured.pack %turned packed_sizes = [4, 4, 8] : 1 -> 1
    %tile, %threads = transform.structured.tile_using_forall %packed tile_sizes [0, 1, 1] : 1 -> 2
    """,
    "pad and vectorize": """
    %padded, %pads, %copies = transform.structured.pad %matmul pad_to_multiple_of [4, 8, 4]
      {padding_dimensions = [0, 1, 2], padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32],
       copy_back_op = "linalg.copy"} : 1 -> 3
    %tile, %loops:3 = transform.structured.tile_using_for %padded tile_sizes [4, 8, 1] : 1 -> 4
    transform.structured.vectorize %tile : !op""",
    "vectorize all": """
    %tile, %loop = transform.structured.tile_using_for %matmul tile_sizes [0, 0, 1] : 1 -> 2
    %done = transform.structured.vectorize_children_and_apply_patterns %main : 1 -> 1""",
}


def apply(text, *steps):
    return hloopt.optimize(text, "--target=avx2", "--transform-interpreter", *steps)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_schedule_gives_what_it_gives_under_mlir(name, mlir_opt, tmp_path):
    text = scheduled(layer(13, 19, 11), SCRIPTS[name])
    theirs = mlir_opt(oracle.with_driver(text), "--transform-interpreter")
    theirs = oracle.decomposed(
        hloopt.optimize(theirs, "--transform-drop-schedule"), mlir_opt, tmp_path
    )
    expected = oracle.run(mlir_opt(theirs, *oracle.BUFFERIZE, *oracle.FINISH))
    oracle.assert_same(hloopt.compile(text)(*oracle.arguments(text)), expected)


@pytest.mark.parametrize("name", SCRIPTS)
def test_every_form_of_a_schedule_does_the_same(name, mlir_opt):
    text = scheduled(layer(13, 19, 11), SCRIPTS[name])
    forms = [mlir_opt(text), mlir_opt(text, "--mlir-print-op-generic"), hloopt.optimize(text)]
    forms += [hloopt.optimize(text, "--mlir-print-op-generic")]
    assert {*map(apply, forms)} == {apply(text)} != {hloopt.optimize(text, "--target=avx2")}


def test_later_stages_leave_tiles_alone_after_a_pipe_too():
    script = "%t, %loop = transform.structured.tile_using_for %matmul tile_sizes [256] : 1 -> 2"
    text = scheduled(layer(1024, 1024, 1024), script)
    later = apply(text, "--preprocess", "--tensor")
    assert later == hloopt.optimize(apply(text), "--preprocess", "--tensor")
    (product,) = [line for line in later.splitlines() if '"reduction"' in line]
    assert ": tensor<256x1024xf32>, tensor<1024x1024xf32>)" in product and "scf.for " in later


def test_fusion_with_remainders_leaves_no_whole_producer():
    for name in ("fuse into threads", "fuse greedily"):
        lines = apply(scheduled(layer(13, 19, 11), SCRIPTS[name])).splitlines()
        assert not [line for line in lines if "linalg." in line and "13x19" in line]


def test_dynamic_sizes():
    text = scheduled(layer("?", 19, "?"), SCRIPTS["tile, unroll and peel"])
    kernel = hloopt.compile(text, specialize=False)
    for m, k in ((1, 1), (13, 11), (8, 1100)):
        x, w, bias, y = oracle.arguments(layer(m, 19, k))
        np.testing.assert_array_equal(kernel(x, w, bias, y)[0], np.maximum(x @ w + bias, 0))


@pytest.mark.parametrize(("element", "count"), [("f32", 1_000_003), ("bf16", 1024)])
def test_a_sum_that_is_cut_stays_accurate(element, count):
    script = "%t, %loop = transform.structured.tile_using_for %reduce tile_sizes [0, 1] : 1 -> 2"
    payload = reduction(f"2x{count}", element, "%total = arith.addf %new, %old")
    x = np.full((2, count), 0.1, ml_dtypes.bfloat16 if element == "bf16" else np.float32)
    (total,) = hloopt.compile(scheduled(payload, script))(x, np.zeros(2, x.dtype))
    np.testing.assert_allclose(total.astype(float), x.astype(float).sum(1), rtol=2e-5)


@pytest.mark.parametrize(
    ("body", "expected"),
    [("%total = arith.maximumf %new, %old", -1), ("%total = arith.subf %new, %old", 8)],
)
@pytest.mark.parametrize(
    "script",
    [
        "%packed = transform.structured.pack %reduce packed_sizes = [0, 4] : 1 -> 1",
        "%p:3 = transform.structured.pad %reduce pad_to_multiple_of [4]"
        " {padding_dimensions = [1]} : 1 -> 3",
    ],
)
def test_padding_adds_nothing_to_a_reduction(script, body, expected):
    kernel = hloopt.compile(scheduled(reduction("2x7", "f32", body), script))
    (result,) = kernel(-np.ones((2, 7), np.float32), np.full(2, -9, np.float32))
    assert result.tolist() == [expected] * 2


def test_a_pass_changes_only_the_function_that_it_is_given():
    other = layer(4, 4, 4).replace("@main", "@other")
    script = '%f = transform.apply_registered_pass "linalg-generalize-named-ops" to %main : 1 -> 1'
    first, second = apply(scheduled(layer(4, 4, 4) + other, script)).split("@other")
    assert "linalg.matmul" not in first and "linalg.matmul" in second


ORDERED = reduction("2x4x4", "f32", "%total = arith.subf %new, %old")
TILE = "%t, %l = transform.structured.tile_using_for %matmul tile_sizes [2] : 1 -> 2\n"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("transform.loop.coalesce %matmul : 1 -> 1", "'transform.loop.coalesce' is not supported"),
        (f"{TILE}transform.structured.generalize %matmul : 1 -> 1", "stale handle: .*tile_using"),
        (
            'transform.apply_registered_pass "cse" to %main : 1 -> 1\n'
            "transform.structured.generalize %map : 1 -> 1",
            "stale handle",
        ),
        ("transform.structured.tile_using_forall %matmul tile_sizes [0, 0, 2] : 1 -> 2", "loop 2"),
        ("transform.structured.tile_using_for %reduce tile_sizes [0, 0, 2] : 1 -> 2", "reorder"),
        (
            "transform.structured.interchange %reduce iterator_interchange = [0, 2, 1] : 1 -> 1",
            "reorder",
        ),
        ("transform.structured.tile_using_for %map tile_sizes [0, 0, 2] : 1 -> 2", "that has 2"),
        ("transform.structured.tile_using_for %map tile_sizes [2, 2] : 1 -> 2", "there are 3"),
        ("transform.structured.tile_using_for %main tile_sizes [2] : 1 -> 2", "not 'func.func'"),
        ("transform.loop.unroll %map {factor = 2} : !op", "needs an scf.for"),
        ("transform.include @__transform_main failures(propagate) (%root) : (!op) -> ()", "itself"),
        (
            'transform.apply_registered_pass "canonicalize"'
            f' with options = {{load = "{__file__}"}} to %main : 1 -> 1',
            "cannot name files",
        ),
    ],
)
def test_a_fault_is_reported_at_its_line(script, message):
    text = scheduled(layer(8, 8, 8) + "\n  module {" + ORDERED + "}", "\n" + script)
    text = text.replace('["linalg.reduce"]} in %main', '["linalg.reduce"]} in %root')
    line = text[: text.rindex("transform.yield")].count("\n")
    with pytest.raises(hloopt.Error, match=rf":{line}:\d+: error: .*{message}"):
        apply(text)
