"""Products with sparse matrices."""

from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor


def csr_product(values: Tensor, starts: Tensor, columns: Tensor, dense: Tensor) -> Tensor:
    """A matrix in compressed rows, times a vector or a matrix. Row i has the entries from
    `starts[i]` up to `starts[i + 1]`; any others are padding."""
    (count,), rest = values.shape, dense.shape[1:]
    zeros = dense.like(0, (starts.shape[0] - 1, *rest))
    if not (count and dense.shape[0]):
        return zeros
    # An entry's row is one less than the number of starts up to it. Padding gets no valid row.
    rows = _running_sum(_added_at(starts.like(0, (count,)), starts, starts.like(1))) - 1
    numbers = hlo.GatherDimensions(tuple(range(1, dense.rank)), (0,), (), (), (0,), 1)
    picked = xp.make(hlo.Gather, dense, columns, dimension_numbers=numbers, slice_sizes=(1, *rest))
    return _added_at(zeros, rows, values.broadcast(picked.shape, [0]) * picked)


def _added_at(x: Tensor, rows: Tensor, updates: Tensor) -> Tensor:
    """An update outside `x` is dropped."""
    numbers = hlo.ScatterDimensions(tuple(range(1, x.rank)), (0,), (), (), (0,), 1)
    body = hlo.combining(hlo.Add, x.element)
    return xp.make(
        hlo.Scatter, [x], rows, [updates], regions=[body], scatter_dimension_numbers=numbers
    )


def _running_sum(x: Tensor) -> Tensor:
    body, before = hlo.combining(hlo.Add, x.element), ((x.shape[0] - 1, 0),)
    return xp.make(
        hlo.ReduceWindow,
        [x],
        [x.like(0, ())],
        regions=[body],
        window_dimensions=x.shape,
        padding=before,
    )
