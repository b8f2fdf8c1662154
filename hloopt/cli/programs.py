"""The functions of one input, made callable: from the cache, compiled or interpreted."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from hloopt.cli import arrays
from hloopt.cli.flags import Flags, RunFlags
from hloopt.cli.runner import Program
from hloopt.cli.terminal import write_ir
from hloopt.core import types
from hloopt.errors import Source
from hloopt.pipeline.catalog import Catalog
from hloopt.pipeline.fingerprint import fingerprint
from hloopt.pipeline.plan import Plan

if TYPE_CHECKING:
    from hloopt.dialects.builtin import Module


class Job(NamedTuple):
    """Imports are late, so that a program in the cache starts without the compiler."""

    source: Source
    plan: Plan
    catalog: Catalog
    flags: Flags
    run: RunFlags

    def programs(self) -> Iterator[Program]:
        if program := self._cached(self.run.entry or "main"):
            yield program
            return
        from hloopt.analysis.weights import mark_if_it_holds_weights
        from hloopt.cli.session import Session
        from hloopt.driver.dumps import Snapshot

        session, moment = Session(self.flags, self.catalog, self.source), self.run.print_mlir
        module = session.load()
        entries = self._entries(module)
        if plan := self._for_the_input(module, entries):
            yield from self._replace(plan=plan).programs()
            return
        for entry in () if self.run.interpret else entries:
            mark_if_it_holds_weights(module, entry)
        snapshots = [Snapshot(moment, session.write, write_ir)] if moment else []
        session.transform(self.plan, module, snapshots, verify_each=False)
        for entry in entries:
            if self.run.interpret:
                yield _interpreted(module, entry)
                continue
            with session.timing.phase("(generate code)"):
                program = self._compiled(module, entry)
            yield program
        session.show_measurements()

    def _entries(self, module: Module) -> list[str]:
        from hloopt.analysis.signature import entry_function, signature_of
        from hloopt.dialects.common.functions import FunctionLike

        functions = [op for op in module.block if isinstance(op, FunctionLike)]
        if self.run.entry is None and all(f.sym_name != "main" for f in functions):
            public = [f for f in functions if getattr(f, "is_public", not f.is_declaration)]
            names = [f.sym_name for f in public if not signature_of(f).inputs]
            if names or (self.flags.split_input_file and not functions):
                return names
        return [entry_function(module, self.run.entry or "main").sym_name]

    def _for_the_input(self, module: Module, entries: list[str]) -> Plan | None:
        """A plan that makes dynamic sizes those of the arrays of `--input`."""
        run = self.run
        if run.input is None or run.interpret or not run.specialize or len(entries) != 1:
            return None
        from hloopt.analysis.signature import check_arguments, convention_of, entry_function
        from hloopt.driver.specializing import can_specialize, specialized

        if not can_specialize(module, entries[0], self.plan):
            return None
        function = entry_function(module, entries[0])
        inputs, convention = function.inputs, convention_of(function)
        check = partial(check_arguments, types.function(inputs, ()))
        given = arrays.load(run.input, inputs, convention)
        own = check(convention.taken(given, check) if convention else given)
        return specialized(self.plan, entries[0], inputs, [array.shape for array in own])

    def _key(self, entry: str) -> str | None:
        return fingerprint(self.source.text, self.plan, entry, self.run.opt_level, self.run.profile)

    def _cached(self, entry: str) -> Program | None:
        run = self.run
        if run.interpret or run.print_mlir or self.flags.watches or not (key := self._key(entry)):
            return None
        from hloopt import runtime

        kernel = runtime.cached(key, threads=run.threads, openmp=run.openmp, source=self.source)
        if kernel is None or (run.specialize and run.input and kernel.takes_any_size):
            return None
        return Program.of(entry, kernel)

    def _compiled(self, module: Module, entry: str) -> Program:
        from hloopt import runtime

        run = self.run
        kernel = runtime.load(
            module,
            entry,
            threads=run.threads,
            opt_level=run.opt_level,
            openmp=run.openmp,
            profile=run.profile,
            cache_key=self._key(entry),
        )
        return Program.of(entry, kernel)


def _interpreted(module: Module, entry: str) -> Program:
    from hloopt.analysis.flops import flops_of
    from hloopt.analysis.signature import convention_of, entry_function
    from hloopt.analysis.symbols import symbol_table
    from hloopt.driver.interpreting import interpreted
    from hloopt.interpreter.boundary import flat_signature

    function = entry_function(module, entry)
    flops = flops_of(function, symbol_table(module))
    signature, convention = flat_signature(function), convention_of(function)
    return Program(entry, signature, interpreted(module, entry), flops, convention)
