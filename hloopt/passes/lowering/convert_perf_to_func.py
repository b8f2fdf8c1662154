# /// pass
# summary = "Turn timers into calls of the system's clock, and sinks into stores that must stay."
# stage = "lowering"
# accepts = "buffer"
# acts-on = ["perf."]
# ///

import time
from math import prod

from hloopt.core import types
from hloopt.core.nodes import Op
from hloopt.dialects import memref, perf, vector
from hloopt.dialects.builtin import Module
from hloopt.emit import Term
from hloopt.emit.c_calls import CCalls


def run(module: Module) -> bool:
    ops = [
        op
        for op in module.descendants()
        if isinstance(op, (perf.StartTimer, perf.StopTimer, perf.Sink))
    ]
    foreign = CCalls(module)
    for op in ops:
        if isinstance(op, perf.StartTimer) and any(
            not isinstance(user, perf.StopTimer) for user in op.result.users
        ):
            raise op.error("can be compiled only if its timer goes straight to perf.stop_timer")
    for op in ops:
        foreign.move_before(op)
        if isinstance(op, perf.Sink):
            _sink(foreign, op)
        elif isinstance(op, perf.StartTimer):
            op.replace([_nanoseconds(foreign).value])
        else:
            op.replace([((_nanoseconds(foreign) - op.args[0]).to(types.f64) / 1e9).value])
    return bool(ops)


def _nanoseconds(f: CCalls) -> Term:
    b = f.b
    record = b(memref.Alloca, (), (), to=types.memref([2], types.i64))
    f.call(
        "clock_gettime",
        [b.constant(time.CLOCK_MONOTONIC, types.i32), f.address(record)],
        [types.i32],
    )
    seconds, rest = (Term(b, b(memref.Load, record, [b.index(i)])) for i in range(2))
    return seconds * 10**9 + rest


def _sink(f: CCalls, op: Op) -> None:
    """Once a buffer's address is in a public global, every write to the buffer can be seen."""
    b, (value,) = f.b, op.args
    if types.is_memref(value.type):
        value = f.address(value)
    sink = f.variable("perf_sink", [0] * max(1, prod(value.shape)), value.element, constant=False)
    if types.is_vector(value.type):
        row = b(vector.ShapeCast, value, to=types.vector(sink.shape, value.element))
        b.add(vector.Store.build(row, sink, [b.index(0)]))
    else:
        b.add(memref.Store.build(value, sink, [b.index(0)]))
    op.remove()
