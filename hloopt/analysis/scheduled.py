"""What a script has decided about a linalg op, which the default passes then leave as it is."""

from enum import IntEnum

from xdsl.ir import Attribute

from hloopt.core import attributes
from hloopt.core.attribute_names import SCHEDULED
from hloopt.core.nodes import Op


class Scheduled(IntEnum):
    """Each also settles those before it: a tile is not packed, and vector code is not tiled."""

    NOT = 0
    PACKED = 1
    TILED = 2
    VECTORIZED = 3


def scheduled(op: Op) -> Scheduled:
    if (found := op.attributes.get(SCHEDULED)) is None:
        return Scheduled.NOT
    return next((how for how in Scheduled if _spelt(how) is found), Scheduled.NOT)


def is_vectorized(op: Op) -> bool:
    return scheduled(op) is Scheduled.VECTORIZED


def mark(op: Op, how: Scheduled) -> None:
    op.set_attribute(SCHEDULED, _spelt(max(how, scheduled(op))))


def _spelt(how: Scheduled) -> Attribute:
    return attributes.string(how.name.lower())
