# /// pass
# summary = "Apply the schedule that the module holds in MLIR's transform dialect, and erase it."
# aliases = ["transform-dialect-interpreter"]
# runs-steps = true
# options.entry-point = { default = "__transform_main", help = "The named sequence to run. Without one of the default name, each transform.sequence runs." }
# options.optional = { default = false, help = "Do not fail if there is no such sequence." }
# options.debug-bind-trailing-args = { type = "names", default = [], help = "For each argument after the first, the name of its ops." }
# options.disable-expensive-checks = { default = false, help = "Ignored: handles are always checked." }
# ///

from hloopt.analysis.scheduled import is_vectorized
from hloopt.dialects import transform
from hloopt.dialects.builtin import Module
from hloopt.errors import Error, did_you_mean
from hloopt.schedule.transform.interpreter import Interpreter
from hloopt.schedule.transform.payload import Execute, Payload
from hloopt.schedule.transform.scripts import detach_schedules, schedules_in
from hloopt.schedule.transform.steps import run_step

_MAIN = "__transform_main"


def run(
    module: Module,
    *,
    execute: Execute,
    entry_point: str,
    optional: bool,
    debug_bind_trailing_args: list[str],
    **ignored: object,
) -> bool:
    schedules, payload = schedules_in(module), Payload(module, execute)
    interpreter = Interpreter(payload, schedules)
    entries = [op for op in schedules if not isinstance(op, transform.NamedSequence)]
    if (entry := interpreter.named.get(entry_point)) or entry_point != _MAIN:
        entries = [entry] if entry else []
    if not entries and not optional:
        hint = did_you_mean(entry_point, interpreter.named)
        raise Error(f"--transform-interpreter finds no sequence @{entry_point}{hint}")
    changed = detach_schedules(module)
    for schedule in entries:
        interpreter.run(schedule, debug_bind_trailing_args)
    if entries and any(map(is_vectorized, module.descendants())):
        run_step(payload, "--vectorize-scheduled")
    return changed
