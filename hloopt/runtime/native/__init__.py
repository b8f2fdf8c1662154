"""The runtime's own native code, which hloopt itself compiles. It calls libc, and never Python."""

from inspect import signature

from hloopt.codegen import backend
from hloopt.codegen.translation import Translator
from hloopt.core.nodes import Region
from hloopt.core.process import room_to_work
from hloopt.core.types import i8
from hloopt.dialects import llvm
from hloopt.dialects.builtin import Module
from hloopt.ir.symbols import symbol_table
from hloopt.ir.target import host
from hloopt.passes.lowering import convert_scf_to_cf, convert_to_llvm
from hloopt.passes.lowering.to_llvm.code import Unit
from hloopt.runtime.image import ATTENTION
from hloopt.runtime.native import heap as heap
from hloopt.runtime.native import pool as pool
from hloopt.runtime.native.records import LINE, Process
from hloopt.runtime.native.routines import ROUTINES, Routine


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
        convert_scf_to_cf.run(module)
        convert_to_llvm.run(module)
        exported = {"process": ATTENTION} | {name: name for name in ROUTINES}  # Its first word.
        translator = Translator(symbol_table(module), host(), exported)
        text = translator.module_text(translator.symbols)
    return backend.generate(text, host(), opt_level=0)
