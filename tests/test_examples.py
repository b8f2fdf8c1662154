"""Each example runs, and shows what it says that it shows."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path
from unittest.mock import Mock, patch

import pytest
import run_lines

EXAMPLES = Path(__file__).parent.parent / "examples"


def shell(name):
    return subprocess.check_output(["bash", EXAMPLES / name], text=True)


@pytest.fixture
def python(capsys):
    pytest.importorskip("jax")

    def run(name):
        runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out

    return run


def test_stages():
    printed = shell("stages.sh")
    assert re.search(r"--preprocess .* linalg", printed)
    assert re.search(r"--lowering .* lines of llvm\n", printed)
    assert "the same bytes" in printed
    assert "GFLOP/s" in printed


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_call_from_c(cli, tmp_path):
    built = cli("hloopt", "--emit=shared", EXAMPLES / "mlp.mlir", "-o", tmp_path / "mlp.so")
    assert built.returncode == 0, built.stderr
    link = ["cc", "-Wall", "-Werror", "-I.", EXAMPLES / "call_from_c.c", "./mlp.so", "-o", "mlp"]
    subprocess.run(link, cwd=tmp_path, check=True)
    assert subprocess.check_output(["./mlp"], cwd=tmp_path, text=True) == "y[0][0] = 512\n"


def test_own_steps():
    _, bundle, held_back, fired, dropped = shell("own_steps.sh").split("== ")
    assert "--fast-math=assume=nnan,ninf\n--inline\n" in bundle
    assert (held_back.count("exponential"), fired.count("exponential")) == (2, 1)
    assert dropped.partition("\n")[2] == held_back.partition("\n")[2]


def test_gradient_clutter(python):
    before, after = re.findall(r"(\d+) ops, (\d+) pads", python("gradient_clutter.py"))
    assert (before[1], after[1]) == ("2", "0")
    assert int(after[0]) < int(before[0])


def test_training(python):
    ours, theirs = (
        list(map(float, pair))
        for pair in re.findall(r"loss (\S+) -> (\S+),", python("training.py"))
    )
    assert ours[1] < ours[0] / 2
    assert ours == pytest.approx(theirs, rel=1e-2)


def test_own_dialect():
    assert shell("own_dialect/run.sh") == "( 18, 18, 18, 18 )\n" * 2


@pytest.mark.parametrize("name", ["lowering.mlir", "verifier.mlir"])
def test_the_lit_suite_of_own_dialect_passes_outside_the_checkout(tmp_path, name):
    """With the suite's own substitutions, but our runner of RUN lines in place of lit."""
    suite, config = shutil.copytree(EXAMPLES / "own_dialect", tmp_path / "poly") / "test", Mock()
    config.substitutions = []
    with patch.dict("sys.modules", {"lit": Mock(), "lit.formats": Mock()}):
        runpy.run_path(str(suite / "lit.cfg.py"), {"config": config})
    path = suite / name
    path.write_text(path.read_text().replace(*config.substitutions[0]))
    run_lines.run_file(path, tmp_path)


def test_tuned_matmul():
    _, default, tuned = (part.splitlines() for part in shell("tuned_matmul.sh").split("== "))
    assert default[1] == tuned[1] and "GFLOP/s" in default[2] and "GFLOP/s" in tuned[2]
