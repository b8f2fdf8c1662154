"""What a person sees: errors, IR and tables, in colour on a terminal and plain in a pipe."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TextIO

import click

from hloopt.cli.streams import write_text
from hloopt.errors import Error, printable

_IR = {
    "bright_black": r"//.*",
    "blue": r'"[a-z_]+\.[\w.]+"(?=\()|(?<![\w#!@%.])(?:[a-z_]+\.[a-z_][\w.]*|module|return)\b',
    "green": r'"(?:[^"\\\n]|\\.)*"',
    "yellow": r"@[\w$.-]+|\^\w+",
    "magenta": r"%[\w#]+",
    "cyan": r"\b(?:tensor|memref|vector|complex)<[^<>\n]*>|\b(?:[su]?i\d+|b?f\d+\w*|index)\b",
}
_DIFF = {"cyan": r"^(?:---|\+\+\+|@@) .*", "red": r"^-.*", "green": r"^\+.*"}
_ERROR = {"red": r"\berror:", "cyan": r"^note:", "green": r"^ *\^$"}


def is_interactive(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour(stream: TextIO) -> bool:
    return is_interactive(stream) and not os.environ.get("NO_COLOR")


def _painted(text: str, palette: dict[str, str], stream: TextIO) -> str:
    if not wants_colour(stream):
        return text
    pattern = "|".join(f"(?P<{colour}>{regex})" for colour, regex in palette.items())
    return re.sub(pattern, lambda m: click.style(m[0], fg=m.lastgroup), text, flags=re.MULTILINE)


def _on_stderr(palette: dict[str, str]) -> Callable[[str], None]:
    return lambda text: print(_painted(text, palette, sys.stderr), end="", file=sys.stderr)


show_ir, show_diff, show_message = map(_on_stderr, (_IR, _DIFF, _ERROR))


def report(error: Error) -> None:
    show_message(f"{error}\n")


def write_ir(text: Iterable[str], path: str = "-") -> None:
    """`text` is a string, or its pieces."""
    coloured = path == "-" and wants_colour(sys.stdout)
    write_text(_painted("".join(text), _IR, sys.stdout) if coloured else text, path)


def show_table(title: str, columns: Sequence[str], rows: Iterable[tuple[list[str], bool]]) -> None:
    """On stderr. The first column is a name and the rest are numbers; flagged rows are dim."""
    from rich.console import Console  # As slow to import as xDSL.
    from rich.table import Column, Table
    from rich.text import Text

    numbers = [Column(name, justify="right") for name in columns[1:]]
    table = Table(columns[0], *numbers, box=None, pad_edge=False)
    for cells, dim in rows:
        table.add_row(*(Text(printable(cell)) for cell in cells), style="dim" if dim else None)
    width = None if is_interactive(sys.stderr) else 200
    console = Console(file=sys.stderr, force_terminal=wants_colour(sys.stderr), width=width)
    with console.capture() as drawn:
        console.print(Text(title, style="italic"), table)
    print(*map(str.rstrip, drawn.get().splitlines()), sep="\n", file=sys.stderr)


def scaled(number: float, unit: str = "") -> str:
    """Three figures and a metric prefix: `2.15 G`, `480 us`."""
    number = float(f"{number:.3g}")
    for power, prefix in zip(range(15, -12, -3), [*"PTGMk", "", *"mun"]):
        if abs(number) >= 10.0**power:
            return f"{number / 10.0**power:.3g} {prefix}{unit}".rstrip()
    return f"0 {unit}".rstrip()
