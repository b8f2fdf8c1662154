"""--check compares all that a caller can observe, and says so when that is nothing."""

import re
import subprocess

import pytest

WRONG_PASS = """# /// pass
# summary = "Be wrong on purpose."
# options.how = { default = "divide", help = "In which way." }
# ///
from hloopt.dialects import arith


def run(module, *, how):
    if how != "divide":
        doomed = [op for op in module.descendants() if op.name == how]
        for op in doomed:
            op.remove()
        return bool(doomed)
    for op in (found := module.find(arith.DivF)):
        op.replace(op.parent.insert(arith.MulF.build(*op.args), op).results)
    return bool(found)
"""
HALF = "%two = arith.constant 2.0 : f32\n%half = arith.divf %x, %two : f32"
STATE = 'memref.global "private" @state : memref<f32> = dense<1.0>'
GLOBAL = "%state = memref.get_global @state : memref<f32>"

PROGRAMS = {
    "argument 0 of @main": f"""func.func @main(%a: memref<f32>) {{
        %x = memref.load %a[] : memref<f32>
        {HALF}
        memref.store %half, %a[] : memref<f32>
        return }}""",
    "line 1 of what @main prints": f"""func.func @main(%x: f32) {{
        {HALF}
        vector.print %half : f32
        return }}""",
    "line 2 of what @main prints": f"""func.func private @rtclock() -> f64
        func.func @main(%x: f32) {{
        %start = call @rtclock() : () -> f64
        %end = call @rtclock() : () -> f64
        %time = arith.subf %end, %start : f64
        vector.print %time : f64
        {HALF}
        vector.print %half : f32
        return }}""",
    "line 2 of what @shows prints": f"""func.func private @printMemrefF32(memref<*xf32>)
        func.func @shows(%x: f32) {{
        {HALF}
        %a = memref.alloc() : memref<3xf32>
        linalg.fill ins(%half : f32) outs(%a : memref<3xf32>)
        %any = memref.cast %a : memref<3xf32> to memref<*xf32>
        call @printMemrefF32(%any) : (memref<*xf32>) -> ()
        return }}""",
    "result 0 of @later": f"""{STATE}
        func.func @later() -> f32 {{
        {GLOBAL}
        %x = memref.load %state[] : memref<f32>
        {HALF}
        memref.store %half, %state[] : memref<f32>
        return %x : f32 }}""",
    "of @each_function_in_turn": f"""{STATE}
        func.func @get() -> f32 {{
        {GLOBAL}
        %x = memref.load %state[] : memref<f32>
        return %x : f32 }}
        func.func @set(%x: f32) {{
        {GLOBAL}
        {HALF}
        memref.store %half, %state[] : memref<f32>
        return }}""",
    "@main (no longer )?fails": f"""func.func @main() -> f32 {{
        %x = arith.constant 1.0 : f32
        {HALF}
        %less = arith.cmpf olt, %half, %x : f32
        cf.assert %less, "too large"
        return %x : f32 }}""",
    r"\(tensor<\d+x5xf32>, tensor<5x\d+xf32>, .*result 0": f"""
        func.func @main(%a: tensor<?x?xf32>, %b: tensor<5x?xf32>, %c: tensor<?x?xf32>)
            -> tensor<?x?xf32> {{
        %p = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<5x?xf32>)
            outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
        %r = linalg.map ins(%p : tensor<?x?xf32>) outs(%p : tensor<?x?xf32>) (%x: f32, %o: f32) {{
            {HALF}
            linalg.yield %half : f32 }}
        return %r : tensor<?x?xf32> }}""",
}


@pytest.fixture
def check(cli, tmp_path):
    (tmp_path / "wrong.py").write_text(WRONG_PASS)
    return lambda text, *steps: cli(
        "hloopt", "--bundle-path", tmp_path, *steps, "--check", stdin=text
    )


@pytest.mark.parametrize("place", PROGRAMS)
def test_a_fault_is_seen_wherever_it_shows(check, place):
    done = check(PROGRAMS[place], "--cse", "--wrong")
    assert (done.returncode, done.stdout) == (1, "")
    assert "--wrong changed the answer" in done.stderr
    assert re.search(place, done.stderr), done.stderr


@pytest.mark.parametrize("place", PROGRAMS)
def test_right_steps_pass_and_only_the_ir_is_printed(check, cli, place):
    steps = "--default-pass-pipeline", "--lowering"
    done = check(PROGRAMS[place], *steps)
    assert "the same answers" in done.stderr, done.stderr
    assert done.stdout == cli("hloopt", *steps, stdin=PROGRAMS[place]).stdout


def test_a_lost_assertion_is_seen(check):
    text = """func.func @main(%holds: i1) -> i1 {
      cf.assert %holds, "it must hold"
      return %holds : i1 }"""
    assert "no longer fails with" in check(text, "--wrong=cf.assert").stderr
    assert check(text, "--canonicalize").returncode == 0


def test_what_the_c_library_prints_is_compared_and_hidden(tmp_path):
    text = """llvm.func @putchar(i32) -> i32
    llvm.func @main() {
      %0 = llvm.mlir.constant(36 : i32) : i32
      %1 = llvm.call @putchar(%0) : (i32) -> i32
      llvm.return }"""
    done = subprocess.run(["hloopt", "--check"], input=text, capture_output=True, text=True)
    assert "the same answers" in done.stderr
    assert "$" not in done.stdout


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("func.func private @f() { return }", "no function is public"),
        ("func.func @main(%x: f32) { return }", "no result, memref argument"),
        ("func.func @main(%x: tensor<*xf32>) { return }", "cannot make up argument 0"),
        (
            """func.func @main() -> i1 { %no = arith.constant false
            cf.assert %no, "never"
            return %no : i1 }""",
            "fails on every input",
        ),
    ],
)
def test_comparing_nothing_is_a_failure(check, text, reason):
    done = check(text, "--cse")
    assert done.returncode == 1
    assert "could compare nothing" in done.stderr
    assert reason in done.stderr


def test_a_function_that_is_left_out_is_named(check):
    done = check("func.func @a(%x: f32) -> f32 { return %x : f32 } func.func @b() { return }")
    assert done.returncode == 0
    assert "@b is not checked" in done.stderr


POLYMORPHIC = """func.func @main(%a: tensor<?x?xf32>, %b: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
    : (tensor<?x?xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %1 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
    : (tensor<?x?xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %2 = stablehlo.add %0, %1 : tensor<?x3xf32>
  return %2 : tensor<?x3xf32> }"""
WINDOWED = """func.func @main(%x: tensor<?xf32>, %w: tensor<?xf32>, %y: tensor<?xf32>)
    -> tensor<?xf32> {
  %0 = linalg.conv_1d ins(%x, %w : tensor<?xf32>, tensor<?xf32>) outs(%y : tensor<?xf32>)
    -> tensor<?xf32>
  return %0 : tensor<?xf32> }"""


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        (POLYMORPHIC, ["--hlo-opt"]),
        (POLYMORPHIC, ["--refine-shapes=2x7,7x3", "--preprocess"]),
        (WINDOWED, ["--default-pass-pipeline"]),
    ],
)
def test_dynamic_sizes_agree_where_they_must(check, text, steps):
    done = check(text, *steps)
    assert "the same answers on 32 sets" in done.stderr, done.stderr
