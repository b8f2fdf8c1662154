"""Our passes and bundles as xDSL's passes, and our reader and printer as `-f` and `-t hloopt`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, make_dataclass
from typing import IO, Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.utils.exceptions import DiagnosticException
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

from hloopt.analysis.verify import verify
from hloopt.core.attributes import Dense, dense_from_bytes
from hloopt.dialects.builtin import Module
from hloopt.driver.execute import execute, load
from hloopt.errors import Error
from hloopt.formats.decoding import decode
from hloopt.formats.text import room_to_work, write
from hloopt.pipeline.planner import Planner
from hloopt.pipeline.specs import Bundle, Pass
from hloopt.xdsl_bridge.exporting import Exporter
from hloopt.xdsl_bridge.importing import Importer

_FIELD_TYPES: dict[str, Any] = {"bool": bool, "int": int, "float": float, "string": str}
_FIELD_TYPES |= {"ints": tuple[int, ...], "names": tuple[str, ...]}


@contextmanager
def _as_diagnostics() -> Iterator[None]:
    try:
        with room_to_work():
            yield
    except Error as error:
        raise DiagnosticException(str(error)) from None


def _without_resources(module: Module) -> Module:
    """xDSL's printer shows a resource's elements, so ours does too, whichever `-t` chooses."""
    for op in module.descendants():
        value = op.properties.get("value")
        if op.is_constant and isinstance(value, Dense):
            op.update(value=dense_from_bytes(value.raw, value.type))
    return module


def module_pass(spec: Pass | Bundle) -> type[ModulePass]:
    fields = {name.replace("-", "_"): option for name, option in spec.options.items()}

    def apply(self: ModulePass, ctx: Context, op: ModuleOp) -> None:
        with _as_diagnostics():
            given = {o.name: o.checked(getattr(self, name)) for name, o in fields.items()}
            module = Importer().module(op)
            verify(module)
            execute((Planner().step(spec, given),), module)
            result = Exporter(ctx).module(module)
        op.detach_region(op.body).erase()
        op.add_region(result.detach_region(result.body))
        op.attributes, op.properties = result.attributes, result.properties

    return make_dataclass(
        spec.name,
        [(name, _FIELD_TYPES[o.kind], field(default=o.default)) for name, o in fields.items()],
        bases=(ModulePass,),
        namespace={"name": f"hloopt-{spec.name}", "__doc__": spec.summary, "apply": apply},
        frozen=True,
    )


def frontend() -> type[Frontend]:
    @dataclass(frozen=True)
    class Reading(Frontend):
        name = "hloopt"

        def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
            with _as_diagnostics():
                module = load(decode(input.read(), input_name), input_name)
                return Exporter(ctx).module(_without_resources(module))

    return Reading


def target() -> type[Target]:
    @dataclass(frozen=True)
    class Printing(Target):
        name = "hloopt"

        def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
            with _as_diagnostics():
                output.write(write(Importer().module(module)))

    return Printing
