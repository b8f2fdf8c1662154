"""The dictionaries of properties and attributes that many ops share.

An op's dictionary is either a plain one that is its alone, or a `Shared` one, which refuses every
write. An op whose form is known has the form's, so no write can make a form untrue.
"""

from typing import Any, NoReturn

from xdsl.ir import Attribute

Entries = dict[str, Attribute]


class Shared(Entries):
    __slots__ = ()

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError(
            "this op shares its attributes and properties with other ops; "
            "change them with op.set_attribute(name, value) or op.update(name=value)"
        )

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Shared, (dict(self),)


NOTHING = Shared()


def shared(entries: Entries) -> Shared:
    return entries if type(entries) is Shared else Shared(entries) if entries else NOTHING
