"""What the user lets rules assume about floats, and the module attribute that records it."""

from collections.abc import Iterable
from enum import IntFlag, auto

from hloopt.core import attributes, types
from hloopt.core.attribute_names import FAST_MATH
from hloopt.core.codecs import STRING
from hloopt.core.nodes import Op
from hloopt.errors import Error, did_you_mean


class Assumptions(IntFlag):
    nnan = auto()
    """No operand or result is a NaN."""
    ninf = auto()
    """No operand or result is infinite."""
    nsz = auto()
    """The sign of a zero does not matter."""
    reassoc = auto()
    """Arithmetic may be regrouped, and so round differently."""

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(str(member.name) for member in self)

    @staticmethod
    def named(words: Iterable[str]) -> "Assumptions":
        known, found = Assumptions.__members__, EXACT
        for word in words:
            if word not in known:
                raise Error(
                    f"unknown assumption '{word}'{did_you_mean(word, known)}",
                    notes=[f"the assumptions are {', '.join(known)}"],
                )
            found |= known[word]
        return found


EXACT = Assumptions(0)
NNAN, NINF, NSZ, REASSOC = Assumptions
FAST = NNAN | NINF | NSZ | REASSOC


def has_floats(op: Op) -> bool:
    """Assumptions are about floats: on any other op, a rule needs none."""
    return any(types.kind_of(value.type) in ("f", "c") for value in (*op.args, *op.results))


def granted(module: Op) -> Assumptions:
    """The assumptions that `--fast-math` has granted for a module."""
    if (attribute := module.attributes.get(FAST_MATH)) is None:
        return EXACT
    if not STRING.accepts(attribute):
        raise module.error(f'needs a string such as "nnan,nsz" for {FAST_MATH}')
    return Assumptions.named(filter(None, STRING.decode(attribute).split(",")))


def grant(module: Op, assumptions: Assumptions) -> None:
    words = (granted(module) | assumptions).words
    module.set_attribute(FAST_MATH, attributes.string(",".join(words)))
