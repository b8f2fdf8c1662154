"""Guarding exported functions from their caller's rounding mode, flushing and traps."""

from hloopt.conversion.to_llvm.code import Code, Unit
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type, i32, i64
from hloopt.dialects import llvm
from hloopt.targets.cpus import DEFAULT_FLOAT_STATES
from hloopt.targets.target import Target


def _define_swap(unit: Unit, target: Target) -> str:
    """A function that sets the thread's state to a word, and returns the state before."""
    code = unit.define("hloopt_swap_float_state", [i64], [i64])
    (new,) = code.entry.args
    if target.architecture == "aarch64":
        old: Value = _intrinsic(code, "aarch64.get.fpcr", [], i64).result
        _intrinsic(code, "aarch64.set.fpcr", [new])
    else:
        place = code.slot(i32)
        _intrinsic(code, "x86.sse.stmxcsr", [place])
        old = code("zext", code(llvm.Load, place, to=i32), to=i64)
        code.do(llvm.Store, code("trunc", new, to=i32), place)
        _intrinsic(code, "x86.sse.ldmxcsr", [place])
    code.do(llvm.Return, old)
    return code.name


def _intrinsic(code: Code, name: str, args: list[Value], *outputs: Type) -> Op:
    fields = {"intrin": f"llvm.{name}", "op_bundle_sizes": ()}
    return code.add(code.make(llvm.CallIntrinsic, args, outputs, **fields))


def isolate(unit: Unit, functions: list[llvm.Func], target: Target) -> None:
    """Make each run in the default state, and give its caller's back."""
    swap, default = _define_swap(unit, target), DEFAULT_FLOAT_STATES[target.architecture]
    for function in functions:
        # LLVM knows of no such state, so it could move inlined arithmetic past the swap.
        body = function.copy({})
        body.update(no_inline=True, always_inline=False)
        code = unit.define_wrapper(body, "body")
        callers = code.call(swap, [code.integer(default)], [i64]).result
        results = code.call(code.name, code.entry.args, function.outputs).results
        code.call(swap, [callers], [i64])
        code.do(llvm.Return, *results)
