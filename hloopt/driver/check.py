"""`--check`: compare answers before and after, and track a difference down to a pass and a rule.

Passes depend on the IR alone, so any state on the way can be had again from a copy of the input.
"""

import shlex
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO

from hloopt.analysis import remarks
from hloopt.analysis.remarks import Remark
from hloopt.analysis.symbols import Namer, symbol_table
from hloopt.core.nodes import Block, Op, Value
from hloopt.dialects import func
from hloopt.dialects.builtin import Module
from hloopt.driver.behaviour import Compile
from hloopt.driver.comparison import Comparison, has_state, public_functions
from hloopt.driver.execute import entry_point
from hloopt.driver.explain import place_of
from hloopt.driver.observer import Observer, Outcome
from hloopt.errors import Error
from hloopt.formats.text import write
from hloopt.pipeline.plan import Call, Plan
from hloopt.rewrite.assumptions import EXACT, grant, granted

_LIMIT = "max-num-rewrites"
"""The option of a pass that applies rules, by which it can be stopped between two."""
_DEEPEST_EXCERPT = 4


class Check(Observer):
    def __init__(self, stream: TextIO, compile: Compile, seed: int = 0) -> None:
        self._stream, self._compile, self._seed = stream, compile, seed
        self._granted = EXACT

    def start(self, plan: Plan, module: Module) -> None:
        self._input = module.copy({})
        self._calls: list[tuple[Call, bool]] = []

    def after(self, call: Call, module: Module, outcome: Outcome) -> None:
        self._calls.append((call, outcome.changed))

    def finish(self, module: Module) -> None:
        self._granted, self._output = granted(module), module
        history = [call for call, changed in self._calls if changed]
        comparison = self._compare(self._input, module, history)
        count, unchecked = comparison.count, comparison.unchecked
        if history and (sequence := _with_call_sequence(self._input)):
            calls = [call for call, _ in self._calls]
            count += self._compare(sequence, _after(sequence, calls), calls).count
        notes = [f"@{name} is not checked, as {reason}" for name, reason in unchecked.items()]
        if not count:
            raise Error("--check could compare nothing", notes=notes or ["no function is public"])
        sets = "1 set" if count == 1 else f"{count} sets"
        idle = "" if history else "; no step changed the program"
        for line in (f"the same answers on {sets} of inputs{idle}", *notes):
            print(f"check: {line}", file=self._stream)

    def _compare(self, first: Module, last: Module, history: Sequence[Call]) -> Comparison:
        """Raises an error that names the step at fault, if there is one."""
        comparison = self._comparison(first, last)
        if (difference := comparison.difference(last)) is None:
            return comparison
        at = _first(len(history), lambda n: comparison.difference(_after(first, history[:n])))
        call, before = history[at - 1], _after(first, history[: at - 1])
        culprit, notes = f"--{call.name}", [difference]
        if _LIMIT in call.settings and (found := _rule_at_fault(comparison, before, call)):
            remark, before = found
            culprit = f"the rule {remark.subject} of {culprit}"
            notes.append(f"it rewrote '{remark.op.name}' at {place_of(remark.op, self._output)}")
            before, call = self._reduced(before, call, remark)
        notes.append(f"to reproduce it, run: {self._save(before, call)}")
        raise Error(f"{culprit} changed the answer", notes=notes)

    def _comparison(self, reference: Module, final: Module) -> Comparison:
        return Comparison(reference, final, self._granted, self._seed, self._compile)

    def _reduced(self, whole: Module, call: Call, remark: Remark) -> tuple[Module, Call]:
        """The fewest ops around a rewrite that still go wrong under that rule alone."""
        alone = _with(call, {"only": (remark.subject,), "disable": ()})
        is_intact = len(remark.op.regions) >= len(remark.op.region_names) + remark.op.more_regions
        for depth in range(_DEEPEST_EXCERPT * bool(is_intact and remark.op.results)):
            excerpt = _excerpt(remark.op, depth)
            excerpt.attributes = whole.attributes
            try:
                if self._comparison(excerpt, excerpt).difference(_after(excerpt, [alone])):
                    return excerpt, alone
            except Error:  # The excerpt cannot run on its own.
                continue
        return whole, call

    def _save(self, module: Module, call: Call) -> str:
        if self._granted:
            grant(module, self._granted)
        command = f"{call.command} --check" + f" --check-seed={self._seed}" * bool(self._seed)
        path = Path(tempfile.mkdtemp(prefix="hloopt-check-"), "reproducer.mlir")
        try:
            header = " ".join(f"// RUN: {command} %s".splitlines())
            path.write_text(f"{header}\n{write(module)}", "utf-8", "surrogateescape")
        except OSError as error:
            raise Error(f"cannot write the reproducer '{path}': {error.strerror}") from None
        return f"{command} {shlex.quote(str(path))}"


