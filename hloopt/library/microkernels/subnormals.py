"""Whether a subnormal could arise in a product of bf16 numbers.

A bf16 of at least 2^-56 is a multiple of 2^-63. The product of two is then a multiple of 2^-126,
and so is every rounded sum of such products. It is therefore zero or a normal f32.
"""

from collections.abc import Sequence
from functools import reduce

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import vector
from hloopt.emit import Builder, Index, Term

_LEAST_EXPONENT = 127 - 56


def has_tiny(
    b: Builder,
    source: Value,
    outer: Sequence[int],
    rows: Sequence[Sequence[Index]],
    columns: tuple[Index, int],
    lanes: int,
) -> Term:
    """Whether an element is under 2^-56 but not zero. It looks at these rows, for every index
    into the leading sizes `outer`. `columns` are a start and a count."""
    start, count = columns
    lanes = min(lanes, count)
    whole = count - count % lanes

    def least(so_far: Value, lead: Sequence[Index], column: Index) -> list[Value]:
        at = b.offset([(start, 1), (column, 1)])
        keys = [_keys(b, source, [*lead, *row, at], lanes) for row in rows]
        return [reduce(Term.min, keys).min(so_far).value]

    with b.loops(outer, [b.constant(-1, types.vector([lanes], types.i16))]) as nest:
        with b.loop(0, whole, lanes, nest.carried) as loop:
            loop.carried = least(loop.carried[0], nest.indices, loop.index)
        # The last vector overlaps its neighbour.
        nest.carried = (
            least(loop.carried[0], nest.indices, count - lanes) if count > whole else loop.carried
        )
    found = b.add(vector.Reduction.build(nest.carried[0], None, kind="minui")).result
    return Term(b, found, unsigned=True) < (_LEAST_EXPONENT << 8) - 1


def _keys(b: Builder, source: Value, index: Sequence[Index], lanes: int) -> Term:
    """Numbers in the order of the magnitudes, but with zero last."""
    part = b(vector.Load, source, [*map(b.index, index)], to=types.vector([lanes], source.element))
    bits = Term(b, part, unsigned=True).bitcast(types.i16)
    return bits + bits - 1
