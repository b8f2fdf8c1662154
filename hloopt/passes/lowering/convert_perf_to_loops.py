# /// pass
# summary = "Rewrite each perf.bench as an scf.for between a timer's start and stop."
# acts-on = ["perf.bench"]
# ///

from hloopt.core import types
from hloopt.core.nodes import Op
from hloopt.dialects import perf
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder, Term


def run(module: Module) -> bool:
    benches = module.find(perf.Bench)
    for op in benches:
        _expand(Builder.before(op), op)
    return bool(benches)


def _expand(b: Builder, op: Op) -> None:
    (count, *initial), (*body, last) = op.args, op.block
    trips, timer = Term(b, count).to(types.index).value, b(perf.StartTimer)
    with b.loop(0, trips, carried=initial) as loop:
        for old, new in zip(op.block.args, loop.carried):
            old.replace_uses(new)
        for inner in body:
            b.add(inner)
        loop.carried = list(last.args)
    op.replace([b(perf.StopTimer, timer), *loop.carried])
