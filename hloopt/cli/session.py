"""One input's way through the driver, watched as the flags ask."""

import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from hloopt import api
from hloopt.cli import terminal
from hloopt.cli.flags import Flags
from hloopt.cli.streams import write_text
from hloopt.dialects.builtin import Module
from hloopt.driver.execute import PassFailure, execute, load
from hloopt.driver.measure import PassRecord, PassTimer, Statistics
from hloopt.driver.observer import Observer
from hloopt.errors import Error, Source
from hloopt.formats.text import pieces
from hloopt.pipeline.catalog import Catalog
from hloopt.pipeline.plan import Plan


class Session:
    def __init__(self, flags: Flags, catalog: Catalog, source: Source) -> None:
        self._flags, self._catalog, self._source = flags, catalog, source
        self.timing = PassTimer()
        self._statistics = Statistics()

    def load(self) -> Module:
        with self.timing.phase("(read and verify)"):
            return load(self._source.text, self._source.name)

    def write(self, module: Module) -> str:
        return "".join(self.pieces(module))

    def pieces(self, module: Module) -> Iterator[str]:
        flags = self._flags
        return pieces(
            module,
            generic=flags.generic,
            debug_info=flags.debug_info,
            elide_larger_than=flags.elide_above,
        )

    def transform(
        self, plan: Plan, module: Module, more: Sequence[Observer] = (), *, verify_each: bool
    ) -> None:
        """`verify_each` is the command's default, which its flag overrides."""
        flags, observers = self._flags, [*self._observers(), *more]
        verify_each = verify_each if flags.verify_each is None else flags.verify_each
        try:
            with ExitStack() as contexts:
                if terminal.is_interactive(sys.stderr) and not (flags.dumps or flags.diff or more):
                    from hloopt.cli.progress import Progress

                    observers.insert(0, progress := Progress())
                    contexts.enter_context(progress.shown())
                execute(plan, module, observers, verify_each=verify_each)
        except PassFailure as failure:
            raise self._explained(failure) from None

    def show_measurements(self) -> None:
        if self._flags.stats:
            _show_statistics(self._statistics.rows)
        if self._flags.timing:
            _show_timing(self.timing)

    def _observers(self) -> Iterator[Observer]:
        flags = self._flags
        yield self.timing
        if flags.stats:
            yield self._statistics
        if (path := flags.report) is not None:
            from hloopt.driver.report import Report

            if flags.split_input_file:
                raise Error("--report cannot go with --split-input-file")
            yield Report(lambda page: write_text(page, path))
        if flags.explain or terminal.is_interactive(sys.stderr):
            from hloopt.driver.explain import Explain, HeldBackHint

            yield (Explain if flags.explain else HeldBackHint)(sys.stderr)
        if flags.check:
            from hloopt.driver.check import Check

            yield Check(sys.stderr, api.compile, flags.check_seed)
        if flags.dumps or flags.diff:
            from hloopt.driver.dumps import Differences, Dumps, Moments

            every_change = flags.print_after_change and not flags.print_after
            before = Moments(self._names(flags.print_before), flags.print_before_all)
            after = Moments(self._names(flags.print_after), flags.print_after_all or every_change)
            yield Dumps(self.write, terminal.show_ir, before, after, flags.print_after_change)
            if flags.diff:
                yield Differences(self.write, terminal.show_diff)

    def _names(self, lists: Sequence[str]) -> set[str]:
        words = [word.strip().lstrip("-") for text in lists for word in text.split(",")]
        return {self._catalog.find(word).name for word in words}

    def _explained(self, failure: PassFailure) -> Error:
        from hloopt.driver.reproducer import write_reproducer

        if os.environ.get("HLOOPT_TRACEBACK") == "1":
            traceback.print_exception(failure.__cause__)
        try:
            note = f"to reproduce it, run: {write_reproducer(failure, self._source)}"
        except (OSError, PassFailure, Error) as error:
            note = f"no reproducer could be written: {error}"
        return Error(str(failure), notes=[failure.blame, note])


def _show_statistics(rows: Sequence[PassRecord]) -> None:
    def cells(row: PassRecord, before: PassRecord) -> list[str]:
        change = row.size.ops - before.size.ops
        costs = ["-" if cost is None else terminal.scaled(cost) for cost in row.size[1:]]
        time = f"{row.outcome.seconds * 1e3:.1f} ms" * (row is not before)
        return [row.name, f"{row.size.ops:,}", f"{change:+,}" * bool(change), *costs, time]

    table = [
        (cells(row, old), not row.outcome.changed) for row, old in zip(rows, [*rows[:1], *rows])
    ]
    terminal.show_table("Statistics", ["pass", "ops", "change", "FLOPs", "bytes", "time"], table)


def _show_timing(timing: PassTimer) -> None:
    total = timing.total
    rest = total - sum(timing.seconds.values())
    entries = {**timing.seconds, "(verify, import, other)": rest, "Total": total}
    rows = [
        ([name, str(timing.runs[name] or ""), f"{seconds:.4f}", f"{seconds / total:.1%}"], False)
        for name, seconds in entries.items()
    ]
    terminal.show_table("Execution time report", ["name", "runs", "seconds", "share"], rows)
