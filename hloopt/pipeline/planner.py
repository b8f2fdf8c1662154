"""From flags and `--pass-pipeline` text to a plan."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from hloopt.errors import Error, Source, did_you_mean
from hloopt.pipeline.catalog import Catalog
from hloopt.pipeline.options import Settings, UnknownOption, option_named, parse_settings
from hloopt.pipeline.plan import Call, Fixpoint, Group, Plan, Step, flatten
from hloopt.pipeline.scanning import split_outside, unquote
from hloopt.pipeline.specs import Bundle, Entry, Pass, blaming

GROUPING_FLAGS = ("pass-pipeline", "fixpoint")
MAX_NESTING = 32
MAX_STEPS = 100_000

_ANCHORS = ("builtin.module", "func.func", "any")
"""Every pass visits every function, so these only group their steps."""
_FLAG = re.compile(r"--?([\w.-]+)(?:=(.*))?", re.DOTALL)
_ELEMENT = re.compile(r"([\w.-]+)\s*(?:\((.*)\)|\{(.*)\})?", re.DOTALL)


class Planner:
    """`other_flags` are the command's own, which a misspelt step may have meant."""

    def __init__(self, catalog: Catalog | None = None, other_flags: Sequence[str] = ()) -> None:
        self.catalog = catalog or Catalog()
        self._other_flags = [*other_flags, *(f"--{name}" for name in GROUPING_FLAGS)]
        self._steps_made = 0
        self._to_add: list[Call] = []

    def plan(self, flags: Iterable[str]) -> Plan:
        return tuple(step for flag in flags for step in self._flag(flag))

    def _flag(self, flag: str) -> Iterator[Step]:
        if not (match := _FLAG.fullmatch(flag.strip())):
            raise Error(f"'{flag}' is not a step", notes=["a step is one flag, such as '--cse'"])
        name, value = match[1], unquote(match[2] or "")
        if name in GROUPING_FLAGS and match[2] is None:
            raise Error(f"--{name} needs the steps to run, as in --{name}=canonicalize,cse")
        if name == "pass-pipeline":
            yield from self._pipeline(value, 0)
        elif name == "fixpoint":
            yield from _fixpoint(self._pipeline(value, 0))
        else:
            yield self._named(name, value)

    def _pipeline(self, text: str, depth: int) -> Iterator[Step]:
        if depth > MAX_NESTING:
            raise Error(f"the pipeline nests more than {MAX_NESTING} deep")
        for _, element in split_outside(text, ",") if text.strip() else ():
            if not (match := _ELEMENT.fullmatch(element.strip())):
                raise Error(
                    f"cannot read '{element.strip()[:200]}' in the pipeline",
                    notes=["each part is 'name', 'name{options}' or 'func.func(parts)'"],
                )
            name, nested, options = match.groups()
            if nested is None:
                yield self._named(name, options or "")
            elif name == "fixpoint":
                yield from _fixpoint(self._pipeline(nested, depth + 1))
            elif name in _ANCHORS:
                yield from self._pipeline(nested, depth + 1)
            else:
                known = (*_ANCHORS, "fixpoint")
                raise Error(
                    f"passes cannot be nested in '{name}'{did_you_mean(name, known)}",
                    notes=[f"they can be nested in: {', '.join(known)}"],
                )

    def _named(self, name: str, options: str) -> Step:
        spec = self.catalog.find(name, self._other_flags)
        try:
            settings = parse_settings(options, spec.options)
        except Error as error:
            owners = self.catalog.owners_of(error.name) if isinstance(error, UnknownOption) else []
            raise Error(f"--{name}: {error.message}", notes=[*error.notes, *owners]) from None
        return self.step(spec, settings)

    def step(self, spec: Pass | Bundle, given: Settings, within: tuple[str, ...] = ()) -> Step:
        """A pass or an expanded bundle. `within` names the bundles around it."""
        self._steps_made += 1
        if self._steps_made > MAX_STEPS:
            raise Error(f"the pipeline has more than {MAX_STEPS} steps")
        options = [o for o in spec.options.values() if o.has_default or o.name in given]
        settings = {option.name: given.get(option.name, option.default) for option in options}
        if isinstance(spec, Pass):
            _check_module_pass(spec, settings)
            return Call(spec, settings)
        if spec.name in within:
            raise Error(f"a bundle runs itself: {' -> '.join([*within, spec.name])}")
        if len(within) > MAX_NESTING:
            raise Error(f"bundles nest more than {MAX_NESTING} deep")
        with blaming(spec.path):
            steps = tuple(self._entries(spec.steps, settings, (*within, spec.name)))
        return Group(spec, settings, steps)

    def with_added(self, spec: Pass | Bundle, given: Settings, added: Iterable[Call]) -> Plan:
        """A bundle with more passes. One that it lists takes that place, even if it is switched
        off there. Any other follows the step that its header names, or else comes first."""
        self._to_add = [call._replace(is_added=True) for call in added]
        bundle = self.step(spec, given)
        left, self._to_add = self._to_add, []
        for call in left:
            if call.spec.after:
                message = (
                    f"--{call.name} comes after '{call.spec.after}', which --{spec.name} lacks"
                )
                raise Error(message, source=Source(call.spec.path, ""))
        return (*left, bundle)

    def _added(self, belongs: Callable[[Pass], bool]) -> list[Call]:
        found = [call for call in self._to_add if belongs(call.spec)]
        self._to_add = [call for call in self._to_add if call not in found]
        return found

    def _entries(
        self, entries: Iterable[Entry], settings: Settings, within: tuple[str, ...]
    ) -> Iterator[Step]:
        for entry in entries:
            yield from self._entry(entry, settings, within)

    def _entry(self, entry: Entry, settings: Settings, within: tuple[str, ...]) -> Iterator[Step]:
        is_on = settings.get(entry.when, True) and not settings.get(entry.unless, False)
        if not entry.run:
            yield from _fixpoint(self._entries(entry.fixpoint if is_on else (), settings, within))
            return
        if added := self._added(lambda spec: spec.name == entry.run):
            yield from added
        elif is_on:
            spec = self.catalog.find(entry.run)
            yield self.step(spec, _forwarded(entry, spec, settings), within)
        yield from self._added(lambda spec: spec.after == entry.run)


def _check_module_pass(spec: Pass, settings: Settings) -> None:
    """Make it now, so that a wrong option does not wait for the passes before it."""
    for name, option in spec.options.items():
        if option.is_required and name not in settings:
            raise Error(f"--{spec.name} needs the option '{name}'", notes=[option.help])
    try:
        if spec.module_pass:
            spec.module_pass(settings)
    except Error as error:
        raise Error(f"--{spec.name}: {error.message}") from None


def _forwarded(entry: Entry, spec: Pass | Bundle, settings: Settings) -> Settings:
    """What a bundle with these `settings` gives one of its steps."""
    given = {}
    for name, value in entry.options.items():
        if isinstance(value, str) and value.startswith("$"):
            if value[1:] not in settings:
                hint = did_you_mean(value, [f"${name}" for name in settings])
                raise Error(f"'{value}' names no option of this bundle{hint}")
            value = settings[value[1:]]
        option = option_named(name, spec.options)
        given[option.name] = option.checked(value)
    return given


def _fixpoint(steps: Iterable[Step]) -> Iterator[Fixpoint]:
    if flat := tuple(flatten(steps)):
        yield Fixpoint(flat)
