"""What factorisations and solves share: substitution in a panel, a few vectors wide.

A panel is a dense copy of some columns of a matrix. Its rows are finished a tile at a time, from
the top. Nearly all the work is in subtracting a product with the rows above.
"""

from math import ceil
from typing import NamedTuple

from hloopt.core import types
from hloopt.dialects import math
from hloopt.emit import Term
from hloopt.library.cpu_kernels.code import Code, Number, Pointer, fma, shared
from hloopt.library.microkernels.spans import ColumnSpan
from hloopt.targets.register_blocks import block_height

_TERMS = 256
"""How many products are added in a row. So many rows of a panel also stay in the first cache."""


class Blocking(NamedTuple):
    lanes: int
    vectors: int
    """In a row of a panel."""
    height: int
    """The rows that stay in registers."""

    @property
    def width(self) -> int:
        return self.lanes * self.vectors

    @staticmethod
    def for_squares(code: Code, size: int) -> "Blocking":
        """A square tile is a whole number of register blocks."""
        vectors = min(3, ceil(size / code.lanes))
        most = block_height(code.target, vectors, 1)
        height = max(h for h in range(1, most + 1) if vectors * code.lanes % h == 0)
        return Blocking(code.lanes, vectors, height)

    def load(self, row: Pointer) -> list[Term]:
        return [(row + at).load(self.lanes) for at in range(0, self.width, self.lanes)]

    def store(self, row: Pointer, xs: list[Term]) -> None:
        for at, x in zip(range(0, self.width, self.lanes), xs):
            (row + at).store(x)


class Triangle(NamedTuple):
    """A lower triangular matrix, by its strides."""

    down: int
    right: int
    unit: bool = False


@shared
def _subtract_product(
    code: Code,
    tile: Pointer,
    rows: Number,
    a: Pointer,
    b: Pointer,
    depth: Number,
    *,
    block: Blocking,
    form: Triangle,
) -> None:
    """The last register block repeats A's last row, and spoils as many rows after the tile."""
    lanes, vectors, height = block
    with code.loop(0, rows, height) as top:
        lefts = [a + (top + i).min(rows - 1) * form.down for i in range(height)]

        def step(k: Term, *totals: Term) -> list[Term]:
            right, column, old = block.load(b + k * block.width), k * form.right, iter(totals)
            splats = (code.splat((left + column).get(), lanes) for left in lefts)
            return [fma(x, y, next(old)) for x in splats for y in right]

        totals = iter(code.fold(0, depth, [code.number(0, lanes)] * (height * vectors), step))
        for i in range(height):
            row = tile + top * block.width + i * block.width
            block.store(row, [x - next(totals) for x in block.load(row)])


def subtract_above(
    panel: Pointer, top: Term, rows: Term, a: Pointer, depth: Term, block: Blocking, form: Triangle
) -> None:
    """From a tile, the product of `a`'s rows and the panel's first `depth`."""
    code, tile = panel.code, panel + top * block.width
    with code.loop(0, depth, _TERMS) as k:
        terms = a + k * form.right, panel + k * block.width, (depth - k).min(_TERMS)
        _subtract_product(code, tile, rows, *terms, block=block, form=form)


@shared
def substitute(
    code: Code,
    panel: Pointer,
    top: Term,
    rows: Term,
    a: Pointer,
    *,
    block: Blocking,
    form: Triangle,
    root: bool,
) -> None:
    """Finish a tile. `a` is the triangle's row `top`. With `root`, the triangle is the transpose of
    the panel itself, and its diagonal is found on the way, as in Cholesky's method."""
    subtract_above(panel, top, rows, a, top, block, form)
    tile, a, width = panel + top * block.width, a + top * form.right, block.width
    with code.loop(0, rows, block.height) as first:
        end = (first + block.height).min(rows)
        own = tile + first * width, end - first, a + first * form.down
        _subtract_product(code, *own, tile, first, block=block, form=form)
        with code.loop(first, end) as i:
            row, left = tile + i * width, a + i * form.down

            def step(k: Term, *xs: Term) -> list[Term]:
                factor = code.splat(-(left + k * form.right).get(), block.lanes)
                return [fma(factor, y, x) for x, y in zip(xs, block.load(tile + k * width))]

            xs, diagonal = code.fold(first, i, block.load(row), step), left + i * form.right
            if form.unit or root:
                block.store(row, xs)
            if not form.unit:
                pivot = diagonal.get().apply(math.Sqrt) if root else diagonal.get()
                block.store(row, [x / code.splat(pivot, block.lanes) for x in xs])
                if root:
                    diagonal.store(pivot)


class Tile(NamedTuple):
    """Rows of a panel, and where they lie in a matrix that has `columns`."""

    panel: Pointer
    number: Term
    top: Term
    rows: Term
    columns: int
    block: Blocking

    def load(self, matrix: Pointer, stride: int, order: Pointer | None = None) -> None:
        """With `order`, row i comes from row `order[i]`."""
        self._copy(matrix, stride, [] if order is None else [order], outward=False)

    def store(self, matrix: Pointer, stride: int) -> None:
        self._copy(matrix, stride, [], outward=True)

    def _copy(self, matrix: Pointer, stride: int, order: list[Pointer], outward: bool) -> None:
        code, block = matrix.code, self.block
        whole, rest = divmod(self.columns, block.width)
        arguments = self.panel, self.top, self.rows, matrix + self.number * block.width, stride
        for exists, relation, used in ((whole, "lt", block.width), (rest, "eq", rest)):
            if exists:
                with code.when(self.number.compare(relation, whole)):
                    _copy_tile(code, *arguments, *order, block=block, used=used, outward=outward)


@shared
def _copy_tile(
    code: Code,
    panel: Pointer,
    top: Term,
    rows: Term,
    matrix: Pointer,
    stride: Number,
    *order: Pointer,
    block: Blocking,
    used: int,
    outward: bool,
) -> None:
    b, lanes = code.b, block.lanes
    with code.loop(top, top + rows) as i:
        inner = panel + i * block.width
        outer = matrix + ((order[0] + i).get().to(types.index) if order else i) * stride
        for at in range(0, used if outward else block.width, lanes):
            span = ColumnSpan(code.index((outer + at).offset).value, lanes, min(lanes, used - at))
            if outward:
                span.store(b, (inner + at).load(lanes).value, outer.buffer)
            else:
                x = Term(b, span.load(b, outer.buffer)) if at < used else code.number(0, lanes)
                (inner + at).store(x)
