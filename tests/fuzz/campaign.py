"""Running many cases in a process that may die, and writing down those that fail."""

import multiprocessing
import shlex
import signal
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np

from fuzz.cases import Fault, case_of, fault_of, opinion_of_xla, shrink

CASE_SECONDS = 20
"""Of processor time, after which a case counts as a hang."""
SHRINK_SECONDS = 40
DIED = Fault("the process crashes or hangs")
XLA_DIED, XLA_AGREES = Fault("XLA crashes or hangs"), Fault("XLA agrees with the interpreter")


def _with_deadline(function, argument):
    signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)
    return function(argument)


class Worker:
    """Another process, replaced when it dies."""

    def __init__(self):
        self._pool = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._pool:
            self._pool.shutdown()

    def call(self, function, argument, otherwise=DIED):
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self._pool.submit(_with_deadline, function, argument).result()
        except BrokenProcessPool:
            self._pool = None
            return otherwise


def run(seeds, folder, seconds, jobs, xla_every):
    """How many faults there were."""
    campaign = _Campaign(seeds, folder, time.monotonic() + seconds, xla_every)
    with ThreadPoolExecutor(jobs) as threads:
        try:
            for job in [threads.submit(campaign.work) for _ in range(jobs)]:
                job.result()
        finally:
            campaign.deadline = 0
    print(f"{campaign.count:,} programs from seed {seeds[0]}: {campaign.faults.total()} faults")
    for opinion, count in campaign.opinions.most_common():
        print(f"  {opinion}: {count:,}")
    return campaign.faults.total()


class _Campaign:
    def __init__(self, seeds, folder, deadline, xla_every):
        self.seeds, self.folder, self.deadline = iter(seeds), folder, deadline
        self.xla_every, self.count = xla_every, 0
        self.faults, self.opinions = Counter(), Counter()

    def work(self):
        with Worker() as worker, Worker() as xla:
            while time.monotonic() < self.deadline and (seed := next(self.seeds, None)) is not None:
                if fault := worker.call(_fault_of_seed, seed):
                    self._report(seed, fault, worker, xla)
                elif self.xla_every and seed % self.xla_every == 0:
                    self._consult(seed, xla)
                self.count += 1
                if self.count % 500 == 0:
                    print(f"{self.count:,} programs, {self.faults.total()} faults", flush=True)

    def _report(self, seed, fault, worker, xla):
        self.faults[fault.kind] += 1
        print(f"seed {seed}: {fault.kind}", flush=True)
        if self.faults[fault.kind] == 1 or "fails in" not in fault.kind:
            case, fault = _shrunk(worker, fault_of, case_of(seed), fault)
            opinion = xla.call(opinion_of_xla, case, XLA_DIED) or XLA_AGREES
            save(self.folder / f"{seed}.mlir", case, [*fault, *opinion])

    def _consult(self, seed, xla):
        """XLA is not always right, so a difference is kept to be read, and is not a fault."""
        opinion = xla.call(opinion_of_xla, case := case_of(seed), XLA_DIED) or XLA_AGREES
        self.opinions[opinion.kind] += 1
        if "differs" in opinion.kind:
            save(self.folder / "xla" / f"{seed}.mlir", *_shrunk(xla, opinion_of_xla, case, opinion))


def _fault_of_seed(seed):
    return fault_of(case_of(seed))


def _shrunk(worker, judge, case, fault):
    deadline, faults = time.monotonic() + SHRINK_SECONDS, [fault]

    def fails(candidate):
        found = time.monotonic() < deadline and worker.call(judge, candidate)
        if is_same := bool(found) and found.kind == fault.kind:
            faults.append(found)
        return is_same

    return shrink(case, fails), faults[-1]


def save(path, case, notes):
    path.parent.mkdir(parents=True, exist_ok=True)
    storable = [x if x.dtype.isbuiltin == 1 else x.astype(np.float32) for x in case.arguments]
    np.savez(inputs := path.with_suffix(".npz"), **{f"arg{i}": x for i, x in enumerate(storable)})
    flags = [*case.steps, f"--threads={case.threads}", f"--input={inputs}", str(path)]
    lines = "\n".join([f"hloopt-run {shlex.join(flags)}", *notes]).splitlines()
    path.write_text("".join(f"// {line}\n" for line in lines) + case.text)
    print(f"  see {path}", flush=True)
