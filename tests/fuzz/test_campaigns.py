"""Each campaign briefly, and that its parts notice what they are there for."""

import ctypes
import mmap
import random
import shlex

import numpy as np
import programs as p
import pytest

import hloopt
from fuzz import parsers
from fuzz.campaign import DIED, Worker, examine, save
from fuzz.cases import Case, fault_of, shrink, tolerance_for
from fuzz.guards import call_guarded, guarded
from fuzz.kinds import WEIGHTS, case_of


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker


SEEDS = {kind: range(1) for kind in WEIGHTS} | {"ops": range(8)}


@pytest.mark.parametrize(("kind", "seed"), [(k, seed) for k in SEEDS for seed in SEEDS[k]])
def test_program(worker, kind, seed):
    fault, _, passes = worker.call(examine, (kind, seed), (DIED, 0, ()))
    assert fault is None and passes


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


def test_a_result_meets_a_guard_too():
    text = p.program(lambda: -p.ELEMENTS["i8"][3])
    [result] = call_guarded(hloopt.compile(text), [np.ones(3, np.int8)], True, {})
    assert (result.ctypes.data + result.nbytes) % mmap.PAGESIZE == 0


def test_a_wrong_answer_is_noticed_and_shrunk(monkeypatch):
    compile_ = hloopt.compile
    monkeypatch.setattr(
        hloopt, "compile", lambda text, *_, **__: compile_(text.replace(".multiply", ".add"))
    )
    cases = (Case(*case_of("ops", seed)[:2]) for seed in range(200))
    cases = (case for case in cases if ".multiply" in case.text)
    case = next(case for case in cases if 12 < case.text.count("\n") < 20 and fault_of(case))
    small = shrink(case, lambda case: ".multiply" in case.text and fault_of(case))
    assert fault_of(small).kind == "native code gives another answer"
    assert small.text.count("\n") < 10


@pytest.mark.parametrize("seed", range(2))
def test_a_saved_case_runs_by_its_first_line(tmp_path, cli, seed):
    save(path := tmp_path / "case.mlir", case_of("ops", seed), ["a note"])
    done = cli(*shlex.split(path.read_text().splitlines()[0])[1:])
    assert (done.returncode, done.stderr) == (0, "")


def test_only_numbers_that_outgrow_f32_get_a_tolerance():
    case = Case("", [], may_grow=True)
    assert tolerance_for(case, [np.float32([2**24 - 1, np.inf]), np.int32([2**30])]) == 0
    assert tolerance_for(case, [np.float32([-(2**24)])]) > 0
    assert tolerance_for(case._replace(may_grow=False), [np.float32([2**24])]) == 0
