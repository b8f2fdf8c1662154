"""An IRDL dialect, loaded with `--load-dialect-plugin`."""

from pathlib import Path

import numpy as np
import pytest
from xdsl.parser import Parser

import hloopt
from hloopt.pipeline import plugins
from hloopt.xdsl_bridge.context import stock_context

FILE = Path(__file__).parent / "Inputs/mine.py"
LOAD = f"--load-dialect-plugin={FILE}"
EVERYTHING = """module {
  func.func private @task()
  func.func @main(%arg0: i32, %arg1: i1, %arg2: !mine.box<i8, 2 : i64>) -> i32 {
    %0 = mine.box(%arg0) tag <"a b"> scale 3 : i32 {note} : !mine.box<i8, 2 : i64>
    %1 = mine.box(%arg0) : !mine.box<i8, 2 : i64>
    %2 = mine.peek
    %3 = mine.subtract %2 from %2
    %4 = mine.subtract %2 from %3
    %5 = mine.subtract %3 from %4
    %6 = "mine.meet"(%4, %5) : (i32, i32) -> i32
    %7 = mine.constant dense<[0xFF800000, 0x7FC00123, -0.000000e+00]> : tensor<3xf32> -> f32
    mine.poke[%2, %3] if %arg1
    mine.poke[]
    mine.spawn @task
    %8 = mine.repeat %arg3 = %6 {
      %9 = mine.scope {
        %10 = arith.addi %arg3, %arg0 : i32
        mine.jump ^bb1
      ^bb1:
        mine.yield %10
      }
      mine.yield %9
    }
    return %8 : i32
  }
}
"""


def optimize(body, *steps):
    return hloopt.optimize(f"func.func @main(%x: i32, %y: i32) {{\n{body}\nreturn }}", LOAD, *steps)


def test_the_custom_forms_print_as_they_were_read():
    assert hloopt.optimize(EVERYTHING, LOAD) == EVERYTHING


@pytest.mark.parametrize("detour", ["--mlir-print-op-generic", "--mlir-print-debuginfo"])
def test_they_come_back_from_another_form(detour):
    assert hloopt.optimize(hloopt.optimize(EVERYTHING, LOAD, detour), LOAD) == EVERYTHING


def test_the_generic_form_needs_no_plugin_and_none_is_left_loaded():
    generic = hloopt.optimize(EVERYTHING, LOAD, "--mlir-print-op-generic")
    assert '"mine.subtract"(%3, %2)' in hloopt.optimize(generic)
    with pytest.raises(hloopt.Error, match="unknown dialect 'mine'"):
        hloopt.optimize(EVERYTHING)


def test_a_module_op_has_the_dialects_classes_and_brings_them_along():
    module, mine = hloopt.to_xdsl(EVERYTHING, LOAD), plugins.load(str(FILE))
    module.verify()
    box = next(op for op in module.walk() if isinstance(op, mine.BoxOp))
    assert (box.tag.text.data, box.box.type.size.value.data) == ("a b", 2)
    assert hloopt.optimize(module.clone()) == EVERYTHING
    finite = EVERYTHING.replace("0xFF800000, 0x7FC00123", "1.000000e+00, 2.000000e+00")
    assert hloopt.optimize(Parser(stock_context([mine.Mine]), finite).parse_module()) == finite


def test_a_type_is_one_type_however_it_is_spaced():
    text = """func.func @main(%x: i32) -> !mine.box<i8,2> {
      %0 = mine.box(%x) : !mine.box<i8, 2 : i64>
      return %0 : !mine<box<i8, 2>> }"""
    assert hloopt.optimize(text, LOAD).count("!mine.box<i8, 2 : i64>") == 3


def test_cse_and_dce_follow_the_traits():
    body = """%a = "mine.meet"(%x, %y) : (i32, i32) -> i32
      %b = "mine.meet"(%y, %x) : (i32, i32) -> i32
      %c = mine.peek
      %d = mine.peek
      mine.poke [%a, %b, %c, %d]
      %e = mine.peek
      mine.poke [%e]
      %dead = mine.subtract %x from %y
      %idle = mine.repeat %i = %x { mine.yield %i }
      %busy = mine.repeat %i = %x { mine.poke [%i] mine.yield %i }"""
    names = "meet", "peek", "poke", "subtract", "repeat"
    assert [optimize(body, "--cse").count(f"mine.{name}") for name in names] == [1, 2, 3, 0, 1]
    assert [optimize(body, "--dce").count(f"mine.{name}") for name in names] == [2, 3, 3, 0, 1]


