"""Telling the user what was compiled, and what was left to XLA."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

_MOST_ROWS = 20
_listeners: list[list["Report"]] = []


class FallbackWarning(UserWarning):
    """Some ops of a function run as XLA's code, not as hloopt's."""


class LeftOp(NamedTuple):
    title: str
    line: str | None
    reason: str

    def __str__(self) -> str:
        return f"{self.title}{f' at {self.line}' if self.line else ''}: {self.reason}"


class Report(NamedTuple):
    """One compilation of one function."""

    name: str
    seconds: float
    left: Sequence[LeftOp]


def title(op: Any) -> str:
    is_call = op.name == "stablehlo.custom_call"
    return f"@{op.attributes['call_target_name'].value}" if is_call else str(op.name)


def add(report: Report) -> None:
    for reports in _listeners:
        reports.append(report)
    if report.left:
        listed = "".join(f"\n  {op}" for op in report.left)
        file, _, line = (report.left[0].line or f"{report.name}:0").rpartition(":")
        message = f"hloopt leaves part of {report.name} to XLA:{listed}"
        warnings.warn_explicit(message, FallbackWarning, file, int(line), registry=_shown)


_shown: dict[Any, Any] = {}


@contextmanager
def collected() -> Iterator[list[Report]]:
    reports: list[Report] = []
    _listeners.append(reports)
    try:
        yield reports
    finally:
        _listeners[:] = [other for other in _listeners if other is not reports]


def table(reports: Sequence[Report]) -> str:
    """A row for each function: first those with ops left to XLA, then the slowest to compile."""
    groups: dict[str, list[Report]] = {}
    for report in reports:
        groups.setdefault(report.name, []).append(report)
    rows = [
        (
            ", ".join(dict.fromkeys(op.title for report in group for op in report.left)),
            sum(report.seconds for report in group),
            name,
            len(group),
        )
        for name, group in groups.items()
    ]
    if not rows:
        return "hloopt: the script compiled no jax.jit for the CPU"
    rows.sort(key=lambda row: (not row[0], -row[1]))
    width = max(len("function"), *(len(row[2]) for row in rows[:_MOST_ROWS]))
    lines = [f"{'function':{width}}  compiled  seconds  left to XLA"]
    for left, seconds, name, count in rows[:_MOST_ROWS]:
        lines.append(f"{name:{width}}  {count:8}  {seconds:7.2f}  {left or 'nothing'}")
    if more := rows[_MOST_ROWS:]:
        lines.append(f"and {len(more)} more, {sum(bool(row[0]) for row in more)} with ops left")
    return "\n".join(lines)