def _with(call: Call, settings: dict[str, int | tuple[str, ...]]) -> Call:
    return call._replace(settings={**call.settings, **settings})


def _after(module: Module, calls: Sequence[Call]) -> Module:
    changed = module.copy({})
    for call in calls:
        entry_point(call)(changed)
    return changed


def _with_call_sequence(module: Module) -> Module | None:
    """A copy whose only public function calls all the others in turn, twice.

    Each function is compiled with globals of its own, so only this shows what one leaves for
    another.
    """
    if len(public_functions(module)) < 2 or not has_state(module):
        return None
    copy, block, results = module.copy({}), Block(), list[Value]()
    functions = [op for op in public_functions(copy) if isinstance(op, func.Func)]
    if not functions:
        return None
    for function in 2 * functions:
        function.update(sym_visibility="private")
        call = func.Call.to(function, [block.add_arg(type_) for type_ in function.inputs])
        block.append(call)
        results += call.results
    block.append(func.Return.build(results))
    name = Namer(symbol_table(copy)).fresh("each_function_in_turn")
    copy.block.append(func.Func.define(name, block, private=False))
    return copy


def _first(count: int, differs: Callable[[int], object]) -> int:
    """A number of steps, from 1 to `count`, that differs where one step fewer does not."""
    return bisect_left(range(count), True, lo=1, key=lambda steps: bool(differs(steps)))


def _rule_at_fault(
    comparison: Comparison, module: Module, call: Call
) -> tuple[Remark, Module] | None:
    """The first wrong rewrite of a pass, and the IR just before it."""
    heard: list[Remark] = []

    def stopped(count: int) -> Module:
        heard.clear()
        with remarks.listen(lambda remark: None if remark.wants else heard.append(remark)):
            return _after(module, [_with(call, {_LIMIT: count})])

    stopped(-1)
    total = len(heard)
    count = _first(total + 1, lambda count: comparison.difference(stopped(count)))
    before = stopped(count - 1)
    if count > total or comparison.difference(before):
        return None
    stopped(count)
    return heard[-1], before


def _excerpt(root: Op, depth: int) -> Module:
    """A function of an op and of its ancestors, so many levels up. They may have been erased."""
    block, copies = Block(), dict[Value, Value]()

    def copy(op: Op, depth: int) -> None:
        inner = op.descendants()
        own: set[Value] = {value for each in inner for value in each.results}
        own |= {v for each in (op, *inner) for r in each.regions for b in r for v in b.args}
        for value in (value for each in (op, *inner) for value in each.args):
            if value in copies or value in own:
                continue
            if value.op is not None and (depth > 0 or value.op.is_constant):
                copy(value.op, depth - 1)
            else:
                copies[value] = block.add_arg(value.type)
        block.append(op.copy(copies))

    copy(root, depth)
    block.append(func.Return.build([copies[result] for result in root.results]))
    module = Module.empty()
    module.block.append(func.Func.define("main", block, private=False))
    return module
