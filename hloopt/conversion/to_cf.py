"""Structured loops and branches as blocks."""

from collections.abc import Callable, Sequence
from typing import Any

from hloopt.core import types
from hloopt.core.nodes import Block, Op, Region, Value
from hloopt.dialects import arith, cf, memref, omp, scf
from hloopt.dialects.builtin import Module
from hloopt.dialects.common.functions import FunctionLike


def convert_to_cf(module: Module) -> bool:
    owners = [op for op in module.descendants() if isinstance(op, FunctionLike | omp.LoopNest)]
    return sum(_Flattener(owner.regions[0]).run() for owner in owners) > 0


class _Flattener:
    """Rewrites one region, moving each op at most once."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.block = Block()

    def run(self) -> bool:
        if not any(type(op) in _LOWERINGS for block in self.region for op in block):
            return False
        for block in self.region.take_blocks():
            self.enter(block)
            self.pour(block)
        return True

    def enter(self, block: Block) -> Block:
        self.block = self.region.append(block)
        return block

    def pour(self, source: Block) -> Op:
        """Move a block's ops to the current place. Returns its terminator."""
        ops = source.contents()
        if source is self.block:  # What precedes the first structured op is in place.
            first = next((i for i, op in enumerate(ops) if type(op) in _LOWERINGS), len(ops) - 1)
            ops = [op.unlink() for op in ops[first:]]
        for op in ops:
            if (lowering := _LOWERINGS.get(type(op))) is None:
                self.block.insert(op, None)
            else:
                op.replace(lowering(self, op))
        return ops[-1]

    def inline(self, source: Block, arguments: Sequence[Value] = ()) -> list[Value]:
        """Run a block here. Returns what it yields."""
        for parameter, value in zip(source.args, arguments):
            parameter.replace_uses(value)
        return _take_operands(self.pour(source))

    def add(self, op: Op, like: Op) -> Op:
        return self.block.append(op.placed_like(like))

    def jump(self, target: Block, values: Sequence[Value], like: Op) -> None:
        self.add(cf.Br.build(values, targets=[target]), like)

    def count(
        self,
        op: Op,
        bounds: Sequence[Value],
        initial: Sequence[Value],
        body: Callable[[Sequence[Value]], Sequence[Value]],
    ) -> Sequence[Value]:
        """A loop that tests at its end, which is the form that LLVM's code generator wants."""
        lower, upper, step = bounds
        less = "ult" if getattr(op, "unsigned_cmp", False) else "slt"
        again, done = Block([lower.type, *_types(initial)]), Block(_types(initial))

        def go_on(counter: Value, values: Sequence[Value]) -> None:
            test = self.add(arith.CmpI.build(counter, upper, predicate=less), op).result
            self.add(cf.CondBr.build(test, [counter, *values], values, targets=[again, done]), op)

        first, last = arith.constant_of(lower), arith.constant_of(upper)
        if first is not None and last is not None and 0 <= first < last:
            self.jump(again, [lower, *initial], op)
        else:
            go_on(lower, initial)
        values = body(self.enter(again).args)
        go_on(self.add(arith.AddI.build(again.args[0], step), op).result, values)
        return self.enter(done).args

    def alternatives(
        self, op: Op, arms: Sequence[Block], regions: Sequence[Region]
    ) -> Sequence[Value]:
        done = Block(_types(op.results))
        for arm, region in zip(arms, regions):
            self.enter(arm)
            self.jump(done, () if region.is_empty else self.inline(region.entry), op)
        return self.enter(done).args


def _types(values: Sequence[Value]) -> list[types.Type]:
    return [value.type for value in values]


def _take_operands(terminator: Op) -> list[Value]:
    terminator.remove()
    return list(terminator.args)


def _for(f: _Flattener, op: scf.For) -> Sequence[Value]:
    return f.count(op, op.args[:3], op.initial, lambda values: f.inline(op.block, values))


def _parallel(f: _Flattener, op: scf.Parallel) -> Sequence[Value]:
    spaces = [*zip(op.lower_bound, op.upper_bound, op.step)]

    def nest(counters: Sequence[Value], totals: Sequence[Value]) -> Sequence[Value]:
        if len(counters) < len(spaces):
            space = spaces[len(counters)]
            return f.count(op, space, totals, lambda args: nest([*counters, args[0]], args[1:]))
        reducers = op.block.last.take_regions()
        pairs = zip(totals, f.inline(op.block, counters))
        return [f.inline(reducer.entry, pair)[0] for reducer, pair in zip(reducers, pairs)]

    return nest([], op.init_vals)


def _while(f: _Flattener, op: scf.While) -> Sequence[Value]:
    test, body, done = Block(_types(op.args)), Block(), Block()
    f.jump(test, op.args, op)
    condition, *values = f.inline(op.before.entry, f.enter(test).args)
    f.add(cf.CondBr.build(condition, targets=[body, done]), op)
    f.enter(body)
    f.jump(test, f.inline(op.after.entry, values), op)
    f.enter(done)
    return values


def _if(f: _Flattener, op: scf.If) -> Sequence[Value]:
    arms = [Block(), Block()]
    f.add(cf.CondBr.build(op.condition, targets=arms), op)
    return f.alternatives(op, arms, op.regions)


def _switch(f: _Flattener, op: scf.IndexSwitch) -> Sequence[Value]:
    arms = [Block() for _ in op.regions]
    flag = f.add(arith.IndexCast.build(op.arg, types=[types.i64]), op).result
    f.add(cf.Switch.of(flag, arms[0], dict(zip(op.cases, arms[1:]))), op)
    return f.alternatives(op, arms, op.regions)


def _region(f: _Flattener, op: Op) -> Sequence[Value]:
    done = Block(_types(op.results))
    f.jump(op.block, (), op)
    for block in op.regions[0].take_blocks():
        last = f.pour(f.enter(block))
        if isinstance(last, scf.Yield | memref.AllocaScopeReturn):
            f.jump(done, _take_operands(last), op)
    return f.enter(done).args


_LOWERINGS: dict[type[Op], Callable[[_Flattener, Any], Sequence[Value]]] = {
    scf.For: _for,
    scf.Parallel: _parallel,
    scf.While: _while,
    scf.If: _if,
    scf.IndexSwitch: _switch,
    scf.ExecuteRegion: _region,
    memref.AllocaScope: _region,
}
