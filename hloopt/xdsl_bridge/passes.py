"""Running xDSL's `ModulePass` objects on our module."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xdsl import ir
from xdsl.irdl import IRDLOperation
from xdsl.utils.exceptions import DiagnosticException, VerifyException

from hloopt.analysis.structural_keys import Structures
from hloopt.analysis.verify import verify
from hloopt.dialects import lookup
from hloopt.dialects.builtin import Module
from hloopt.errors import Error, InvalidOutput
from hloopt.pipeline import plugins
from hloopt.pipeline.plan import Call
from hloopt.xdsl_bridge.context import stock_context
from hloopt.xdsl_bridge.exporting import Exporter, order_uses
from hloopt.xdsl_bridge.importing import Importer, replace_contents
from hloopt.xdsl_bridge.irdl import dialects_of, loaded_dialects
from hloopt.xdsl_bridge.twins import original_of


def _dialects_beside(call: Call) -> list[ir.Dialect]:
    """Those of a pass in a user's file. It can match their ops even if no flag loads them."""
    if call.spec.module or call.spec.module_pass is None:
        return []
    own = sys.modules.get(call.spec.module_pass.args[0].__module__)
    return dialects_of(vars(plugins.load(call.spec.path)) | getattr(own, "__dict__", {}))


@contextmanager
def _blaming_the_pass() -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise InvalidOutput(error.message) from error


class Excursion:
    """A module's copy in xDSL's classes, which one pass after another can work on.

    The module itself stays as it was until `finish`.
    """

    def __init__(self, module: Module, first: Call) -> None:
        self._module, self._loaded = module, loaded_dialects()
        self._dialects = _dialects_beside(first)
        if self._unloaded(self._dialects):
            every = [*self._loaded.dialects.values(), *self._dialects]
            self._exporter = Exporter(stock_context(every))
        else:
            self._exporter = self._loaded.exporter()
        self._stock = self._exporter.module(module)
        self._origins = {twin: op.origin for twin, op in self._exporter.originals.items()}
        self._importer = Importer(self._loaded.kinds, self._origins)
        self.calls: list[Call] = []

    def can_run(self, call: Call) -> bool:
        """Whether the copy has the classes that this pass would get by itself."""
        return self._unloaded(_dialects_beside(call)) == self._unloaded(self._dialects)

    def _unloaded(self, dialects: list[ir.Dialect]) -> set[int]:
        return set(map(id, dialects)) - set(map(id, self._loaded.dialects.values()))

    def run(self, call: Call) -> None:
        assert call.spec.module_pass is not None
        self.calls.append(call)
        if len(self.calls) > 1:
            with _blaming_the_pass():
                self._forget_history()
        try:
            with plugins.importing_beside([] if call.spec.module else [call.spec.path]):
                instance = call.spec.module_pass(call.settings)
                instance.apply(self._exporter.context.clone(), self._stock)
        except VerifyException:
            raise
        except DiagnosticException as refusal:  # xDSL's way to say that the input is at fault.
            raise Error(f"--{call.name}: {refusal}") from refusal

    def finish(self) -> bool:
        """Bring the copy back. Returns whether it differs.

        It is verified first, in any command: our passes take valid IR for granted.
        """
        with _blaming_the_pass():
            verify(new := self._importer.module(self._stock))
        old, structures = self._module, Structures()
        changed = old.form is not new.form or structures.of(old) != structures.of(new)
        replace_contents(old, new)
        return changed

    def _forget_history(self) -> None:
        """Leave the next pass only what a pipe would give it: no names, no order of uses, each
        attribute in its one spelling, and each named op of linalg with its usual body."""
        for op in [op for op in self._stock.walk() if op.name.startswith("linalg.") and op.regions]:
            self._restore_body(op)
        for op in (ops := list(self._stock.walk())):
            op.properties, op.attributes = self._normal(op.properties), self._normal(op.attributes)
            named: list[Any] = list(op.results)
            for region in op.regions:
                named += [node for block in region.blocks for node in (block, *block.args)]
            for node in named:
                node._name = None
        order_uses(ops)

    def _restore_body(self, op: ir.Operation) -> None:
        if isinstance(op, IRDLOperation) and hasattr(lookup(op.name, True), "make_body"):
            usual = self._exporter.afresh().region(Importer().op(op).regions[0])
            op.detach_region(0).erase()
            op.add_region(usual)

    def _normal(self, entries: dict[str, ir.Attribute]) -> dict[str, ir.Attribute]:
        there, back = self._exporter.attribute, self._importer.attribute
        return {k: v if original_of(v) else there(back(v)) for k, v in sorted(entries.items())}
