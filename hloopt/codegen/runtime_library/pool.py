"""The embedded thread pool.

A loop is cut into units, and each thread of its team gets a contiguous share of them. It takes
its own from the front, then steals others' from the back. So the thread that started the loop
can finish it alone, and waits only for workers that have actually joined.

Two edges order a loop's data. Opening the gate releases the team and the loop's inputs, and a
worker acquires them as it enters. Leaving releases its results, and the caller acquires them as it
sees the gate empty. Claims of units publish nothing, so they need only be atomic.
"""

from collections.abc import Sequence

from hloopt.codegen.image import WORKER_STACK
from hloopt.codegen.runtime_library.calls import poll_if_asked, wait_for_threads
from hloopt.codegen.runtime_library.records import (
    MOST_CREWS,
    CallState,
    Team,
    this_call,
    this_member,
    this_process,
)
from hloopt.codegen.runtime_library.registers import I32, I64, Register, Word
from hloopt.codegen.runtime_library.routines import (
    ACQUIRE,
    RELAXED,
    RELEASE,
    Cell,
    Routine,
    routine,
)
from hloopt.codegen.runtime_library.system import SPINS, YIELDS, pause
from hloopt.targets.target import host

_UNITS = 64
"""The most units in one thread's share."""
_LOW = (1 << 32) - 1


# Workers


@routine
def serve(r: Routine, place: Register) -> None:
    """`place` is the number of the worker's crew << 16, and its index in that."""
    crew, index = this_process(r).crew(place >> 16), place & 0xFFFF

    def sleep(gate: Register) -> None:
        r.call("pthread_mutex_lock", crew.mutex.address)
        # The caller writes `gate` and then reads `asleep`. Only if all four accesses are
        # sequentially consistent must one of the two threads see the other's write.
        crew.asleep.add(1)
        with r.when((crew.gate.get() >> 32).eq(gate >> 32)):
            r.call("pthread_cond_wait", crew.wake_up.address, crew.mutex.address)
        r.call("pthread_mutex_unlock", crew.mutex.address)

    def admits(gate: Register) -> Register:
        return index < (gate >> 16 & 0xFFFF)

    def enter() -> Register:
        # An addition never has to be tried again, however many workers come at once.
        gate = crew.gate.add(1, ACQUIRE)
        with r.when(admits(gate)):
            r.call("hloopt_work", crew.team.get(RELAXED), index, 1)
        crew.gate.add(-1, RELEASE)
        return gate >> 32

    def step(done: Register, idle: Register) -> Sequence[Word]:
        gate = crew.gate.get(RELAXED)  # Only a hint: `enter` looks again.
        wanted = (gate >> 32).ne(done) & admits(gate)
        entered, tired = r.choose(wanted, enter), ~wanted & (idle >= SPINS + YIELDS)
        with r.when(tired):
            sleep(gate)
        with r.when(~wanted & ~tired):
            pause(r, idle)
        return [wanted.select(entered, done), (wanted | tired).select(0, idle + 1)]

    r.repeat([0, 0], lambda done, idle: idle >= 0, step)


@routine
def take_crew(r: Routine) -> Word:
    """The number of the first that is free, or `MOST_CREWS`. So a lone caller keeps its workers.
    It acquires what the last loop released by clearing `busy`."""

    def is_taken(number: Register) -> Register:
        busy = this_process(r).crew(number).busy
        return r.choose(number < MOST_CREWS, lambda: ~busy.change(0, 1, ACQUIRE))

    return r.repeat([0], is_taken, lambda number: [number + 1])[0]


@routine
def start_workers(r: Routine, number: Register, wanted: Register) -> Word:
    """Until a crew has this many, or the system refuses. Returns their count."""
    crew = this_process(r).crew(number)

    def start(count: Register, _: Register) -> Sequence[Word]:
        place = (number << 16) + count + 1
        thread = r.call("hloopt_start_thread", r.address("hloopt_serve"), place, WORKER_STACK)
        count = count + thread.ne(0).to(I64)
        crew.workers.set(count)
        return [count, thread.ne(0).select(wanted, count)]

    return r.repeat([crew.workers.get(), wanted], lambda count, goal: count < goal, start)[0]


@routine
def reset(r: Routine) -> None:
    """Forget all other threads. A forked child has none, though libgomp would wait for them."""
    pool = this_process(r)

    def disband(number: Register) -> Sequence[Word]:
        (crew := pool.crew(number)).fill(gate=0, busy=0, workers=0, asleep=0)
        r.call("pthread_mutex_init", crew.mutex.address, 0)
        r.call("pthread_cond_init", crew.wake_up.address, 0)
        return [number + 1]

    pool.fill(attention=0, interrupted=0, busy_crews=0, openmp_parallel=0)
    r.repeat([0], lambda number: number < MOST_CREWS, disband)
    with r.when(pool.watcher.get().ne(0)):
        r.call("hloopt_stop_watching")


@routine
def initialize(r: Routine) -> None:
    r.call("pthread_key_create", this_process(r).member_key.address, 0)
    r.call("pthread_key_create", this_process(r).stack_key.address, 0)
    r.call("hloopt_reset")


