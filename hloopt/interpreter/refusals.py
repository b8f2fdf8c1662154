"""Why an op cannot run, on the interpreter or as compiled code, and what to do about it."""

from hloopt.core.nodes import Op
from hloopt.dialects import stablehlo as hlo
from hloopt.errors import Error

_STILL_OPTIMISES = "--hlo-opt keeps such ops, so its output can run on XLA"


def refusal(op: Op, how: str) -> Error:
    """The error for an op that cannot be `how`: "interpreted" or "compiled"."""
    if isinstance(op, hlo.CustomCall):
        return _custom_call(op, how)
    if op.needs_devices:
        advice = "export the program for one device, with no mesh, pmap or shard_map"
        return op.error(f"needs several devices, so it cannot be {how}", advice, _STILL_OPTIMISES)
    if op.needs_host:
        advice = "pass the data as arguments and results"
        return op.error(f"uses the host's queues or files, so it cannot be {how}", advice)
    if how == "interpreted":
        return op.error("cannot be interpreted", "the interpreter runs StableHLO and CHLO")
    return op.error("cannot be compiled", _STILL_OPTIMISES)


def require_whole_tensors(op: Op, how: str) -> None:
    """Refuse a `shard_map` whose body sees only a share of some operand or result."""
    outside, inside = (*op.args, *op.results), (*op.block.args, *op.block.last.args)
    if [value.type for value in outside] != [value.type for value in inside]:
        raise refusal(op, how)


def _custom_call(op: hlo.CustomCall, how: str) -> Error:
    target = op.call_target_name
    if target.startswith("lapack_") and not target.endswith("_ffi"):
        advice = "it is in a form that JAX no longer writes; export the program again"
    elif target.startswith(("cusolver_", "hipsolver_")):
        advice = "it is JAX's linear algebra for a GPU; export the program for the CPU"
    elif target.startswith("stablehlo.dynamic_"):
        advice = "give the arguments' types with --refine-shapes, which makes it a static op"
    elif "callback" in target:
        advice = "it is not JAX's callback for the CPU; lower the program for the CPU"
    elif target.startswith("SPMD") or "ManualComputation" in target:
        advice = "export the program for one device, with no mesh, pmap or shard_map"
    else:
        advice = "its code is not in this program; write it with StableHLO ops"
    return op.error(f"@{target[:200]} cannot be {how}", advice, _STILL_OPTIMISES)
