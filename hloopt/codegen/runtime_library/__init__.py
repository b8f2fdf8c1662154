"""The runtime's own native code, which hloopt itself compiles. It calls libc, and never Python."""

from inspect import signature

from hloopt.analysis.symbols import symbol_table
from hloopt.codegen import backend
from hloopt.codegen.image import ATTENTION
from hloopt.codegen.runtime_library import heap as heap
from hloopt.codegen.runtime_library import pool as pool
from hloopt.codegen.runtime_library import xla_ffi as xla_ffi
from hloopt.codegen.runtime_library.records import LINE, Process
from hloopt.codegen.runtime_library.routines import ROUTINES, Routine
from hloopt.codegen.translation import Translator
from hloopt.conversion import to_llvm
from hloopt.conversion.to_cf import convert_to_cf
from hloopt.conversion.to_llvm.code import Unit
from hloopt.core.nodes import Region
from hloopt.core.process import room_to_work
from hloopt.core.types import i8
from hloopt.dialects import llvm
from hloopt.dialects.builtin import Module
from hloopt.targets.target import host


def machine_code() -> bytes:
    with room_to_work():
        unit = Unit(module := Module.empty())
        state = llvm.Global.build(
            regions=[Region()],
            sym_name="process",
            global_type=llvm.array(Process.SIZE, i8),
            linkage="internal",
            alignment=LINE,
        )
        unit.add("process", state)
        for name, body in ROUTINES.items():
            routine = Routine(unit, name, len(signature(body).parameters) - 1)
            routine.finish(body(routine, *routine.args))
        convert_to_cf(module)
        to_llvm.convert(module)
        exported = {"process": ATTENTION} | {name: name for name in ROUTINES}  # Its first word.
        translator = Translator(symbol_table(module), host(), exported)
        text = translator.module_text(translator.symbols)
    return backend.generate(text, host(), opt_level=0)
