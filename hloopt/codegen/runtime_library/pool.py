"""The embedded thread pool.

A loop is cut into units, and each thread of its team gets a contiguous share of them. It takes
its own from the front, then steals others' from the back. So the thread that started the loop
can finish it alone, and waits only for workers that have actually joined.
"""

from collections.abc import Sequence

from hloopt.codegen.image import WORKER_STACK
from hloopt.codegen.runtime_library.calls import poll_if_asked, wait_for_threads
from hloopt.codegen.runtime_library.records import (
    CallState,
    Team,
    this_call,
    this_member,
    this_process,
)
from hloopt.codegen.runtime_library.registers import I32, I64, Register, Word
from hloopt.codegen.runtime_library.routines import Cell, Routine, routine
from hloopt.codegen.runtime_library.system import SPINS, YIELDS, pause

_UNITS = 64
"""The most units in one thread's share."""
_LOW = (1 << 32) - 1


# Workers


@routine
def serve(r: Routine, index: Register) -> None:
    pool = this_process(r)

    def sleep(gate: Register) -> None:
        r.call("pthread_mutex_lock", pool.mutex.address)
        pool.asleep.add(1)
        with r.when((pool.gate.get() >> 32).eq(gate >> 32)):
            r.call("pthread_cond_wait", pool.wake_up.address, pool.mutex.address)
        r.call("pthread_mutex_unlock", pool.mutex.address)

    def step(done: Register, idle: Register) -> Sequence[Word]:
        gate = pool.gate.get()
        wanted = (gate >> 32).ne(done) & (index < (gate >> 16 & 0xFFFF))
        joined = r.choose(wanted, lambda: pool.gate.change(gate, gate + 1))
        tired = ~wanted & (idle >= SPINS + YIELDS)
        with r.when(joined):
            r.call("hloopt_work", pool.team.get(), index, 1)
            pool.gate.add(-1)
        with r.when(tired):
            sleep(gate)
        with r.when(~wanted & ~tired):
            pause(r, idle)
        return [joined.select(gate >> 32, done), (joined | tired).select(0, idle + 1)]

    r.repeat([0, 0], lambda done, idle: idle >= 0, step)


@routine
def start_workers(r: Routine, wanted: Register) -> Word:
    """Until there are this many, or the system refuses. Returns their number."""
    pool = this_process(r)

    def start(count: Register, _: Register) -> Sequence[Word]:
        thread = r.call("hloopt_start_thread", r.address("hloopt_serve"), count + 1, WORKER_STACK)
        count = count + thread.ne(0).to(I64)
        pool.workers.set(count)
        return [count, thread.ne(0).select(wanted, count)]

    return r.repeat([pool.workers.get(), wanted], lambda count, goal: count < goal, start)[0]


@routine
def reset(r: Routine) -> None:
    """Forget all other threads. A forked child has none, though libgomp would wait for them."""
    pool = this_process(r)
    pool.fill(attention=0, interrupted=0, gate=0, busy=0, workers=0, asleep=0, openmp_parallel=0)
    r.call("pthread_mutex_init", pool.mutex.address, 0)
    r.call("pthread_cond_init", pool.wake_up.address, 0)
    with r.when(pool.watcher.get().ne(0)):
        r.call("hloopt_stop_watching")


@routine
def initialize(r: Routine) -> None:
    r.call("pthread_key_create", this_process(r).member_key.address, 0)
    r.call("pthread_key_create", this_process(r).stack_key.address, 0)
    r.call("hloopt_reset")


@routine
def run_on_workers(r: Routine, team_at: Register) -> None:
    pool, team = this_process(r), Team(r, team_at)
    size = team.size.get()
    pool.team.set(team_at)
    pool.gate.add((size << 16) + (1 << 32))
    with r.when(pool.asleep.get().ne(0)):
        r.call("pthread_mutex_lock", pool.mutex.address)
        pool.asleep.set(0)
        r.call("pthread_mutex_unlock", pool.mutex.address)
        r.call("pthread_cond_broadcast", pool.wake_up.address)
    r.call("hloopt_work", team_at, 0, 1)
    pool.gate.add(-(size << 16))
    wait_for_threads(r, team.call.get(), lambda: (pool.gate.get() & 0xFFFF).ne(0))
    pool.busy.set(0)


