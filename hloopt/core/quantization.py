"""The `!quant.uniform` type: integers that stand for `(stored - zero_point) * scale`."""

import re
from functools import lru_cache
from typing import NamedTuple

from hloopt.core import attributes, floats, types
from hloopt.core.interning import spell
from hloopt.core.types import Type
from hloopt.errors import Error

_SCALE = re.compile(r"(?<![\w.])([0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?)(?::0\b)?")
"""With its zero point, if that is the default."""
_HEXADECIMAL = re.compile(r"(:-?)?\b0x([0-9A-Fa-f]{1,16})\b")
_RANGE = re.compile(r"< ?(-?\d{1,19}):(-?\d{1,19}) ?>")
_HEAD = re.compile(
    rf"< ?([a-z]+(\d{{1,4}})\w*) ?(?:{_RANGE.pattern})?:(\w+)(?::(-?\d{{1,19}}))? ?,"
)
_STEP = re.compile(r"(-?\d+\.\d*(?:[eE][-+]?\d+)?)(?::(-?\d{1,19}))?")


class Quantization(NamedTuple):
    """A type with one scale, or with one for each index of the dimension `axis`."""

    storage: str
    limits: tuple[int, int]
    expressed: Type
    bits: int
    axis: int | None
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]

    @property
    def steps(self) -> list[tuple[float, int]]:
        return list(zip(self.scales, self.zero_points))


def quantization(type_: Type) -> Quantization | None:
    """None unless the elements are quantized, per tensor or per axis."""
    element = types.element_of(type_)
    if type(element) is not types.DialectType or not spell(element).startswith("!quant.uniform<"):
        return None
    return _parse(spell(element).removeprefix("!quant.uniform"))


def _full_range(storage: str, bits: int) -> tuple[int, int]:
    low = 0 if storage[0] == "u" else -(1 << bits >> 1)
    return low, low + (1 << bits) - 1


@lru_cache(maxsize=1024)
def _parse(body: str) -> Quantization | None:
    if not (head := _HEAD.match(body)):
        return None
    storage, bits, axis = head[1], int(head[2]), int(head[6]) if head[6] else None
    if head[5] not in types.FLOATS:
        raise Error(f"a quantized type must express a floating-point type, not {head[5]}")
    listed = body[head.end() : -1].replace(" ", "")
    texts = listed.strip("{}").split(",")
    steps = [step for text in texts if (step := _STEP.fullmatch(text))]
    if len(steps) != len(texts):
        raise Error("expected each scale as a float, with any zero point after it: 0.5:3")
    if (axis is None) == listed.startswith("{") or (axis is None and len(steps) > 1):
        raise Error("a quantized type has one scale, or a dimension and its scales in braces")
    limits = (int(head[3]), int(head[4])) if head[3] else _full_range(storage, bits)
    scales, zero_points = zip(*[(float(step[1]), int(step[2] or 0)) for step in steps])
    return Quantization(storage, limits, types.FLOATS[head[5]], bits, axis, scales, zero_points)


def regular_spelling(body: str) -> str:
    """One spelling for what follows `!quant.uniform`, since the text is what makes types equal.

    Raises an `Error`, for the parser to locate, if the type is invalid.
    """

    def decimal(found: re.Match[str]) -> str:
        bits = int(found[2], 16)
        return (
            f"{found[1]}{bits}" if found[1] else f"{floats.float_from_bits(bits, types.f64):.17e}"
        )

    def scale(found: re.Match[str]) -> str:
        return spell(attributes.scalar(float(found[1]), types.f64)).partition(" ")[0]

    body = _SCALE.sub(scale, _HEXADECIMAL.sub(decimal, re.sub(" ?: ?", ":", body)))
    if (found := _parse(body)) is None:
        return body
    if min(found.scales) <= 0 or (found.axis or 0) < 0:
        raise Error("a quantized type needs positive scales, and a dimension that is not negative")
    if found.storage[0] == "f":
        return body
    if not 0 < found.bits <= 32:
        raise Error(f"a quantized type stores 1 to 32 bits, not {found.bits}")
    low, high = whole = _full_range(found.storage, found.bits)
    if not low <= found.limits[0] < found.limits[1] <= high:
        raise Error(f"the storage range of {found.storage} must rise, within {low}:{high}")
    return _RANGE.sub("", body) if found.limits == whole else body
