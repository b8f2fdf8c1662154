"""Finding the scripts of a module, and reading them into the ops of `ops`."""

import re
from typing import Any, NamedTuple

from hloopt.analysis.references import modules_in
from hloopt.analysis.symbols import symbol_name
from hloopt.analysis.verify import check_counts
from hloopt.core.nodes import Block, Op, Region
from hloopt.dialects import transform
from hloopt.dialects.builtin import Module
from hloopt.errors import Error, Source, did_you_mean
from hloopt.schedule.transform.ops import KINDS
from hloopt.syntax.reader import Draft, Reader

_MARK = "transform.with_named_sequence"
_NAME = re.compile(r'(?:\w+\s*)?@(?:"([^"]*)"|([\w$.-]+))')


class Script(NamedTuple):
    op: Op
    source: Source | None
    """The text that the origins of its ops point into."""


def schedules_in(module: Op) -> list[transform.Schedule]:
    scopes = modules_in(module)
    return [op for scope in scopes for op in scope.block if isinstance(op, transform.Schedule)]


def name_of(schedule: transform.Schedule) -> str | None:
    found = _NAME.match(schedule.text or "")
    return found[1] or found[2] if found else symbol_name(schedule)


def read_script(schedule: transform.Schedule, source: Source | None) -> Script:
    """`source` is the text that the module was read from."""
    if schedule.text is None:
        op = _defined(schedule, {})
    else:
        start = schedule.origin or 0
        if source is None or not source.text.startswith(schedule.name, start):
            source, start = Source("<schedule>", ""), 0
        # With what comes before it, so that messages have the file's own line numbers.
        source = Source(source.name, f"{source.text[:start]}{schedule.name} {schedule.text}")
        op = Reader(source, lambda name, _: _kind(name), start).top_level().last
    try:
        for inner in (op, *op.descendants()):
            check_counts(inner)
    except Error as error:
        error.source = source
        raise
    return Script(op, source)


def _kind(name: str) -> type[Op]:
    if (kind := KINDS.get(name) or KINDS.get(f"transform.{name}")) is None:
        note = "--transform-drop-schedule erases the schedule instead"
        raise Error(f"'{name}' is not supported{did_you_mean(name, KINDS)}", notes=[note])
    return kind


def _defined(op: Op, values: dict[Any, Any]) -> Op:
    """An op that was read in generic form, as one of its own class."""
    try:
        draft = Draft(_kind(op.name))
        draft.add({**op.properties, **op.attributes})
        draft.settle()
    except Error as error:
        error.offset = op.origin
        raise
    if not all(value in values for value in op.args):
        raise op.error("takes a value that is not a handle of its schedule")
    args, result_types = [values[value] for value in op.args], [r.type for r in op.results]
    new = draft.kind.raw(args, result_types, draft.properties, draft.attributes).placed_like(op)
    new.set_regions(Region() for _ in op.regions)
    for old_region, region in zip(op.regions, new.regions):
        for old in old_region:
            block = region.append(Block(value.type for value in old.args))
            values.update(zip(old.args, block.args))
            for inner in old:
                block.append(_defined(inner, values))
    values.update(zip(op.results, new.results))
    return new


def detach_schedules(module: Op) -> bool:
    """Take the schedules out, and the modules that only hold them."""
    changed = _MARK in module.attributes
    module.set_attribute(_MARK, None)
    for op in module.block:
        if op.name.startswith("transform.") and not any(result.used for result in op.results):
            op.unlink()
            changed = True
        elif isinstance(op, Module) and detach_schedules(op):
            if op.block.first is None:
                op.remove()
            changed = True
    return changed
