"""Runs a file's `// RUN:` lines as a shell with `pipefail` would, in this process where it can.

`%s` is the file, `%S` its folder and `%t` a scratch path. `not COMMAND` must exit with status 1.
`// REQUIRES: a, b` names programs or Python packages without which the file is skipped.
"""

import io
import re
import shlex
import shutil
import subprocess
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from importlib.util import find_spec
from unittest import mock

from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options

COMMANDS = {
    "hloopt": "hloopt.cli.opt",
    "hloopt-run": "hloopt.cli.run",
    "hloopt-reduce": "hloopt.cli.reduce",
}
WORD = re.compile(r"""2>&1|2>|[|<>]|&&|(?:"[^"]*"|'[^']*'|[^\s|<>"'])+""")


class Failure(Exception):
    """A RUN line did not succeed."""


def missing_requirements(text):
    lines = re.findall(r"^// REQUIRES:(.*)", text, re.MULTILINE)
    names = [name.strip() for line in lines for name in line.split(",")]
    return [n for n in names if not (shutil.which(n) or (n.isidentifier() and find_spec(n)))]


def run_lines(text):
    joined = re.sub(r"\\\n// RUN:", " ", text)
    return [line.strip() for line in re.findall(r"^// RUN:(.*)", joined, re.MULTILINE)]


def run_file(path, scratch):
    lines = run_lines(path.read_text(errors="replace"))
    if not lines:
        raise Failure("there is no RUN line")
    places = {"%s": path, "%S": path.parent, "%t": scratch / "t", "%%": "%"}
    for line in lines:
        run_line(re.sub("%[sSt%]", lambda match: str(places[match[0]]), line))


def run_line(line):
    """Returns what the last command wrote to its standard output."""
    data = b""
    for pipeline in _split(WORD.findall(line), "&&"):
        data = b""
        for words in _split(pipeline, "|"):
            data = _run_command(words, data, line)
    return data


def _split(words, separator):
    groups = [[]]
    for word in words:
        if word == separator:
            groups.append([])
        else:
            groups[-1].append(word)
    return groups


def _run_command(words, data, line):
    argv, files, rest = [], {}, iter(words)
    for word in rest:
        if word in ("<", ">", "2>"):
            files[word] = shlex.split(next(rest))[0]
        elif word != "2>&1":
            argv += shlex.split(word)
    expected = int(argv[0] == "not")
    if "<" in files:
        with open(files["<"], "rb") as file:
            data = file.read()
    status, out, err = invoke(argv[expected:], data, merge="2>&1" in words)
    if status != expected:
        shown = (
            out[-4000:] * ("2>&1" in words or "check" in argv[0].lower()) + err[-8000:]
        ).decode(errors="replace")
        raise Failure(f"RUN: {line}\n{argv[expected]} exited with {status}\n{shown}")
    for key, content in ((">", out), ("2>", err)):
        if key in files:
            with open(files[key], "wb") as file:
                file.write(content)
    return b"" if ">" in files else out


class _Stream(io.BytesIO):
    """A pipe's end that survives its wrappers, which filecheck closes."""

    def close(self):
        pass


def invoke(argv, data=b"", merge=False):
    """The exit status, standard output and standard error of one command."""
    if argv[0] not in (*COMMANDS, "filecheck", "FileCheck"):
        errors = subprocess.STDOUT if merge else subprocess.PIPE
        done = subprocess.run(argv, input=data, stdout=subprocess.PIPE, stderr=errors)
        return done.returncode, done.stdout, done.stderr or b""
    stdin, out, err = (
        io.TextIOWrapper(_Stream(start), "utf-8", "replace", write_through=True)
        for start in (data, b"", b"")
    )
    with (
        mock.patch("sys.stdin", stdin),
        redirect_stdout(out),
        redirect_stderr(out if merge else err),
    ):
        if argv[0] in COMMANDS:
            status = import_module(COMMANDS[argv[0]]).command.status_of(argv[1:])
        else:
            status = Matcher.from_opts(parse_argv_options(list(argv))).run()
    return status, out.buffer.getvalue(), err.buffer.getvalue()
