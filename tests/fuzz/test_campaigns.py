"""Each campaign briefly, and that its parts notice what they are there for."""

import ctypes
import random
import shlex

import numpy as np
import pytest

import hloopt
from fuzz import parsers
from fuzz.campaign import DIED, Worker, save
from fuzz.cases import case_of, fault_of, shrink
from fuzz.guards import guarded


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker


@pytest.mark.parametrize("seed", range(60))
def test_program(worker, seed):
    assert worker.call(fault_of, case_of(seed)) is None


@pytest.mark.parametrize("parser", range(3), ids=["program", "pipeline", "bundle"])
def test_parser(parser):
    samples, rng = [s for s in parsers.samples() if s[0] == parser], random.Random(parser)
    for sample in samples * (parser > 0):
        parsers.check(sample)
    for seed in range(300):
        parsers.check(parsers.mutated(rng.choice(samples), seed))


def touch(offset):
    array = guarded((3,), np.int8, at_end=offset >= 0)
    return ctypes.string_at(array.ctypes.data + offset, 1)


def test_a_stray_access_is_noticed(worker):
    assert [worker.call(touch, offset) for offset in (2, 3, -1)] == [b"\xff", DIED, DIED]


def test_a_wrong_answer_is_noticed_and_shrunk(monkeypatch):
    compile_ = hloopt.compile
    monkeypatch.setattr(
        hloopt, "compile", lambda text, *_, **__: compile_(text.replace(".multiply", ".add"))
    )
    cases = (case for case in map(case_of, range(200)) if ".multiply" in case.text)
    case = next(case for case in cases if 12 < case.text.count("\n") < 20 and fault_of(case))
    small = shrink(case, lambda case: ".multiply" in case.text and fault_of(case))
    assert fault_of(small).kind == "native code gives another answer"
    assert small.text.count("\n") < 10


@pytest.mark.parametrize("seed", range(4))
def test_a_saved_case_runs_by_its_first_line(tmp_path, cli, seed):
    save(path := tmp_path / "case.mlir", case_of(seed), ["a note"])
    done = cli(*shlex.split(path.read_text().splitlines()[0])[1:])
    assert (done.returncode, done.stderr) == (0, "")
