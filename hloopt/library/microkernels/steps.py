"""The multiply-accumulate step of each microkernel, by its operand and accumulator types.

A step gets a group of A repeated along a vector, a row of B, and the totals to add their products
to. A and B have `depth` lanes for each lane of the totals.
"""

from collections.abc import Callable

from hloopt.core import types
from hloopt.core.types import Type
from hloopt.dialects import vector
from hloopt.emit import Term


def _fused(x: Term, y: Term, total: Term) -> Term:
    return x.apply(vector.Fma, y, total)


def _wrapping(x: Term, y: Term, total: Term) -> Term:
    return x * y + total


def _pairs(x: Term, y: Term, total: Term) -> Term:
    """LLVM knows this form as x86's `pmaddwd`."""
    products = x.to(total.value.element) * y.to(total.value.element)
    lanes = range(products.value.shape[0])
    even, odd = (products.apply(vector.Shuffle, products, mask=lanes[at::2]) for at in (0, 1))
    return even + odd + total


STEPS: dict[tuple[Type, Type], Callable[[Term, Term, Term], Term]] = {
    (types.i16, types.i32): _pairs,
    (types.i32, types.i32): _wrapping,
    (types.f32, types.f32): _fused,
    (types.f64, types.f64): _fused,
}
