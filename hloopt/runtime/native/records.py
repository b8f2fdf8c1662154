"""The memory that the runtime's routines share."""

from hloopt.core.machine import MOST_THREADS
from hloopt.runtime.native.routines import Cell, Field, Record, Routine, Word

LINE = 128
"""Bytes between words that different threads write."""
OPAQUE = 256
"""Room for any of pthread's types, or for a `struct sigaction`."""


class Process(Record):
    """There is one, and a forked child starts it afresh."""

    attention = Field(LINE)
    """The reasons for loops to poll: one for each call that is failing, and one for Ctrl-C."""
    gate = Field()
    """The loop's number << 32, its team's size << 16 (zero once closed), and the workers in it."""
    team = Field(LINE - 8)
    busy = Field()
    """Set while a loop has the workers. Any other loop runs on its own thread alone."""
    workers = Field(LINE - 8)
    asleep = Field()
    member_key = Field()
    """For each thread's `Member`."""
    stack_key = Field()
    """For the lowest address of each thread's stack."""
    openmp_parallel = Field()
    openmp_thread_number = Field(LINE - 32)
    """The system's `GOMP_parallel` and `omp_get_thread_num`, if they are loaded and usable."""
    watcher = Field()
    """The thread that takes Ctrl-C for its call."""
    interrupted = Field(LINE - 8)
    usual_action = Field(OPAQUE)
    """What the process does on Ctrl-C while there is no watcher."""
    mutex = Field(OPAQUE)
    wake_up = Field(OPAQUE)


class Call(Record):
    """One run of a program. The caller fills in the first six words, and zeroes the next four."""

    function = Field()
    threads = Field()
    stack = Field()
    """The bytes of stack that a thread must have left to take part."""
    headroom = Field()
    """The bytes of stack that a recursion or an `alloca` must leave."""
    openmp = Field()
    """Whether the system's OpenMP runtime provides the threads."""
    on_interrupt = Field()
    """Null, or a function that Ctrl-C calls on the caller's thread. True stops the program."""
    blocks = Field()
    """The list of what the program has allocated and not yet freed."""
    lock = Field()
    failure = Field()
    finished = Field()
    table = Field()
    """The start of the function's argument."""


class Team(Record):
    """One loop, or the whole of a call. It lives on the stack of the thread that starts it."""

    function = Field()
    data = Field()
    start = Field()
    end = Field()
    stride = Field()
    """From the first iteration of one unit to that of the next."""
    size = Field()
    call = Field()
    active = Field(LINE - 56)
    """How many of OpenMP's threads are at work in it."""
    shares = Field(LINE * MOST_THREADS)
    """For each thread, the end of its units << 32, and their start."""

    def share(self, index: Word) -> Cell:
        return Cell(self.r, self.shares.address + self.r.word(index) * LINE)


class Member(Record):
    """A thread's place in a team."""

    team = Field()
    index = Field()
    emptied = Field()
    """How many shares, starting with its own, it has found empty."""
    threads = Field(40)
    """How many a loop that it starts may use."""
    way_out = Field(512)
    """A jmp_buf."""


def this_process(r: Routine) -> Process:
    return Process(r, r.address("process"))


def this_member(r: Routine) -> Member:
    return Member(r, r.call("pthread_getspecific", this_process(r).member_key.get()))


def this_call(r: Routine) -> Call:
    return Call(r, Team(r, this_member(r).team.get()).call.get())
