"""Delta debugging: try each edit on all its places at once, then on halves, down to single ones."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from hloopt.analysis.signature import entry_function
from hloopt.core.nodes import Op, Value
from hloopt.dialects import func
from hloopt.dialects.builtin import Module
from hloopt.driver.behaviour import Array
from hloopt.driver.execute import PassFailure, execute, load
from hloopt.driver.interpreting import interpreted
from hloopt.driver.reduce.edits import EDITS, Edit, Editor
from hloopt.errors import NONSENSE, Error
from hloopt.formats.text import write
from hloopt.pipeline.planner import Planner

_TIDYING = ("--dce", "--symbol-dce")
_SIMPLIFYING = ("--inline", "--canonicalize", "--cse")


class Case(NamedTuple):
    text: str
    steps: tuple[str, ...] = ()
    arguments: Sequence[Array] | None = None
    """Those of the entry, if the failure needs them. A new argument gets the value it replaces."""


def op_count(module: Module) -> int:
    """Without functions and terminators, which any program has."""
    ops = module.descendants()
    return sum(not op.terminator and not op.isolated for op in ops)


class Reducer:
    """`case` is the smallest one so far that `fails`. `report` hears of each trial."""

    def __init__(
        self,
        case: Case,
        fails: Callable[[Case], object],
        report: Callable[["Reducer", str], None] = lambda reducer, doing: None,
    ) -> None:
        self.case, self.module, self.trials = case, load(case.text), 0
        self._fails, self._report = fails, report
        self._tried: set[int] = set()
        self._planner = Planner()

    def run(self) -> Case:
        """Until no single edit makes it smaller."""
        before = None
        while before is not self.case:
            before = self.case
            self._search("dropping steps", lambda: len(self.case.steps), self._without_steps)
            for edit in EDITS:
                count = partial(self._count_places, edit)
                self._search(edit.name, count, partial(self._edited, edit))
            for step in _SIMPLIFYING:
                self._try(f"running {step}", partial(self._edited, None, slice(0), step))
        return self.case

    def _count_places(self, edit: Edit) -> int:
        return len(edit.places(Editor(self.module)))

    def _search(
        self, doing: str, count: Callable[[], int], make: Callable[[slice], Iterator[Case]]
    ) -> None:
        """From the end, so that a success does not move the places that are still to come."""
        width = count()
        while width:
            stop = count()
            while stop > 0:
                self._try(doing, partial(make, slice(max(0, stop - width), stop)))
                stop = min(stop - width, count())
            width = min(count(), (width + 1) // 2) if width > 1 else 0

    def _try(self, doing: str, make: Callable[[], Iterator[Case]]) -> None:
        try:
            candidates = [(case, load(case.text)) for case in make()]
        except (Error, PassFailure, *NONSENSE):  # The edit made nonsense of it.
            return
        for case, module in candidates:
            key = hash((case.text, case.steps))
            if key in self._tried or _size(case, module) >= _size(self.case, self.module):
                continue
            self._tried.add(key)
            self.trials += 1
            if is_kept := bool(self._fails(case)):
                self.case, self.module = case, module
            self._report(self, doing)
            if is_kept:
                return

    def _without_steps(self, places: slice) -> Iterator[Case]:
        steps = list(self.case.steps)
        del steps[places]
        yield self.case._replace(steps=tuple(steps))

    def _edited(self, edit: Edit | None, places: slice, *steps: str) -> Iterator[Case]:
        """Without dead code; and then with it, which may be what fails."""
        copies: dict[Value, Value] = {}
        editor = Editor(module := self.module.copy(copies))
        if edit is not None:
            edit.apply(editor, edit.places(editor)[places])
        originals = {copy: value for value, copy in copies.items()}
        originals |= {new: originals[old] for new, old in editor.replaced.items()}
        untidy = self._case_of(editor, originals)
        execute(self._planner.plan([*steps, *_TIDYING]), module)
        yield self._case_of(editor, originals)
        yield untidy

    def _case_of(self, editor: Editor, originals: dict[Value, Value]) -> Case:
        editor.finish()
        case = self.case._replace(text=write(editor.module))
        if case.arguments is None:
            return case
        wanted = [originals[value] for value in entry_function(editor.module, "main").block.args]
        return case._replace(arguments=self._values_of(wanted, case.arguments))

    def _values_of(self, wanted: Sequence[Value], arguments: Sequence[Array]) -> list[Array]:
        """What these values of the entry hold, when it is given the arguments."""
        entry: Op = entry_function(self.module, "main")
        if any(value.home is not entry.block for value in wanted):
            raise Error("a value inside a region has no single value")
        if all(value.op is None for value in wanted):
            return [arguments[value.index] for value in wanted]
        copies: dict[Op | Value, Value] = {}
        probe = entry_function(module := self.module.copy(copies), "main")
        assert isinstance(probe, func.Func)
        probe.block.last.set_args([copies[value] for value in wanted])
        probe.refresh_type()
        probe.update(res_attrs=None)
        return list(interpreted(module, "main")(*arguments))


def _size(case: Case, module: Module) -> tuple[int, ...]:
    ops = module.descendants()
    values = sum(len(op.args) for op in ops)
    return len(ops), values, len(case.steps)
