"""Saying what a mistaken command line probably meant."""

import os
from collections.abc import Mapping, Sequence

from hloopt.errors import Error
from hloopt.pipeline.catalog import Catalog


def check_files(words: Sequence[str], step_before: Mapping[str, str], catalog: Catalog) -> None:
    """A word that is no file is often a step with no dashes, or a step's options with no `=`."""
    strays = [word for word in words if word != "-" and not os.path.exists(word)]
    names = {spec.name for spec in catalog.all()}
    for word in strays:
        if word.partition("=")[0] in names:
            raise Error(f"there is no file '{word}'; did you mean '--{word}'?")
    for word in strays:
        if (step := step_before.get(word)) and _could_set_options(word, step, catalog):
            joined = f"{step}{',' if '=' in step else '='}{word}"
            note = "a step's options follow '='"
            raise Error(f"there is no file '{word}'; did you mean '{joined}'?", notes=[note])
    if len(words) > 1:
        if any(word.endswith((".npz", ".npy")) for word in words):
            note = "hloopt-run takes arguments with --input, and saves results with --output"
        else:
            note = "hloopt writes to standard output, or to the file after -o"
        raise Error(f"expected one input, not '{words[0]}' and '{words[1]}'", notes=[note])


def _could_set_options(word: str, step: str, catalog: Catalog) -> bool:
    name = step.lstrip("-").partition("=")[0]
    has_options = any(name in (spec.name, *spec.aliases) and spec.options for spec in catalog.all())
    return has_options and ("=" in word or not os.path.splitext(word)[1])
