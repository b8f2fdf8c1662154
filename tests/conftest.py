"""Collects the FileCheck tests, and offers the fixtures that several test files share."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import run_lines

ROOT = Path(__file__).parent.parent
CANNOT_BE_INSTALLED = re.compile(
    r"CUDA (driver|device)|x86-64|AVX|long double|glibc|/dev/full|shared folder|another run has"
)
"""Reasons to skip that lie in the machine, in files kept elsewhere, or in the version of JAX."""


def pytest_addoption(parser):
    description = "fail a test that skips for want of something that can be installed"
    parser.addoption("--forbid-skips", action="store_true", help=description)


def _without_needless_skip(report, config):
    if report.skipped and config.getoption("--forbid-skips") and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        if not CANNOT_BE_INSTALLED.search(reason):
            report.outcome, report.longrepr = "failed", f"{reason}, which --forbid-skips forbids"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _without_needless_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _without_needless_skip((yield), collector.config)


def pytest_configure(config):
    """Tests verify after every pass, and leave the user's cache alone."""
    cache = tempfile.TemporaryDirectory(prefix="hloopt-tests-")
    config.add_cleanup(cache.cleanup)
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    os.environ.update(HLOOPT_CACHE_DIR=cache.name, HLOOPT_VERIFY_EACH="1", HLOOPT_TRACEBACK="1")
    os.environ.pop("HLOOPT_BUNDLE_PATH", None)


def pytest_collect_file(file_path, parent):
    folders = [folder.name for folder in file_path.parents]
    if file_path.suffix == ".mlir" and "filecheck" in folders and "Inputs" not in folders:
        return FileCheckFile.from_parent(parent, path=file_path)
    return None


class FileCheckFile(pytest.File):
    def collect(self):
        yield FileCheckItem.from_parent(self, name=self.path.stem)


class FileCheckItem(pytest.Item):
    def runtest(self):
        if missing := run_lines.missing_requirements(self.path.read_text(errors="replace")):
            pytest.skip(f"needs {', '.join(missing)}")
        with tempfile.TemporaryDirectory() as scratch:
            run_lines.run_file(self.path, Path(scratch))

    def repr_failure(self, excinfo, style=None):
        if isinstance(excinfo.value, run_lines.Failure):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style="short")

    def reportinfo(self):
        return self.path, 0, self.name


@pytest.fixture(scope="session")
def shared():
    """The folder of sample inputs beside the repository."""
    if not (folder := ROOT.parent / "shared").is_dir():
        pytest.skip("needs the shared folder beside the repository")
    return folder


@pytest.fixture(scope="session")
def mlir_opt():
    """`mlir_opt(text, *flags)` is what mlir-opt-22 prints."""
    if not shutil.which("mlir-opt-22"):
        pytest.skip("needs mlir-opt-22")

    def run(text, *flags):
        command = ["mlir-opt-22", "--allow-unregistered-dialect", *flags]
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def cli():
    """`cli("hloopt", *args, stdin=text)` runs a command in this process."""

    def run(*argv, stdin=""):
        argv = list(map(str, argv))
        status, out, err = run_lines.invoke(argv, stdin.encode())
        return subprocess.CompletedProcess(argv, status, out.decode(), err.decode())

    return run


@pytest.fixture
def interruptible():
    """A job in the background ignores Ctrl-C, and so would the processes that it starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
