"""A progress bar that appears once a run has been going for a while."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from hloopt.dialects.builtin import Module
from hloopt.driver.observer import Observer
from hloopt.pipeline.plan import Call, Plan, calls

PATIENCE = 1.0
"""Seconds before it appears."""
_REFRESH = 0.2


class Progress(Observer):
    reads_ir = False

    def __init__(self) -> None:
        self._places: dict[int, int] = {}
        self._name, self._done = "", 0
        self._stop = Event()
        self._thread = Thread(target=self._draw, daemon=True)

    @contextmanager
    def shown(self) -> Iterator[None]:
        self._thread.start()
        try:
            yield
        finally:
            self._hide()

    def start(self, plan: Plan, module: Module) -> None:
        self._places = {id(call): place for place, call in enumerate(calls(plan))}

    def before(self, call: Call, module: Module) -> None:
        self._name, self._done = call.name, max(self._done, self._places[id(call)])

    def finish(self, module: Module) -> None:
        self._hide()

    def _hide(self) -> None:
        self._stop.set()
        self._thread.join()

    def _draw(self) -> None:
        if self._stop.wait(PATIENCE):
            return
        from rich import console, progress

        name = progress.TextColumn("--{task.description}", markup=False)
        with progress.Progress(
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            name,
            console=console.Console(file=sys.stderr),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task(self._name, total=len(self._places))
            while not self._stop.is_set():
                bar.update(task, completed=self._done, description=self._name, refresh=True)
                self._stop.wait(_REFRESH)
