"""`hloopt-reduce`, and the search behind it."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from random_programs import random_arguments

import hloopt
from hloopt.driver.execute import load
from hloopt.driver.reduce import Case, Reducer, op_count

WRONG_RULE = '''
from hloopt.dialects import stablehlo as hlo
from hloopt.rewrite import Is, rule

@rule(Is(hlo.Tanh, "x"))
def drop_tanh(b, x):
    """A planted miscompile."""
    return x
'''
NESTED = """
func.func @main(%x: tensor<4xf32>, %n: tensor<i32>) -> tensor<4xf32> {
  %a = stablehlo.exponential %x : tensor<4xf32>
  %r:2 = stablehlo.while(%y = %a, %i = %n) : tensor<4xf32>, tensor<i32> cond {
    %go = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %z = func.call @layer(%y) : (tensor<4xf32>) -> tensor<4xf32>
    stablehlo.return %z, %i : tensor<4xf32>, tensor<i32>
  }
  %b = stablehlo.negate %r#0 : tensor<4xf32>
  return %b : tensor<4xf32>
}
func.func private @layer(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = stablehlo.multiply %x, %x : tensor<4xf32>
  %b = stablehlo.tanh %a : tensor<4xf32>
  %c = stablehlo.add %b, %x : tensor<4xf32>
  return %c : tensor<4xf32>
}
"""
CHAIN = """
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %a = stablehlo.add %x, %x : tensor<2xf32>
  %b = stablehlo.multiply %a, %x : tensor<2xf32>
  %c = stablehlo.negate %b : tensor<2xf32>
  %d = stablehlo.tanh %c : tensor<2xf32>
  return %d : tensor<2xf32>
}
"""


def ops_in(text):
    return op_count(load(text))


@pytest.fixture
def wrong_step(tmp_path):
    (tmp_path / "wrong.py").write_text(WRONG_RULE)
    return f"--canonicalize=load={tmp_path / 'wrong.py'}"


def test_an_op_comes_out_of_its_loop_and_its_function():
    small = Reducer(Case(NESTED), lambda case: ".tanh" in case.text).run()
    assert ops_in(small.text) == 1
    assert small.text.count("func.func") == 1


@pytest.mark.parametrize(
    ("steps", "op", "most"),
    [
        (["--preprocess"], "math.tanh", 3),
        (["--preprocess", "--tensor", "--bufferize"], "math.tanh", 3),
        (["--default-pass-pipeline", "--lowering"], "llvm.fdiv", 6),
    ],
)
def test_it_takes_any_stage(steps, op, most):
    text = hloopt.optimize(CHAIN, "--target=avx2", *steps)
    assert ops_in(Reducer(Case(text), lambda case: op in case.text).run().text) <= most


def test_a_new_argument_holds_what_its_op_gave():
    def fails(case):
        results = hloopt.interpret(case.text, *case.arguments)
        return ".negate" in case.text and any((result == -18).any() for result in results)

    text = CHAIN.replace("return %d", "return %c")
    small = Reducer(Case(text, (), [np.float32([3, 1])]), fails).run()
    assert ops_in(small.text) == 1
    assert [x.tolist() for x in small.arguments] == [[18, 2]]


def test_a_planted_miscompile_in_gpt2_is_cut_to_a_few_ops(shared, cli, wrong_step):
    def fails(case):
        """As `--check`, on one set of inputs."""
        if "@main" not in case.text or ".tanh" not in case.text:  # To save time.
            return False
        after = hloopt.optimize(case.text, *case.steps)
        arguments = random_arguments(case.text, 0, special=False)
        results = [hloopt.interpret(text, *arguments) for text in (case.text, after)]
        return not all(np.allclose(*pair, 1e-2, 1e-2, equal_nan=True) for pair in zip(*results))

    case = Case((shared / "workloads/gpt2_block.mlir").read_text(), ("--cse", wrong_step, "--dce"))
    small = Reducer(case, fails).run()
    assert ops_in(case.text) > 100
    assert ops_in(small.text) < 10
    assert small.steps == (wrong_step,)
    assert "drop_tanh" in cli("hloopt", wrong_step, "--check", stdin=small.text).stderr


def test_the_command_writes_a_case_that_fails_by_its_first_line(tmp_path, cli, wrong_step):
    out = tmp_path / "small.mlir"
    text = hloopt.optimize(CHAIN.replace("tanh %c", "tanh %a"), "--dce")
    done = cli("hloopt-reduce", wrong_step, "--check", "-o", out, stdin=text)
    assert done.returncode == 0, done.stderr
    assert re.search(r"trial 0: ops 2, steps 1.*ops 1, steps 1 \(finished\)", done.stderr, re.S)
    words = shlex.split(out.read_text().splitlines()[0].replace("%s", str(out)))[2:]
    assert "the rule drop_tanh of --canonicalize changed the answer" in cli(*words).stderr


def test_another_failure_does_not_count(cli):
    line = "grep -q negate {} && echo error: one || echo error: another; false"
    done = cli("hloopt-reduce", "--command", line, stdin=CHAIN)
    assert re.findall(r"stablehlo\.\w+", done.stdout) == ["stablehlo.negate"]


def test_a_hang_can_be_the_failure(cli):
    line = "grep -q negate {} && sleep 60"
    done = cli("hloopt-reduce", "--timeout=0.5", "--command", line, stdin=CHAIN)
    assert re.findall(r"stablehlo\.\w+", done.stdout) == ["stablehlo.negate"]


def test_the_arguments_are_written_beside_the_case(tmp_path, cli):
    np.savez(tmp_path / "in.npz", arg0=np.float32([3, 1]))
    flags = "--input", tmp_path / "in.npz", "-o", tmp_path / "small.mlir"
    cli("hloopt-reduce", "--command", "test -s {input} && ! grep negate {}", *flags, stdin=CHAIN)
    assert np.load(tmp_path / "small.npz")["arg0"].tolist() == [18, 2]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "give the steps that fail"),
        (["--command", "true {}"], "the input does not fail"),
        (["--command", "false"], "must have {} in it"),
        (["--cse", "--command", "false {}"], "must have {steps} in it"),
        (["--command", "no-such-command {}"], "could not run the command"),
        (["--command", "false {}", "--expect", "boom"], "does not print 'boom'"),
        (["--cse", "-o", "chain.mlir"], "would overwrite the input"),
    ],
)
def test_a_mistake_gets_a_message(cli, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    Path("chain.mlir").write_text(CHAIN)
    done = cli("hloopt-reduce", *flags, "chain.mlir")
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
