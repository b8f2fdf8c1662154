"""`vector.print` of a scalar, in the formats of MLIR's runner, with libc alone."""

from hloopt.conversion.to_llvm.arithmetic import require_native, resize
from hloopt.conversion.to_llvm.code import Code
from hloopt.conversion.to_llvm.conversion import Conversion, Rules, rules_into, unsupported
from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.core.types import f64, i8, i32, i64
from hloopt.dialects import llvm, vector

RULES: Rules = {}
rule = rules_into(RULES)

_MARKS = {"no_punctuation": "", "newline": "\n", "comma": ", ", "open": "( ", "close": " )"}
_ROOM = 32
"""Bytes for one number and its punctuation."""


@rule(vector.Print)
def _print(c: Conversion, op: vector.Print) -> None:
    code, mark = c.code, _MARKS[op.punctuation]
    if op.source is None:
        if text := mark if op.string_literal is None else op.string_literal:
            size = code.integer(len(text.encode("utf-8", "surrogateescape")))
            _write(code, code.address_of(code.unit.text(text)), size)
        return
    number, pattern = _widened(c, op)
    buffer, fixed = code.slot(i8, _ROOM), [llvm.ptr, i64, llvm.ptr]
    args = [buffer, code.integer(_ROOM), code.address_of(code.unit.text(pattern + mark)), number]
    name = code.unit.external("snprintf", [*fixed, llvm.MORE], [i32])
    type_ = llvm.function([*fixed, llvm.MORE], [i32])
    size = code(llvm.Call, *args, to=i32, callee=name, op_bundle_sizes=(), var_callee_type=type_)
    _write(code, buffer, resize(c, size, i64))


def _widened(c: Conversion, op: vector.Print) -> tuple[Value, str]:
    """The number as C passes it, and its format."""
    require_native(op)
    type_, value = op.args[0].type, c.value(op.args[0])
    if types.is_vector(type_) or types.bit_width(type_) > 64:
        raise unsupported(op)
    if types.is_float(type_):
        return value if type_ is f64 else c.code("fpext", value, to=f64), "%g"
    signed = types.kind_of(type_) == "i" and type_ is not types.index
    return resize(c, value, i64, "sext" if signed else "zext"), "%lld" if signed else "%llu"


def _write(code: Code, text: Value, size: Value) -> None:
    code.call_external("write", [code.integer(1, i32), text, size], i64)
