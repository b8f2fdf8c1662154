"""Printing ops. The text depends on the IR alone: every name is a number given here."""

from collections.abc import Iterable

from hloopt.core import attributes
from hloopt.core.interning import spell
from hloopt.core.locations import Location
from hloopt.core.nodes import Argument, Block, Form, Op, Region, Value, loose_value
from hloopt.core.sharing import Entries
from hloopt.syntax.formats import format_of, write_signature

# Control characters cannot occur in printed text, so they can mark places in it.
_REGION, _OPEN, _CLOSE = "\0", "\1", "\2"
_SHORT_NAMES = {"builtin.module": "module", "func.return": "return"}


class _Names(dict[Value, str]):
    """The values of one isolated op, numbered as they are first mentioned.

    MLIR lets no name hide another, so the numbers go on from those of the `outer` op.
    """

    def __init__(self, outer: "_Names | None" = None) -> None:
        self.results: int = 0 if outer is None else outer.results
        self.arguments: int = 0 if outer is None else outer.arguments

    def __missing__(self, value: Value) -> str:
        if value.op is None:
            self[value] = f"%arg{self.arguments}"
            self.arguments += 1
            return self[value]
        name, results = f"%{self.results}", value.op.results
        self.results += 1
        if len(results) == 1:
            self[value] = name
        else:
            self.update([(result, f"{name}#{result.index}") for result in results])
        return self[value]


def _generic_entries(op: Op) -> tuple[Entries, Entries]:
    properties, others = op.properties, op.attributes
    for key, field in op.property_fields.items():
        if field.generic == "always" and key not in properties:
            properties = {**properties, key: field.codec.encode(field.default)}
        elif field.generic == "attribute" and key in properties:
            properties = dict(properties)
            others = {**others, key: properties.pop(key)}
    return properties, others


