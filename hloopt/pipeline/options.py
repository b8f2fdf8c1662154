"""The typed options of passes and bundles, and their spelling on the command line."""

import re
import shlex
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from hloopt.errors import Error, did_you_mean
from hloopt.pipeline.scanning import split_outside, unquote

Setting = bool | int | float | str | tuple[int, ...] | tuple[str, ...]
Settings = dict[str, Setting]

TRUTH = {"1": True, "true": True, "on": True, "0": False, "false": False, "off": False}
_PLAIN = re.compile(r"([\w./+-]+(,[\w./+-]+)*)?")
"""A value that needs no quotes."""


def items_of(text: str) -> tuple[str, ...]:
    return tuple(item.strip() for _, item in split_outside(text, ",") if item.strip())


class _Kind(NamedTuple):
    description: str
    scalar: type
    parse: Callable[[str], Setting]
    is_list: bool = False


_KINDS = {
    "bool": _Kind("1 or 0", bool, lambda text: TRUTH[text.lower()]),
    "int": _Kind("an integer", int, int),
    "float": _Kind("a number", float, float),
    "string": _Kind("a string", str, str),
    "ints": _Kind("a list of integers", int, lambda text: tuple(map(int, items_of(text))), True),
    "names": _Kind("a list of names", str, items_of, True),
    "any": _Kind("a value", str, str),
}

_SINGLE = ("bool", "int", "float")
"""The kinds whose text never holds a comma."""


class Option(NamedTuple):
    name: str
    kind: str
    default: Setting
    help: str
    choices: tuple[Setting, ...] = ()
    positional: bool = False
    """Whether `--step=value` sets it without naming it."""
    has_default: bool = True
    """If not, it is among a step's settings only when it is given."""
    is_required: bool = False
    aliases: tuple[str, ...] = ()
    """Other spellings of its name. One such as "gpu=cuda" is a way to switch it on."""

    @staticmethod
    def declared(name: str, table: Mapping[str, Any]) -> "Option":
        """From its TOML table, whose keys are already checked."""
        default = table["default"]
        inferred = (kind for kind, how in _KINDS.items() if type(default) is how.scalar)
        kind = table.get("type") or next(inferred, "")
        if kind not in _KINDS:
            raise Error(f"option '{name}' needs a type, one of: {', '.join(_KINDS)}")
        choices, positional = tuple(table.get("choices", ())), table.get("positional", False)
        aliases = tuple(map(str, table.get("aliases", ())))
        option = Option(name, kind, default, table["help"], (), positional, aliases=aliases)
        return option._replace(default=option.checked(default), choices=choices)

    def parsed(self, text: str) -> Setting:
        kind = _KINDS[self.kind]
        try:
            value = kind.parse(unquote(text))
        except (KeyError, ValueError):
            raise Error(f"option '{self.name}' takes {kind.description}, not '{text}'") from None
        return self.checked(value)

    def checked(self, value: Any) -> Setting:
        kind = _KINDS[self.kind]
        is_list = isinstance(value, list | tuple)
        if self.kind == "any":
            value, is_list = spell_value(tuple(value) if is_list else value), False
        elif self.kind == "float" and type(value) is int:
            value = float(value)
        items = tuple(value) if is_list else (value,)
        if is_list != kind.is_list or any(type(item) is not kind.scalar for item in items):
            raise Error(f"option '{self.name}' takes {kind.description}, not {value!r}")
        if {"'", '"'} <= set(spell_value(items)):
            raise Error(f"option '{self.name}' cannot hold both kinds of quote")
        for item in items:
            if self.choices and item not in self.choices and value != self.default:
                raise Error(
                    f"option '{self.name}' cannot be '{item}'"
                    + did_you_mean(str(item), map(str, self.choices)),
                    notes=[f"its choices are: {spell_value(self.choices)}"],
                )
        return items if is_list else items[0]


class UnknownOption(Error):
    """The step has no option of this `name`."""

    name = ""


def _spelt(name: str, options: Mapping[str, Option]) -> Option | None:
    found = options.get(name) or options.get(name.replace("_", "-"))  # xDSL takes both.
    return found or next((option for option in options.values() if name in option.aliases), None)


def option_named(name: str, options: Mapping[str, Option]) -> Option:
    if (option := _spelt(name, options)) is None:
        hint = did_you_mean(name, options)
        unknown = UnknownOption(f"unknown option '{name}'{hint}", notes=[_listed(options)])
        unknown.name = name
        raise unknown
    return option


def _listed(options: Mapping[str, Option]) -> str:
    return f"its options are: {', '.join(options)}" if options else "it takes no options"


def parse_settings(text: str, options: Mapping[str, Option]) -> Settings:
    """The options that `a=1,b=2,3 c` sets: commas part both options and the items of a list."""
    implied = [o for o in options.values() if o.positional or len(options) == 1]
    texts: dict[str, str] = {}
    current = None
    for separator, piece in split_outside(text, ", \t\n"):
        continues = separator == "," or (current and texts[current.name].endswith(","))
        name, equals, value = piece.partition("=")
        is_number = piece[:1].isdigit()
        if (switch := _spelt(piece, options)) and switch.kind == "bool":
            current, texts[switch.name] = None, "1"
        elif equals and re.fullmatch(r"[\w-]+", name):
            current = option_named(name, options)
            texts[current.name] = value
        elif current and continues and (is_number or current.kind not in _SINGLE):
            texts[current.name] += separator.strip() + piece
        elif piece and not texts and implied and implied[0].kind != "bool":
            current = implied[0]
            texts[current.name] = piece
        elif is_number:
            raise Error(f"'{piece}' needs 'OPTION=' before it", notes=[_listed(options)])
        elif piece:
            raise Error(f"option '{option_named(piece, options).name}' needs a value")
    return {name: options[name].parsed(value.rstrip(",")) for name, value in texts.items()}


def spell_value(value: Setting | tuple[Setting, ...]) -> str:
    if isinstance(value, tuple):
        return ",".join(map(spell_value, value))
    return str(int(value) if isinstance(value, bool) else value)


def spell_settings(settings: Settings, options: Mapping[str, Option]) -> str:
    """The settings that differ from their defaults, as `parse_settings` reads them."""
    pieces = []
    for name, value in settings.items():
        if value != options[name].default or not options[name].has_default:
            text = spell_value(value)
            if not (_PLAIN.fullmatch(text) and options.keys().isdisjoint(text.split(","))):
                text = f"'{text}'" if '"' in text else f'"{text}"'
            pieces.append(f"{name}={text}")
    return ",".join(pieces)


def spell_flag(name: str, settings: Settings, options: Mapping[str, Option]) -> str:
    """Quotes appear only where a shell needs them, and we accept them if no shell takes them."""
    text = spell_settings(settings, options)
    return f"--{name}={shlex.quote(text)}" if text else f"--{name}"
