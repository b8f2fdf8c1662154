"""The largest elements of each row, as the start of a sort. `--sort-by-keys` sorts no more."""

from hloopt.dialects import chlo
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.stablehlo import Tensor
from hloopt.library.expansion_table import expands


@expands(chlo.TopK)
def top_k(op: chlo.TopK, x: Tensor) -> list[Tensor]:
    """Floats are in total order, and of equal elements the first comes first."""
    return [column.cut(-1, 0, op.k) for column in _sorted(x)]


def _sorted(x: Tensor) -> list[Tensor]:
    order = "TOTALORDER" if x.kind == "f" else None

    def greater(a: Tensor, b: Tensor, *_: Tensor) -> list[Tensor]:
        return [xp.apply(hlo.Compare, a, b, comparison_direction="GT", compare_type=order)]

    inputs = [x, x.positions(-1)]
    comparator = xp.region(
        x.builder, [hlo.scalar(y.element) for y in inputs for _ in "ab"], greater
    )
    return xp.make_all(hlo.Sort, inputs, regions=[comparator], dimension=x.rank - 1, is_stable=True)
