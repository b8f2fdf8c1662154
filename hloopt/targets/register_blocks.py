"""The part of a product that a microkernel holds in registers."""

from hloopt.core import types
from hloopt.core.types import Type
from hloopt.targets.target import Target


def lanes_of(target: Target, element: Type) -> int:
    return target.vector_bits // max(8, types.bit_width(element))


def panel_width(target: Target, element: Type) -> int:
    """The columns that a microkernel holds in registers."""
    return lanes_of(target, element) * target.vectors.registers // 8


def block_width(target: Target, element: Type, rows: int) -> int:
    """One or two rows leave registers for longer runs of B."""
    return panel_width(target, element) * (4 // rows if rows < 3 else 1)


def block_height(target: Target, vectors: int, scratch: int) -> int:
    """The rows that fit beside a row of B and a step's scratch. Each row also takes an address
    register, and eight already hide the latency of the multiply-add."""
    return max(1, min(8, (target.vectors.registers - vectors - scratch) // vectors))