# The system's OpenMP threads, in place of the workers


@routine
def use_openmp(r: Routine, parallel: Register, thread_number: Register) -> None:
    this_process(r).fill(openmp_thread_number=thread_number, openmp_parallel=parallel)


@routine
def join_from_openmp(r: Routine, team_at: Register) -> None:
    """A thread whose stack is too small leaves its share to the others."""
    team = Team(r, team_at)
    index = r.call(this_process(r).openmp_thread_number.get()).to(I32).to(I64)
    team.active.add(1)
    with r.when(
        index.eq(0) | (r.call("hloopt_stack_left") >= CallState(r, team.call.get()).stack.get())
    ):
        r.call("hloopt_work", team_at, index, 1)
    team.active.add(-1)
    with r.when(index.eq(0)):
        wait_for_threads(r, team.call.get(), lambda: team.active.get().ne(0))


# What a program's parallel loops call


@routine
def start_loop(
    r: Routine,
    function: Register,
    data: Register,
    _: Register,
    start: Register,
    end: Register,
    step: Register,
) -> None:
    pool, call, team = this_process(r), this_call(r), Team(r)
    count = ((end - start + step - 1) / step).max(1)
    wanted = this_member(r).threads.get().min(count)
    parallel = pool.openmp_parallel.get()
    openmp = (wanted > 1) & call.openmp.get().ne(0) & parallel.ne(0)
    shared = r.choose((wanted > 1) & ~openmp, lambda: pool.busy.change(0, 1))
    workers = r.choose(shared, lambda: r.call("hloopt_start_workers", wanted - 1))
    size = openmp.select(wanted, wanted.min(workers + 1))
    grain = (count - 1) / (shared | openmp).select(size * _UNITS, 1) + 1
    units = (count - 1) / grain + 1
    team.fill(function=function, data=data, start=start, end=end, stride=grain * step, size=size)
    team.fill(call=call.address, active=0)
    r.each(size, lambda i: team.share(i).set(units * (i + 1) / size << 32 | units * i / size))

    with r.when(shared):
        r.call("hloopt_run_on_workers", team.address)
    with r.when(openmp):
        r.call(parallel, r.address("hloopt_join_from_openmp"), team.address, size, 0)
    with r.when(~shared & ~openmp):
        r.call("hloopt_work", team.address, 0, 1)
    with r.when(call.failure.get().ne(0)):
        r.call("hloopt_fail", call.failure.get())


@routine
def next_run(r: Routine, first_at: Register, end_at: Register) -> Word:
    """Claim one unit. Returns whether any was left."""
    poll_if_asked(r)
    member = this_member(r)
    team, index = Team(r, member.team.get()), member.index.get()
    size = team.size.get()

    def claim(emptied: Register, _: Register) -> Sequence[Word]:
        other = index + emptied
        share, own = team.share((other < size).select(other, other - size)), emptied.eq(0)
        units = share.get()
        front, back = units & _LOW, units >> 32
        fewer = own.select(units + 1, units - (1 << 32))
        won = r.choose(front < back, lambda: share.change(units, fewer))
        return [emptied + (front >= back).to(I64), won.select(own.select(front, back - 1), -1)]

    state: list[Word] = [member.emptied.get(), -1]
    emptied, unit = r.repeat(state, lambda emptied, unit: (emptied < size) & (unit < 0), claim)
    member.emptied.set(emptied)
    first, end = team.start.get() + unit * team.stride.get(), team.end.get()
    Cell(r, first_at).set(first)
    Cell(r, end_at).set((first + team.stride.get()).min(end))
    return ((unit >= 0) & (first < end)).to(I64)


@routine
def end_loop(r: Routine) -> None:
    """`start_loop` does the joining."""
