"""The ways that a reduction combines two values, by the vector dialect's names for them."""

from math import inf, nan

from hloopt.core import types
from hloopt.core.nodes import Op
from hloopt.core.types import Type
from hloopt.dialects import arith
from hloopt.emit import Term

_OPS: dict[str, type[Op]] = {op.reduction_kind: op for op in arith.Combiner.named_subclasses()}
_OPS |= {"minnumf": arith.MinNumF, "maxnumf": arith.MaxNumF}
_ATOMIC_KINDS = {
    **{"addf": "add", "addi": "add", "mulf": "mul", "muli": "mul"},
    **{"andi": "and", "ori": "or", "xori": "xor"},
    **{"maxs": "maxsi", "maxu": "maxui", "mins": "minsi", "minu": "minui"},
}


def from_atomic_kind(kind: str) -> str:
    """`memref.atomic_rmw` and `affine.parallel` have other names for some."""
    return _ATOMIC_KINDS.get(kind, kind)


def combine(kind: str, x: Term, y: Term) -> Term:
    return x + y if kind == "add" else x * y if kind == "mul" else x.apply(_OPS[kind], y)


def neutral(kind: str, type_: Type) -> float:
    """The number that changes nothing when combined."""
    sign_bit = 1 << types.bit_width(type_) - 1
    numbers = {
        **{"add": -0.0 if types.is_float(type_) else 0, "mul": 1, "and": -1, "minui": -1},
        **{"minsi": sign_bit - 1, "maxsi": -sign_bit, "minimumf": inf, "maximumf": -inf},
        **{"minnumf": nan, "maxnumf": nan},
    }
    return numbers.get(kind, 0)
