"""Code for other tools: LLVM IR, assembly, an object, or a shared library and its C header."""

import os
import re
import shlex
import subprocess
from collections import Counter
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from hloopt.analysis.symbols import symbol_table
from hloopt.codegen import backend, float_state, interface
from hloopt.codegen.constants import Placeholders
from hloopt.codegen.host_calls import refuse_host_functions
from hloopt.codegen.image import OPENMP_CALLS, Image, Slot
from hloopt.codegen.translation import Translator, is_defined
from hloopt.codegen.weight_blocks import WeightBlock
from hloopt.conversion.to_llvm.code import Unit
from hloopt.core.attribute_names import PREPARE
from hloopt.core.nodes import Op
from hloopt.core.process import room_to_work
from hloopt.dialects import llvm
from hloopt.dialects.builtin import Module
from hloopt.errors import Error
from hloopt.targets.cpus import DEFAULT_FLOAT_STATES
from hloopt.targets.target import host, recorded_target

_C_TYPES = {"float32": "float", "float64": "double", "bool": "bool"}
_ABOUT_WEIGHTS = """
/* `weights` is 64-byte aligned memory, which the function that ends in _prepare fills once.
   Its arguments may then be freed, and any number of calls may share the block. */"""


def emit(module: Module, form: str, opt_level: int) -> bytes:
    with room_to_work():
        refuse_host_functions(module)
        unit, target = Unit.over(module), recorded_target(module) or host()
        symbols = unit.symbols
        public = [name for name, op in symbols.items() if _is_public(op)]
        exported = _c_names(module) if form == "shared" else {name: name for name in public}
        if target.architecture in DEFAULT_FLOAT_STATES:
            float_state.isolate(unit, _called_from_outside(module), target)
        for block in _weight_blocks(module) if form == "shared" else ():
            for old, new in block.define_functions(unit).items():
                exported[new] = exported.pop(old)
        placeholders = Placeholders(symbols.values())
        text = Translator(symbols, target, exported, placeholders=placeholders).module_text(symbols)
    made = "obj" if form == "shared" else form
    code = placeholders.filled(backend.generate(text, target, opt_level, made), made)
    if form != "shared":
        return code
    threaded = any(name in symbols for name in OPENMP_CALLS)
    return _link(code, ["-lm", *["-lgomp"] * threaded])


def _weight_blocks(module: Module) -> list[WeightBlock]:
    functions = (op for op in module.block if isinstance(op, llvm.Func) and _is_public(op))
    return [WeightBlock(function) for function in functions if PREPARE in function.attributes]


def _is_public(op: Op) -> bool:
    return is_defined(op) and getattr(op, "linkage", "external") == "external"


def _called_from_outside(module: Module) -> list[llvm.Func]:
    """The public functions, and those that OpenMP's threads are given."""
    given = {op.global_name for op in module.find(llvm.AddressOf)}
    return [
        op
        for op in module.find(llvm.Func)
        if is_defined(op) and not op.is_variadic and (_is_public(op) or op.sym_name in given)
    ]


def _c_names(module: Module) -> dict[str, str]:
    """A prefix keeps `@main` from being the C program's own."""
    names: dict[str, str] = {}
    declared = {name for name, op in symbol_table(module).items() if not is_defined(op)}
    for op in module.block:
        if isinstance(op, llvm.Func) and _is_public(op):
            name = "hloopt_" + re.sub(r"\W", "_", op.sym_name, flags=re.ASCII)
            if name in names.values():
                raise op.error(f"would be {name} in C, and so would an earlier function")
            if name in declared:
                raise op.error(f"would be {name} in C, which the module declares as another symbol")
            names[op.sym_name] = name
    return names


def _link(code: bytes, libraries: list[str]) -> bytes:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    advice = "install a C compiler for the target and name it in CC, or use --emit=obj"
    with TemporaryDirectory() as folder:
        source, library = Path(folder, "program.o"), Path(folder, "program.so")
        source.write_bytes(code)
        command = [*compiler, "-shared", str(source), "-o", str(library), *libraries]
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise Error(f"cannot run the linker: {error}", notes=[advice]) from None
        if done.returncode:
            raise Error("the linker failed", notes=[*done.stderr.splitlines()[:4], advice])
        return library.read_bytes()