@routine
def run_on_workers(r: Routine, number: Register, team_at: Register) -> None:
    crew, team = this_process(r).crew(number), Team(r, team_at)
    size = team.size.get()
    crew.team.set(team_at)
    crew.gate.add((size << 16) + (1 << 32))  # See `sleep` for the order.
    with r.when(crew.asleep.get().ne(0)):
        r.call("pthread_mutex_lock", crew.mutex.address)
        crew.asleep.set(0)
        r.call("pthread_mutex_unlock", crew.mutex.address)
        r.call("pthread_cond_broadcast", crew.wake_up.address)
    r.call("hloopt_work", team_at, 0, 1)
    # Changes of one word have one order, so each worker is either counted or turned away.
    crew.gate.add(-(size << 16), RELAXED)
    wait_for_threads(r, team.call.get(), lambda: (crew.gate.get(ACQUIRE) & 0xFFFF).ne(0))
    this_process(r).busy_crews.add(-1, RELAXED)
    crew.busy.set(0)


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
    pooled = (wanted > 1) & ~openmp
    crew = r.choose(pooled, lambda: r.call("hloopt_take_crew"))
    shared = pooled & (crew < MOST_CREWS)

    def team_size() -> Register:
        """Loops that overlap divide the cores. Their count is only advice, so it needs no order."""
        loops = pool.busy_crews.add(1, RELAXED) + 1
        fair = wanted.min((wanted.max(host().cores) / loops).max(2))
        return fair.min(r.call("hloopt_start_workers", crew, fair - 1) + 1)

    size = openmp.select(wanted, r.choose(shared, team_size).max(1))
    grain = (count - 1) / (shared | openmp).select(size * _UNITS, 1) + 1
    units = (count - 1) / grain + 1
    team.fill(function=function, data=data, start=start, end=end, stride=grain * step, size=size)
    team.fill(call=call.address, active=0)
    r.each(size, lambda i: team.share(i).set(units * (i + 1) / size << 32 | units * i / size))
    r.each((size + 63) >> 6, lambda i: team.stock(i).set(_low_bits(size - i * 64)))

    with r.when(shared):
        r.call("hloopt_run_on_workers", crew, team.address)
    with r.when(openmp):
        r.call(parallel, r.address("hloopt_join_from_openmp"), team.address, size, 0)
    with r.when(~shared & ~openmp):
        r.call("hloopt_work", team.address, 0, 1)
    with r.when(call.failure.get().ne(0)):
        r.call("hloopt_fail", call.failure.get())


def _low_bits(count: Register) -> Register:
    others = count.function.instruction(I64, f"shl i64 -1, {count}")
    return (count < 64).select(~others, -1)


@routine
def find_share(r: Routine, team_at: Register, empty: Register) -> Word:
    """Strike off an empty share. Returns the next that may have units left, or -1.

    One word tells of 64 shares. A bit that is seen too late costs only another look, and none is
    cleared early, so no order is needed.
    """
    team, word = Team(r, team_at), empty >> 6
    words, before = (team.size.get(RELAXED) + 63) >> 6, _low_bits(empty & 63)
    with r.when((team.stock(word).get(RELAXED) & (before + 1)).ne(0)):
        team.stock(word).clear(before + 1, RELAXED)

    def look(step: Register, _: Register) -> Sequence[Word]:
        at = (word + step < words).select(word + step, word + step - words)
        # Thieves start from their own places, and so go to different shares.
        bits = team.stock(at).get(RELAXED) & step.eq(0).select(~before, -1)
        first = r.instruction(I64, f"call i64 @llvm.cttz.i64({bits.typed}, i1 0)")
        return [step + 1, bits.eq(0).select(-1, at * 64 + first)]

    return r.repeat([0, -1], lambda step, found: (step <= words) & (found < 0), look)[1]


@routine
def next_run(r: Routine, first_at: Register, end_at: Register) -> Word:
    """Claim one unit. Returns whether any was left."""
    poll_if_asked(r)
    member = this_member(r)
    team, index = Team(r, member.team.get()), member.index.get()

    def claim(source: Register, _: Register) -> Sequence[Word]:
        share, own = team.share(source), source.eq(index)
        units = share.get(RELAXED)
        front, back = units & _LOW, units >> 32
        fewer = own.select(units + 1, units - (1 << 32))
        won = r.choose(front < back, lambda: share.change(units, fewer, RELAXED))
        other = r.choose(front >= back, lambda: r.call("hloopt_find_share", team.address, source))
        return [(front < back).select(source, other), won.select(own.select(front, back - 1), -1)]

    state: list[Word] = [member.source.get(), -1]
    source, unit = r.repeat(state, lambda source, unit: (source >= 0) & (unit < 0), claim)
    member.source.set(source)
    first, end = team.start.get() + unit * team.stride.get(), team.end.get()
    Cell(r, first_at).set(first)
    Cell(r, end_at).set((first + team.stride.get()).min(end))
    return ((unit >= 0) & (first < end)).to(I64)


@routine
def end_loop(r: Routine) -> None:
    """`start_loop` does the joining."""
