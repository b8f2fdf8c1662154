"""Calling a function, and recording all that its caller can observe."""

import ctypes
import io
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import Any, NamedTuple

from numpy.typing import NDArray

from hloopt.analysis.signature import convention_of, entry_function
from hloopt.analysis.weights import preparation_of
from hloopt.core import types
from hloopt.core.attribute_names import PREPARE
from hloopt.core.types import Type
from hloopt.dialects.builtin import Module
from hloopt.dialects.common.functions import FunctionLike
from hloopt.driver.interpreting import interpreted
from hloopt.errors import Error
from hloopt.formats.text import write
from hloopt.interpreter.boundary import flat_signature

Array = NDArray[Any]
Compile = Callable[..., Callable[..., Sequence[Array]]]
"""Like `hloopt.compile`: for programs that the interpreter cannot run."""

_INTERPRETED = ("stablehlo.", "chlo.", "check.", "func.", "sdy.")
_FAILED_ASSERTION = re.compile(r" failed(:| at )")
"""The interpreter's other errors are for what it cannot run, and for sizes that do not agree."""
_PRINTS = re.compile(r"(_mlir_ciface_)?print|puts$|putchar$|write$")
_PRINTS_IN_C = frozenset({"printf", "puts", "putchar"})


class Behaviour(NamedTuple):
    arrays: dict[str, Array]
    """The results, and the memref arguments after the call, by the names that messages use."""
    printed: list[str]
    """The lines."""
    failure: str | None
    """The message of the assertion that failed."""


class Subject:
    """One function of a module. Its globals keep their values from call to call."""

    def __init__(self, module: Module, entry: str, compile: Compile) -> None:
        function = entry_function(module, entry)
        self._convention = convention_of(function)
        self._inputs = callers_inputs(function)
        self._externals = external_functions(module)
        self._prints = any(map(_PRINTS.match, self._externals)) or any(
            op.name == "vector.print" for op in module.descendants()
        )
        self._is_interpreted = is_interpreted(module)
        self._call: Callable[..., Sequence[Array]]
        if self._is_interpreted:
            self._call = interpreted(module, entry)
        else:  # On one thread, the prints of a parallel loop keep their order.
            threads = 1 if self._prints else None
            self._call = compile(write(module), entry=entry, threads=threads, specialize=False)

    def observe(self, arguments: Sequence[Array]) -> Behaviour:
        copies, printed = [array.copy() for array in arguments], io.StringIO()
        passed = self._convention.passed(copies) if self._convention else copies
        try:
            with (
                redirect_stdout(printed) if self._prints else nullcontext(),
                _c_output_to(printed) if _PRINTS_IN_C & self._externals else nullcontext(),
            ):
                results = self._call(*passed)
        except Error as error:
            if self._is_interpreted and not _FAILED_ASSERTION.search(error.message):
                raise
            return Behaviour({}, printed.getvalue().splitlines(), error.message)
        arrays = {f"result {position}": array for position, array in enumerate(results)}
        for position, type_ in enumerate(self._inputs):
            if types.is_memref(type_):
                arrays[f"argument {position}"] = copies[position]
        return Behaviour(arrays, printed.getvalue().splitlines(), None)


def callers_inputs(function: FunctionLike) -> list[Type]:
    """The types of a call's arguments, with any bound ones in their first places."""
    inputs = list(flat_signature(function).inputs.data)
    if found := preparation_of(function):
        prepare = flat_signature(found.function)
        del inputs[len(inputs) - len(found.kept) - len(prepare.outputs) :]
        for at, type_ in zip(found.bound, prepare.inputs):
            inputs.insert(at, type_)
    return inputs


def is_interpreted(module: Module) -> bool:
    if any(PREPARE in op.attributes for op in module.block):
        return False
    if any(map(_PRINTS.match, external_functions(module))):
        return False
    return all(op.name.startswith(_INTERPRETED) for op in module.descendants())


def external_functions(module: Module) -> set[str]:
    functions = (op for op in module.block if isinstance(op, FunctionLike))
    return {function.sym_name for function in functions if function.is_declaration}


@contextmanager
def _c_output_to(text: io.StringIO) -> Iterator[None]:
    """The C library writes to the file descriptor, past `sys.stdout`."""
    flush = ctypes.CDLL(None).fflush
    if sys.__stdout__ is not None:
        sys.__stdout__.flush()
    flush(None)
    saved = os.dup(1)
    with tempfile.TemporaryFile("w+", errors="replace") as file:
        os.dup2(file.fileno(), 1)
        try:
            yield
        finally:
            flush(None)
            os.dup2(saved, 1)
            os.close(saved)
            file.seek(0)
            text.write(file.read())