def header(module: Module) -> str:
    lines = [
        "/* Arrays are dense and row-major. Results must not overlap arguments. A workspace is",
        "   64-byte aligned scratch memory, which no two calls may use at once. */",
        "#pragma once",
        "#include <stdbool.h>",
        "#include <stdint.h>",
        '#ifdef __cplusplus\nextern "C" {\n#endif',
    ]
    symbols = symbol_table(module)
    declarations, workspaces, weights = [], {}, {}
    blocks = {f: block for block in _weight_blocks(module) for f in (block.function, block.prepare)}
    for symbol, name in _c_names(module).items():
        function = symbols[symbol]
        assert isinstance(function, llvm.Func)
        image = interface.describe(function)
        if (block := blocks.get(function)) and function is block.prepare:
            image = image._replace(workspace=None)
        parameters = _parameters(function, image, block)
        declarations += ["", _declaration(function, image, name, parameters)]
        if block and block.function is function:
            weights[name] = block.size
        if image.workspace is not None:
            workspaces[name] = image.workspace
    macros = [*_macros(workspaces, "WORKSPACE"), *_macros(weights, "WEIGHTS")]
    lines += ["", *macros] * bool(macros) + [_ABOUT_WEIGHTS] * bool(weights) + declarations
    return "\n".join([*lines, "", "#ifdef __cplusplus\n}\n#endif\n"])


def _macros(needs: dict[str, int], kind: str) -> list[str]:
    """Names that differ only in case share the macro in capitals, which is enough for any of them.
    Each also gets one in its own spelling."""
    sizes: dict[str, int] = {}
    sharers = Counter(name.upper() for name in needs)
    for name, size in needs.items():
        own = "HLOOPT_" + name.removeprefix("hloopt_")
        for stem in [name.upper(), own] if sharers[name.upper()] > 1 else [name.upper()]:
            sizes[stem] = max(size, sizes.get(stem, 0))
    return [f"#define {stem}_{kind}_BYTES {size}" for stem, size in sizes.items()]


def _parameters(function: llvm.Func, image: Image, block: WeightBlock | None) -> list[str]:
    inputs, outputs, weights = [*enumerate(image.inputs)], image.outputs, []
    if block and function is block.prepare:
        inputs, outputs, weights = [*zip(block.bound, image.inputs)], (), ["void *weights"]
    elif block:
        positions = (at for at in count() if at not in block.bound)
        inputs, weights = [*zip(positions, block.others)], ["const void *weights"]
    return [
        *(_parameter(slot, f"arg{at}", not slot.mutable) for at, slot in inputs),
        *weights,
        *(_parameter(s, f"out{at}", False) for at, s in enumerate(outputs) if not s.returned),
        *["void *workspace"] * (image.workspace is not None),
    ]


def _declaration(function: llvm.Func, image: Image, name: str, parameters: list[str]) -> str:
    returned = [slot for slot in image.outputs if slot.returned]
    if returned[1:] or any(slot.placement is not None for slot in returned):
        raise function.error("has no C declaration: it returns a buffer, or several values")
    listed = ",".join(f"\n    {parameter}" for parameter in parameters) or "void"
    return f"{_c_type(returned[0]) if returned else 'void'} {name}({listed});"


def _parameter(slot: Slot, name: str, constant: bool) -> str:
    if slot.placement is None:
        return f"{_c_type(slot)} {name}"
    sizes = "".join(f"{'?' if size is None else size} x " for size in slot.shape)
    dims = range(len(slot.shape))
    roles = ["offset", *(f"size{dim}" for dim in dims), *(f"stride{dim}" for dim in dims)]
    extras = [f", int64_t {name}_{role}" for role, n in zip(roles, slot.placement) if n is None]
    return (
        f"{'const ' * constant}{_c_type(slot)} *{name} /* {sizes}{slot.dtype} */{''.join(extras)}"
    )


def _c_type(slot: Slot) -> str:
    """A type that C lacks is declared as its bits, or if complex as its parts."""
    element = slot.element
    if element.kind == "c":
        return _C_TYPES[f"float{4 * element.itemsize}"]
    return _C_TYPES.get(slot.dtype, f"{'u' * (element.kind != 'i')}int{8 * element.itemsize}_t")
