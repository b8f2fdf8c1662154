"""The fields of a `ModulePass` as the options of a step."""

import dataclasses
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from hloopt.errors import Error
from hloopt.pipeline.options import TRUTH, Option, Settings, items_of, spell_value

_KINDS: dict[Any, str] = {bool: "bool", int: "int", float: "float", str: "string"}
_KINDS |= {tuple[int, ...]: "ints", tuple[str, ...]: "names"}


def options_of(kind: Any) -> dict[str, Option]:
    """A field of a type that our options lack takes any text, which `instance_of` converts."""
    options = {}
    for field, hint in _fields(kind):
        name, choices = field.name.replace("_", "-"), _choices(hint)
        option = Option(name, _KINDS.get(choices[0], "any") if len(choices) == 1 else "any", "", "")
        default = _default(field, hint)
        option = option._replace(has_default=False, is_required=default is dataclasses.MISSING)
        if option.kind != "any" and default is not None:
            with suppress(Error):
                option = option._replace(default=option.checked(default), has_default=True)
        text = f"Of type {_name_of(hint)}." + " Required." * option.is_required
        if not (option.has_default or option.is_required):
            text += f" By default {default!r}."
        options[name] = option._replace(help=field.metadata.get("help", text))
    return options


def instance_of(kind: Any, settings: Settings) -> Any:
    values = {}
    for field, hint in _fields(kind):
        if (name := field.name.replace("_", "-")) not in settings:
            values[field.name] = _default(field, hint)
            continue
        value, choices = settings[name], _choices(hint)
        try:
            is_exact = len(choices) == 1 and choices[0] in _KINDS
            values[field.name] = value if is_exact else _converted(spell_value(value), hint)
        except ValueError:
            raise Error(f"option '{name}' takes {_name_of(hint)}, not '{value}'") from None
    try:
        return kind(**values)
    except Exception as fault:  # Its `__post_init__` may check them.
        raise Error(f"{type(fault).__name__}: {fault}") from fault


def _fields(kind: Any) -> list[tuple[dataclasses.Field[Any], Any]]:
    fields = [field for field in dataclasses.fields(kind) if field.init and field.name != "name"]
    try:
        hints = get_type_hints(kind) if fields else {}
    except NameError as fault:
        raise Error(f"cannot resolve the types of {kind.__name__}'s fields: {fault}") from None
    return [(field, hints[field.name]) for field in fields]


def _default(field: dataclasses.Field[Any], hint: Any) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    is_optional = _is_union(hint) and NoneType in get_args(hint)
    return None if field.default is dataclasses.MISSING and is_optional else field.default


def _is_union(hint: Any) -> bool:
    return get_origin(hint) in (Union, UnionType)


def _choices(hint: Any) -> list[Any]:
    """The types that a given value may have. A string is last, because any text is one."""
    members = [one for one in get_args(hint) if one is not NoneType] if _is_union(hint) else [hint]
    return sorted(members, key=lambda one: {int: 0, float: 1, str: 3}.get(one, 2))


def _converted(text: str, hint: Any) -> Any:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if _is_union(hint):
        for choice in _choices(hint):
            with suppress(ValueError):
                return _converted(text, choice)
    elif hint is bool:
        if text.lower() in TRUTH:
            return TRUTH[text.lower()]
    elif origin is Literal or (isinstance(origin, type) and issubclass(origin, Enum)):
        for member in arguments or hint:
            words = (member.name, str(member.value)) if isinstance(member, Enum) else (str(member),)
            if text in words:
                return member
    elif origin is not str and isinstance(origin, type) and issubclass(origin, Iterable):
        items, is_fixed = items_of(text), origin is tuple and arguments and ... not in arguments
        hints = arguments if is_fixed else (arguments[:1] or (str,)) * len(items)
        values = [_converted(item, each) for item, each in zip(items, hints, strict=True)]
        return origin(values) if origin in (list, set, frozenset) else tuple(values)
    else:
        with suppress(TypeError):
            return text if hint in (Any, object) else hint(text)
    raise ValueError(text)


def _name_of(hint: Any) -> str:
    if isinstance(hint, type) and issubclass(hint, Enum):
        return f"{hint.__name__} ({', '.join(str(member.value) for member in hint)})"
    return hint.__name__ if isinstance(hint, type) else str(hint).replace("typing.", "")