class Printer:
    """An op's `write_*` methods return text, and ask this for the parts that have names."""

    def __init__(self, *, generic: bool = False, debug_info: bool = False) -> None:
        self.generic, self.debug_info = generic, debug_info
        self._out: list[str] = []
        self._names = _Names()
        self._labels: dict[Block, str] = {}
        self._targets_written = 0
        self._regions: list[tuple[Region, bool, bool]] = []
        self._aliases: dict[str, str] = {}
        self._locations: dict[Location, str] = {}

    def text_of(self, op: Op) -> str:
        self._out = []
        self._ops([op], "")
        self._out += [f"{alias} = loc({text})\n" for text, alias in self._aliases.items()]
        return "".join(self._out)

    # For ops' own syntax

    def value(self, value: Value) -> str:
        return self._names[value]

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join([self._names[value] for value in values])

    def parameter(self, value: Argument, attrs: str = "") -> str:
        """`%name: type`, then `attrs`."""
        text = f"{self._names[value]}: {spell(value.type)}{' ' * bool(attrs)}{attrs}"
        return text + self._trailing(value.loc)

    def name_like(self, values: Iterable[Value], others: Iterable[Value]) -> None:
        """Give values the names of others, for text that declares both at once."""
        self._names.update(zip(values, map(self.value, others)))

    def label(self, block: Block) -> str:
        return self._labels[block]

    def next_target(self, op: Op) -> str:
        self._targets_written += 1
        return self._labels[op.targets[self._targets_written - 1]]

    def attrs(self, op: Op) -> str:
        """The dictionary of whatever the op's syntax does not show, or nothing."""
        shown = format_of(type(op)).shown
        entries = {key: value for key, value in op.properties.items() if key not in shown}
        entries |= op.attributes
        return attributes.spell_entries(entries) if entries else ""

    def region(self, region: Region, *, header: bool = True, terminator: bool = True) -> str:
        """A stand-in for `{ ... }`. Without `header` the op shows the entry's arguments itself;
        without `terminator` the last op is left out. A newline in an op's text is indented."""
        self._regions.append((region, header, terminator))
        return _REGION

    # The structure

    def _ops(self, ops: list[Op], indent: str) -> None:
        write, names, plain = self._out.append, self._names, not self.debug_info
        for op in ops:
            results = op.results
            if len(results) != 1:
                head = f"{names[results[0]][:-2]}:{len(results)}" if results else ""
            elif (result := results[0]) in names:
                head = names[result]
            else:
                head = names[result] = f"%{names.results}"
                names.results += 1
            if op.regions or op.targets:
                write(f"{indent}{head} = " if head else indent)
                self._op(op, indent)
                continue
            form, args = op.known_form or op.form, op.args
            template = (not self.generic and form.template) or self._template(form)
            if len(args) == 2:
                text = template.format(names[args[0]], names[args[1]])
            else:
                text = template.format(*[names[value] for value in args])
            if not plain:
                text += self._trailing(op.loc)
            write(f"{indent}{head} = {text}\n" if head else f"{indent}{text}\n")

    def _template(self, form: Form) -> str:
        """The text of every op of this form, with numbered holes for its operands."""
        holes = [loose_value(type_) for type_ in form.operand_types]
        outer, self._names = self._names, _Names()
        self._names.update((hole, f"{_OPEN}{i}{_CLOSE}") for i, hole in enumerate(holes))
        text = self._text(form.make(holes)).replace("{", "{{").replace("}", "}}")
        self._names = outer
        text = text.replace(_OPEN, "{").replace(_CLOSE, "}")
        if len(text) < 10_000 and not self.generic:  # A large constant's is not worth keeping.
            form.template = text
        return text

    def _text(self, op: Op) -> str:
        self._targets_written = 0
        if op.syntax is not None and not self.generic and op.fits_syntax():
            return _SHORT_NAMES.get(op.name, op.name) + format_of(type(op)).whole.write(op, self)
        text = f"{attributes.quote(op.name)}({self.values(op.args)})"
        if op.targets:
            text += f"[{', '.join(map(self.label, op.targets))}]"
        properties, others = (
            _generic_entries(op) if self.generic else (op.properties, op.attributes)
        )
        if properties:
            text += f" <{attributes.spell_entries(properties)}>"
        if op.regions:
            text += f" ({', '.join(map(self.region, op.regions))})"
        if others:
            text += f" {attributes.spell_entries(others)}"
        return f"{text} : {write_signature(op, self)}"

    def _op(self, op: Op, indent: str) -> None:
        outer = self._names
        if op.isolated and not op.args:
            self._names = _Names(outer)
        regions = self._regions = []
        first, *rest = self._text(op).replace("\n", "\n" + indent).split(_REGION)
        self._out.append(first)
        for (region, header, terminator), text in zip(regions, rest, strict=True):
            self._region(region, header, terminator, indent)
            self._out.append(text)
        self._out.append(self._trailing(op.loc) + "\n")
        self._names = outer

    def _region(self, region: Region, header: bool, terminator: bool, indent: str) -> None:
        self._out.append("{\n")
        self._labels.update((block, f"^bb{i}") for i, block in enumerate(region))
        for block in region:
            if block is not region.entry or (header and (block.args or block.first is None)):
                arguments = f"({', '.join(map(self.parameter, block.args))})" * bool(block.args)
                self._out.append(f"{indent}{self._labels[block]}{arguments}:\n")
            ops = block.contents()
            self._ops(ops if terminator else ops[:-1], indent + "  ")
        self._out.append(indent + "}")

    def _trailing(self, location: Location | None) -> str:
        if location is None or not self.debug_info:
            return ""
        pending = [location]
        while pending:
            top = pending[-1]
            waiting = [p for p in top.parts if isinstance(p, Location) and p not in self._locations]
            if waiting:
                pending += reversed(waiting)
                continue
            text = "".join(p if isinstance(p, str) else self._locations[p] for p in top.parts)
            if text[0] != "#":
                text = self._aliases.setdefault(text, f"#loc{len(self._aliases)}")
            self._locations[pending.pop()] = text
        return f" loc({self._locations[location]})"
