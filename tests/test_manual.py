"""The commands and code in the README and docs/ work as shown, and their links lead somewhere."""

import inspect
import re
import shlex
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import hloopt

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text()
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page, *languages):
    return [body for language, body in FENCED.findall(PAGES[page]) if language in languages]


def prose(page):
    return FENCED.sub("", PAGES[page])


def commands():
    """Each of our commands that names an input, in a shell block or in running text."""
    for page in PAGES:
        lines = "".join(blocks(page, "sh", "bash")).replace("\\\n", " ").splitlines()
        for line in [*lines, *re.findall(r"`([^`\n]+)`", prose(page))]:
            if re.match(r"(hloopt|hloopt-run|xdsl-opt) .*\.mlir\b", line):
                yield re.sub(r"\s+#.*", "", line)


def is_complete(command):
    return all((ROOT / word).is_file() for word in re.findall(r"(?<!-o) (\S+\.mlir)\b", command))


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("command", sorted(filter(is_complete, set(commands()))))
def test_a_command_on_an_example_runs(clone, command):
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout or len(list(clone.iterdir())) > 1


@pytest.mark.parametrize(
    "command", sorted({c for c in commands() if not is_complete(c) and "$(" not in c})
)
def test_a_command_on_a_file_of_ones_own_has_valid_flags(clone, cli, command):
    words = shlex.split(command.partition(" | ")[0].partition(" > ")[0])
    words = ["-" if word.endswith(".mlir") else word for word in words]
    done = cli(*words, "--print-pipeline")
    assert (done.returncode, done.stderr) == (0, "")


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each link within the project."""
    for target in re.findall(r"\]\(([^):\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = target.partition("#")
        path = ((ROOT / page).parent / name).resolve() if name else ROOT / page
        yield path.relative_to(ROOT.resolve()).as_posix(), anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_and_paths_lead_somewhere(page):
    for name, anchor in links(page):
        assert (ROOT / name).exists()
        assert not anchor or anchor in anchors(name)
    folders = "hloopt|bundles|examples|tests|benchmarks|docs"
    paths = re.findall(rf"`((?:{folders})/[a-z0-9_./-]*)`", prose(page))  # NAME is any name.
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {name for name, _ in links("README.md")} == {"README.md"}


def test_the_readmes_before_and_after_is_real(clone, cli):
    command = next(line for line in commands() if "gradient_clutter" in line)
    before = cli("hloopt", "examples/gradient_clutter.mlir").stdout
    after = cli(*shlex.split(command)).stdout
    counts = re.search(r"(\d+) ops become (\d+)", PAGES["README.md"]).groups()
    assert (before.count(" = stablehlo."), after.count(" = stablehlo.")) == tuple(map(int, counts))
    texts = (clone / "examples/gradient_clutter.mlir").read_text(), after
    for excerpt, text in zip(blocks("README.md", "mlir"), texts):
        assert all(line.removesuffix("...") in text for line in excerpt.splitlines())


def test_the_readmes_python_runs():
    pytest.importorskip("jax")
    with import_module("hloopt.jax").enable():  # Its end undoes the README's own.
        exec("".join(blocks("README.md", "python")), names := {})
    assert "stablehlo.concatenate" in names["smaller"]
    np.testing.assert_allclose([names["native"], names["result"]], [names["expected"]] * 2, 1e-5)


def test_the_error_and_the_examples_are_quoted_truly(clone, cli):
    command, shown = blocks("docs/bundles.md", "console")[0].splitlines()
    assert cli(*shlex.split(command)[1:]).stderr.splitlines()[0] == shown
    assert (ROOT / "examples/bundles/tidy.toml").read_text() in blocks("docs/bundles.md", "toml")
    own_pass = (ROOT / "examples/bundles/drop_attribute.py").read_text()
    assert own_pass in blocks("docs/bundles.md", "python")


def test_the_code_about_jax_runs(capsys):
    pytest.importorskip("jax")
    exec("".join(blocks("docs/jax.md", "python")), {})
    printed = capsys.readouterr().out
    assert printed.count("{'w': Array(") == 3
    assert "stablehlo.tanh" in printed


@pytest.mark.filterwarnings("ignore:.*(pallas_call|Triton).* is deprecated")
@pytest.mark.parametrize(
    ("row", "back_end"), [("Mosaic TPU", "tpu"), ("Mosaic GPU", "mosaic_gpu"), ("Triton", "triton")]
)
def test_the_counts_of_ops_in_pallas_kernels_are_real(row, back_end):
    from cleanup.test_pallas import embedded, lower, repeats

    if pytest.importorskip("jax").__version_info__ >= (0, 11):
        pytest.skip("another run has the JAX that the page names")
    assert inspect.getsource(repeats) in blocks("docs/pallas.md", "python")
    plain = lower(back_end)
    before, after = (embedded(t)[1] for t in (plain, hloopt.optimize(plain, "--pallas-dedup")))
    assert f"| {row} | {before.total()} | {after.total()} |" in PAGES["docs/pallas.md"]