def test_an_op_whose_custom_form_would_lose_something_prints_generically():
    body = '%0 = "mine.repeat"(%x) ({ ^entry(%i: i32): mine.yield %i }) {note} : (i32) -> i32'
    assert "{note}" in optimize(body)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%0 = mine.subtract %x form %y", r"2:23: error: .*from"),
        ("%0 = mine.subtract %x from %z", r"2:28: error: use of undefined value '%z'"),
        ("%0 = mine.subtrakt %x from %y", "did you mean 'mine.subtract'"),
        ("%0 = mine.meet %x, %y", "only in generic form"),
        ("%0 = mine.box(%x) : !mine.box<i8, 0>", "2:21: error: .*a box cannot be empty"),
        ("%0 = mine.box(%x) : !mine.bax<i8, 1>", "did you mean 'mine.box'"),
        ("%0 = mine.box(%x) : i32", "2:6: error: .*i32 should be of base attribute mine.box"),
        ('"mine.meet"(%x) : (i32) -> ()', "2:1: error: 'mine.meet' op does not verify"),
        ("%0 = mine.repeat %i = %x { mine.poke [%i] }", "2:28: error: .*is not a terminator"),
        ("%0 = mine.scope { %1 = arith.addi %x, %x : i32 }", "2:24: error: .*is not a terminator"),
        ("cf.br ^next\n^next: mine.poke [%x]\n^last:", "3:8: error: .*is not a terminator"),
        ("mine.spawn @absent", "there is no such function"),
        ('"other.op"() ({ mine.yield %x }) : () -> ()', "expects parent op"),
    ],
)
def test_a_mistake_is_located(body, message):
    with pytest.raises(hloopt.Error, match=message):
        optimize(body)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "cannot read the plugin"),
        ("x = 1", "no new Dialect"),
        ("from xdsl.dialects.arith import Arith", "hloopt has its own 'arith'"),
        ("\n1 / 0", r"ZeroDivisionError(?s:.*)faulty.py:2"),
        ("def", "SyntaxError"),
    ],
)
def test_a_faulty_plugin_is_explained(tmp_path, source, message):
    if source is not None:
        (tmp_path / "faulty.py").write_text(source)
    with pytest.raises(hloopt.Error, match=message):
        hloopt.optimize("", f"--load-dialect-plugin={tmp_path}/faulty.py")


@pytest.fixture
def load_stock(tmp_path):
    imports = "from xdsl.dialects.pdl import PDL\nfrom xdsl.dialects.stencil import Stencil"
    (path := tmp_path / "stock.py").write_text(imports)
    return f"--load-dialect-plugin={path}"


def test_a_verifier_sees_the_users_of_its_results(load_stock):
    text = """pdl.pattern : benefit(1) {
      %x = pdl.operand
      %sum = pdl.operation "arith.addi" (%x, %x : !pdl.value, !pdl.value)
      pdl.rewrite %sum { pdl.replace %sum with (%x : !pdl.value) } }"""
    assert "pdl.operand" in hloopt.optimize(text, load_stock)
    with pytest.raises(hloopt.Error, match=r"2:12: error: .*expected a bindable user"):
        hloopt.optimize(text.replace("%x =", "%y = pdl.operand %x ="), load_stock)


def test_a_stencil_is_verified_in_its_region_and_runs_after_xdsls_lowering(load_stock):
    field, temp = "!stencil.field<[-1,5]xf64>", "!stencil.temp<?xf64>"
    text = f"""func.func @main(%in: {field}, %out: {field}) {{
      %loaded = stencil.load %in : {field} -> {temp}
      %sums = stencil.apply(%x = %loaded : {temp}) -> ({temp}) {{
        %left = stencil.access %x[-1] : {temp}
        %right = stencil.access %x[1] : {temp}
        %sum = arith.addf %left, %right : f64
        stencil.return %sum : f64
      }}
      stencil.store %sums to %out(<[0], [3]>) : {temp} to {field}
      return }}"""
    steps = "--xdsl-shape-inference", "--xdsl-convert-stencil-to-ll-mlir"
    hloopt.compile(text, load_stock, *steps)(np.arange(6.0), out := np.zeros(6))
    assert out.tolist() == [0, 2, 4, 6, 0, 0]
