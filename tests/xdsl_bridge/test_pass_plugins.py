"""A user's `ModulePass` as a step."""

import os
import shlex
from pathlib import Path

import numpy as np
import pytest
from xdsl.dialects import builtin

import hloopt
from hloopt.pipeline import plugins

FILE = Path(__file__).parent / "Inputs/passes.py"
LOAD = f"--load-pass-plugin={FILE}"
PRODUCT = """module attributes {x.a, x.b} { func.func @main(%x: i32, %y: i32) -> i32 {
  %a = arith.muli %x, %y : i32
  %b = arith.subi %a, %y : i32
  return %b : i32
} }"""
ARGUMENTS = np.int32(5), np.int32(3)


@pytest.fixture
def seen():
    (found := plugins.load(str(FILE)).SEEN).clear()
    return found


def test_it_is_a_flag_a_part_of_a_pipeline_and_a_step_of_a_bundle(cli, tmp_path):
    (tmp_path / "mine.toml").write_text('summary = "Mine."\nsteps = [{ run = "mul-to-add" }]')
    outputs = {
        cli("hloopt", *flags, stdin=PRODUCT).stdout
        for flags in (
            [LOAD, "--mul-to-add"],
            ["--mul-to-add", "--load-pass-plugin", FILE, LOAD],
            [LOAD, "--pass-pipeline=builtin.module(mul-to-add)"],
            [LOAD, "--fixpoint=mul-to-add,cse"],
            [LOAD, "--bundle-path", tmp_path, "--mine"],
            ["--bundle-path", FILE.parent, "--mul-to-add"],
        )
    }
    assert outputs == {hloopt.optimize(PRODUCT.replace("muli", "addi"))}
    assert "unknown flag" in cli("hloopt", "--mul-to-add", stdin=PRODUCT).stderr


def test_help_describes_it(cli):
    assert "Change the answer." in cli("hloopt", LOAD, "--help").stdout
    details = cli("hloopt", LOAD, "--options", "--help").stdout
    assert "tile-sizes=1" in details and "Required." in details


def test_builder_rewriter_and_symbol_table_make_a_program_that_runs(cli):
    assert hloopt.compile(PRODUCT, LOAD, "--call-helper")(*ARGUMENTS)[0] == 12 * 12 - 12
    assert cli("hloopt-run", LOAD, "--mul-to-add", "--print", stdin=PRODUCT).stdout.strip() == "1"


def test_a_run_of_passes_shares_one_module_op(seen):
    hloopt.optimize(PRODUCT, LOAD, "--look", "--xdsl-cse", "--look", "--cse", "--look")
    assert type(seen[0]) is builtin.ModuleOp and seen[0] is seen[1] is not seen[2]


def test_the_next_pass_sees_no_more_than_it_would_through_a_pipe():
    piped = hloopt.optimize(hloopt.optimize(PRODUCT, LOAD, "--shuffle"), LOAD, "--tell")
    assert hloopt.optimize(PRODUCT, LOAD, "--shuffle", "--tell") == piped


def test_diff_stats_and_check_see_each_pass(cli):
    def report(flag):
        return cli("hloopt", LOAD, "--look", "--mul-to-add", "--look", flag, stdin=PRODUCT).stderr

    assert "+    %0 = arith.addi" in report("--diff") and "look" not in report("--diff")
    assert report("--stats").count("look") == 2
    checked = report("--check")
    assert "--mul-to-add changed the answer" in checked
    again = cli(*shlex.split(checked.partition("to reproduce it, run: ")[2].splitlines()[0]))
    assert "--mul-to-add changed the answer" in again.stderr


def test_fields_of_every_type_are_options(cli, seen):
    given = "required=1 maybe=2 is_on rate=2 label='a b' tile_sizes=4,-8 weights=1,2.5 words=u,v"
    given += " pair=1,w either=z mode=slow colour=red path=/a/b"
    flat = cli("hloopt", LOAD, f"--options={given}", "--options=required=0", "--print-pipeline")
    hloopt.optimize(PRODUCT, LOAD, *shlex.split(flat.stdout))
    module = plugins.load(str(FILE))
    values = 1, 2, True, 2.0, "a b", (4, -8), (1.0, 2.5), ["u", "v"], (1, "w"), "z", "slow"
    assert seen == [
        module.Options(*values, module.Colour.RED, Path("/a/b")),
        module.Options(0, None),
    ]


