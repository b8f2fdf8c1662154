"""The memory that the runtime's routines share."""

from hloopt.codegen.image import ATTENTION
from hloopt.codegen.runtime_library.registers import Word
from hloopt.codegen.runtime_library.routines import Cell, Record, RecordField, Routine
from hloopt.core.machine import MOST_THREADS

LINE = 128
"""Bytes between words that different threads write."""
OPAQUE = 256
"""Room for any of pthread's types, or for a `struct sigaction`."""
MOST_CREWS = 8


class Crew(Record):
    """Workers that serve one loop at a time. Callers that overlap each take their own."""

    gate = RecordField()
    """The loop's number << 32, its team's size << 16 (zero once closed), and the workers in it."""
    team = RecordField(LINE - 8)
    busy = RecordField()
    """Set while a loop has it."""
    workers = RecordField(LINE - 8)
    asleep = RecordField(LINE)
    mutex = RecordField(OPAQUE)
    wake_up = RecordField(OPAQUE)


class Process(Record):
    """There is one, and a forked child starts it afresh."""

    attention = RecordField(LINE)
    """The reasons for loops to poll: one for each call that is failing, and one for Ctrl-C."""
    busy_crews = RecordField(LINE)
    member_key = RecordField()
    """For each thread's `TeamMember`."""
    stack_key = RecordField()
    """For the lowest address of each thread's stack."""
    ffi_bindings = RecordField()
    """The table of the kernels that XLA can call."""
    openmp_parallel = RecordField()
    openmp_thread_number = RecordField(LINE - 32)
    """The system's `GOMP_parallel` and `omp_get_thread_num`, if they are loaded and usable."""
    watcher = RecordField()
    """The thread that takes Ctrl-C for its call."""
    interrupted = RecordField(LINE - 8)
    usual_action = RecordField(OPAQUE)
    """What the process does on Ctrl-C while there is no watcher."""
    crews = RecordField(Crew.SIZE * MOST_CREWS)

    def crew(self, index: Word) -> Crew:
        return Crew(self.r, self.crews.address + index * Crew.SIZE)


class CallState(Record):
    """One run of a program. The caller fills in the first six words, and zeroes the next four."""

    function = RecordField()
    threads = RecordField()
    stack = RecordField()
    """The bytes of stack that a thread must have left to take part."""
    headroom = RecordField()
    """The bytes of stack that a recursion or an `alloca` must leave."""
    openmp = RecordField()
    """Whether the system's OpenMP runtime provides the threads."""
    on_interrupt = RecordField()
    """Null, or a function that Ctrl-C calls on the caller's thread. True stops the program."""
    blocks = RecordField()
    """The list of what the program has allocated and not yet freed."""
    lock = RecordField()
    failure = RecordField()
    finished = RecordField()
    table = RecordField()
    """The start of the function's argument."""


class Team(Record):
    """One loop, or the whole of a call. It lives on the stack of the thread that starts it."""

    function = RecordField()
    data = RecordField()
    start = RecordField()
    end = RecordField()
    stride = RecordField()
    """From the first iteration of one unit to that of the next."""
    size = RecordField()
    call = RecordField()
    active = RecordField(LINE - 56)
    """How many of OpenMP's threads are at work in it."""
    stocked = RecordField(-(-MOST_THREADS // (8 * LINE)) * LINE)
    """A bit for each share that may have units left."""
    shares = RecordField(LINE * MOST_THREADS)
    """For each thread, the end of its units << 32, and their start."""

    def share(self, index: Word) -> Cell:
        return Cell(self.r, self.shares.address + index * LINE)

    def stock(self, index: Word) -> Cell:
        """The bits of 64 shares."""
        return Cell(self.r, self.stocked.address + index * 8)


class TeamMember(Record):
    """A thread's place in a team."""

    team = RecordField()
    index = RecordField()
    source = RecordField()
    """The share that it takes units from, at first its own; -1 when none is left."""
    threads = RecordField(40)
    """How many a loop that it starts may use."""
    way_out = RecordField(512)
    """A jmp_buf."""


def this_process(r: Routine) -> Process:
    """Its symbol has the name of its first word."""
    return Process(r, r.address(ATTENTION))


def this_member(r: Routine) -> TeamMember:
    return TeamMember(r, r.call("pthread_getspecific", this_process(r).member_key.get()))


def this_call(r: Routine) -> CallState:
    return CallState(r, Team(r, this_member(r).team.get()).call.get())
