"""The instructions that add several products of narrow numbers to each 32-bit lane.

Arm's `bfdot` is absent because it rounds to odd, and so would change answers.
"""

from typing import NamedTuple

from hloopt.core.types import Type, bf16, i8
from hloopt.targets.target import Target


class DotProduct(NamedTuple):
    intrinsic: str
    """LLVM's. It takes the totals, and then the two factors."""
    feature: str
    bits: int
    operand: Type
    unsigned: tuple[bool, bool] = (False, False)


DOT_PRODUCTS = [
    DotProduct("x86.avx512bf16.dpbf16ps.512", "avx512bf16", 512, bf16),
    DotProduct("x86.avx512.vpdpbusd.512", "avx512vnni", 512, i8, (True, False)),
    DotProduct("x86.avx512.vpdpbusd.256", "avxvnni", 256, i8, (True, False)),
    DotProduct("aarch64.neon.sdot", "dotprod", 128, i8),
    DotProduct("aarch64.neon.udot", "dotprod", 128, i8, (True, True)),
    DotProduct("aarch64.neon.usdot", "i8mm", 128, i8, (True, False)),
]


def dot_products_of(target: Target, operand: Type) -> list[DotProduct]:
    """Those that fill the target's vectors."""
    return [
        one
        for one in DOT_PRODUCTS
        if one.operand is operand and one.bits == target.vector_bits and target.has(one.feature)
    ]