def test_a_bundle_sets_its_options(cli, seen, tmp_path):
    step = '{ run = "options", options = { required = 1, rate = 2, weights = [0.5], either = 7 } }'
    (tmp_path / "mine.toml").write_text(f'summary = "Mine."\nsteps = [{step}]')
    cli("hloopt", LOAD, "--bundle-path", tmp_path, "--mine", stdin=PRODUCT)
    assert (seen[0].rate, seen[0].weights, seen[0].either) == (2.0, (0.5,), 7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "needs the option 'required'"),
        ("required=x", "takes an integer"),
        ("required=-1", "must not be negative"),
        ("required=1,mode=medium", r"takes Literal\['fast', 'slow'\]"),
        ("required=1,pair=1", "option 'pair' takes"),
        ("required=1,tile=1", "unknown option 'tile'"),
    ],
)
def test_a_wrong_option_is_refused_before_the_input_is_read(options, message):
    with pytest.raises(hloopt.Error, match=message):
        hloopt.optimize("not a program", LOAD, f"--options={options}")


@pytest.mark.parametrize("command", ["hloopt", "hloopt-run"])
@pytest.mark.parametrize(
    ("how", "message"),
    [
        ("crash", "--fail failed: KeyError: 'planted'\nnote: it was raised at "),
        ("erase", "--fail left invalid IR: 'arith.subi' op uses a value that has been erased"),
        ("retype", "--fail left invalid IR: 'arith.muli' op"),
        ("mark", "--fail left invalid IR: 'arith.muli' op: 3 is not an attribute"),
    ],
)
def test_the_pass_at_fault_is_named_with_a_reproducer(
    cli, monkeypatch, tmp_path, command, how, message
):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.delenv("HLOOPT_TRACEBACK")
    done = cli(command, LOAD, "--tell", f"--fail={how}", "--look", stdin=PRODUCT)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr
    assert message in cli(*shlex.split(done.stderr.partition("to reproduce it, run: ")[2])).stderr


def test_a_pass_may_refuse_its_input():
    with pytest.raises(hloopt.Error, match="--fail: not this program"):
        hloopt.optimize(PRODUCT, LOAD, "--fail=refuse")


def test_the_stages_that_it_accepts_are_filled_in(seen):
    text = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = stablehlo.negate %x : tensor<4xf32>
      return %y : tensor<4xf32> }"""
    assert hloopt.compile(text, LOAD, "--late")(np.ones(4, "f"))[0].tolist() == [-1] * 4
    assert "linalg.generic" in seen[0]


ADDING = """from xdsl.dialects import arith, builtin
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from amount import AMOUNT
class Replace(ModulePass):
    name = "{name}"
    def apply(self, ctx, op):
        end = list(op.walk())[-1]
        number = arith.ConstantOp(builtin.IntegerAttr(AMOUNT + {more}, 32))
        Rewriter.insert_op(number, InsertPoint.before(end))
        end.operands[0] = number.result
"""


def test_an_edit_to_a_plugin_or_its_neighbour_is_never_missed(tmp_path):
    def answer(folder, amount, more):
        folder.mkdir(exist_ok=True)
        (folder / "amount.py").write_text(f"AMOUNT = {amount}")
        (folder / "plugin.py").write_text(ADDING.format(name="replace", more=more))
        for path in folder.glob("*.py"):
            os.utime(path, (0, 0))
        steps = f"--load-pass-plugin={folder}/plugin.py", "--replace"
        return hloopt.compile(PRODUCT, *steps)(*ARGUMENTS)[0]

    edits = [("a", 1, 10), ("a", 1, 20), ("a", 2, 20), ("b", 3, 20)]
    assert [answer(tmp_path / name, *numbers) for name, *numbers in edits] == [11, 21, 22, 23]


def test_a_plugin_needs_a_pass_with_a_name_of_its_own(tmp_path):
    (tmp_path / "amount.py").write_text("AMOUNT = 1")
    (tmp_path / "plugin.py").write_text(ADDING.format(name="cse", more=0))
    for name, message in ("plugin", "name of another step"), ("amount", "no ModulePass"):
        with pytest.raises(hloopt.Error, match=message):
            hloopt.optimize(PRODUCT, f"--load-pass-plugin={tmp_path}/{name}.py")


def test_a_package_with_a_universe_gives_flags(cli, tmp_path, monkeypatch):
    from hloopt.pipeline.module_passes import universes

    (tmp_path / "amount.py").write_text("AMOUNT = 1")
    source = ADDING.format(name="replace", more=41).replace(
        "from amount import AMOUNT", "AMOUNT = 1"
    )
    source += "from xdsl.universe import Universe\n"
    source += "ALL = Universe(all_passes={'replace': lambda: Replace})"
    (tmp_path / "their_package.py").write_text(source)
    (info := tmp_path / "theirs-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[xdsl.universe]\ntheirs = their_package:ALL\n")
    monkeypatch.syspath_prepend(tmp_path)
    universes.cache_clear()
    try:
        assert "--xdsl-replace\n" in cli("hloopt", "--list-xdsl-passes").stdout
        assert "42 : i32" in hloopt.optimize(PRODUCT, "--xdsl-replace")
    finally:
        universes.cache_clear()
