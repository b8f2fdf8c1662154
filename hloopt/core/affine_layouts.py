"""Strided layouts that are written as affine maps."""

from functools import cache

from xdsl.dialects.builtin import DYNAMIC_INDEX

from hloopt.core.affine import Expr, Map


@cache
def strides_of_map(function: Map) -> tuple[tuple[int, ...], int] | None:
    """The strides and offset of a memref with this layout, if it has any. Symbols are dynamic."""
    if len(function.results) != 1:
        return None
    (expr,) = function.results
    strides, offset = [*map(expr.coefficient, range(function.dims))], expr.constant
    for term in expr.terms:
        atom = term[0]
        if not Expr((term,)).dims():
            offset = DYNAMIC_INDEX
        elif atom[0] != "d":
            scaled = [side for side in atom[1:] if side.dims()]
            if atom[0] != "*" or len(scaled) != 1 or scaled[0].dim is None:
                return None
            strides[scaled[0].dim] = DYNAMIC_INDEX
    return tuple(strides), offset
