"""Sizes for a function's dynamic dimensions, for `--check`.

Native code trusts its sizes to agree. So two dimensions get different sizes only if it is known
what every op that touches them requires.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from hloopt.analysis.symbols import symbol_table
from hloopt.core import types
from hloopt.core.affine import Expr
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC, Shape, Type
from hloopt.dialects import arith, func, linalg
from hloopt.dialects.builtin import Module
from hloopt.dialects.common.functions import FunctionLike

_SIZES = (8, 9, 11, 13, 16, 17)
"""Made-up integers are smaller than these, so that they can serve as indices."""
_LONG_SIZES = (*_SIZES, 37, 64, 67)
"""Past a vector and a tile, for functions with few enough dimensions."""
_SAME_SHAPE = frozenset(
    {
        "bufferization.materialize_in_destination",
        "bufferization.to_buffer",
        "bufferization.to_tensor",
        "linalg.softmax",
        "memref.cast",
        "memref.copy",
        "tensor.cast",
    }
)
_SIZED_BY_OPERANDS = frozenset(
    {"bufferization.alloc_tensor", "memref.alloc", "memref.alloca", "tensor.empty"}
)
_ANY_SHAPE = frozenset({"func.return", "memref.dealloc"})
_UNKNOWN = "unknown"
"""The group of every dimension whose requirements are not known."""


class DynamicSizes:
    """Groups of sizes that must be equal: dimensions of values, loops, and `index` values."""

    def __init__(self, module: Module) -> None:
        self._parents: dict[Hashable, Hashable] = {}
        self._windows: list[tuple[Hashable, Expr, list[Hashable]]] = []
        """A dimension that an expression of some loops indexes, as in a convolution."""
        self._symbols = symbol_table(module)
        ops = module.descendants()
        for op in ops:
            self._relate(op)
        shapes = {v.shape for op in ops for v in op.args if types.is_ranked(v.type)}
        self._static = sorted({size for shape in shapes for size in shape} - {DYNAMIC, 0})

    def draw(
        self, function: FunctionLike, inputs: Sequence[Type], generator: np.random.Generator
    ) -> list[Shape]:
        """A shape for each of `inputs`, which are the function's as its callers see them."""
        dims = [self._dims_of_input(function, *pair) for pair in enumerate(inputs)]
        is_small = all(types.shape_of(type_).count(DYNAMIC) <= 2 for type_ in inputs)
        choices = _LONG_SIZES if is_small and not self._windows else _SIZES
        sizes: dict[Hashable, int] = {}

        def drawn_size(key: Hashable) -> int:
            if isinstance(group := self._group(key), int):
                return group
            return sizes.setdefault(group, int(generator.choice(choices)))

        for key, index, loops in reversed(self._windows):
            needed = index.bounds([drawn_size(loop) for loop in loops])[1] + 1
            sizes[self._group(key)] = max(needed, sizes.get(self._group(key), 0))
        return [tuple(map(drawn_size, keys)) for keys in dims]

    def guesses(
        self, inputs: Sequence[Type], generator: np.random.Generator
    ) -> Iterator[list[Shape]]:
        """Shapes to try on the interpreter, which refuses those that do not agree."""

        def shapes(choices: Sequence[int]) -> list[Shape]:
            return [
                tuple(int(generator.choice(choices)) if n == DYNAMIC else n for n in shape)
                for shape in map(types.shape_of, inputs)
            ]

        for _ in range(24):
            size = int(generator.choice(_SIZES))
            yield shapes([size, generator.choice([size + 1, 2 * size, *self._static])])
        for size in (int(generator.choice(_SIZES)), *self._static, 16, 24, 60, 128, 256, 4, 2, 1):
            yield shapes([size])

    def _dims_of_input(self, function: FunctionLike, position: int, type_: Type) -> list[Hashable]:
        shape, own = types.shape_of(type_), function.body.entry.args[position : position + 1]
        is_kept = own and types.is_ranked(own[0].type) and own[0].rank == len(shape)
        keys = _dims(own[0]) if is_kept else [_UNKNOWN] * len(shape)
        for key, size in zip(keys, shape):
            if size != DYNAMIC:
                self._join(key, size)
        return [key if size == DYNAMIC else size for key, size in zip(keys, shape)]

    def _group(self, key: Hashable) -> Hashable:
        """The member that stands for a group. If its size is fixed, that is the size."""
        while (parent := self._parents.get(key, key)) != key:
            self._parents[key] = self._parents.get(parent, parent)
            key = parent
        return key

    def _join(self, first: Hashable, second: Hashable) -> None:
        first, second = self._group(first), self._group(second)
        if not isinstance(first, int):
            self._parents[first] = second
        elif not isinstance(second, int):
            self._parents[second] = first

    def _same_shapes(self, pairs: Iterable[tuple[Value, Value]]) -> None:
        for first, second in pairs:
            for keys in zip(_dims(first), _dims(second)):
                self._join(*keys)

    def _relate(self, op: Op) -> None:
        if isinstance(op, linalg.Structured):
            self._relate_loops(op)
        elif op.name in _SAME_SHAPE:
            self._same_shapes((op.args[0], value) for value in (*op.args, *op.results))
        elif op.name in _SIZED_BY_OPERANDS:
            dynamic = [key for key in _dims(op.result) if not isinstance(key, int)]
            for key, size in zip(dynamic, op.args):
                self._join(key, size if _is_known_dim(size.op) else _UNKNOWN)
        elif _is_known_dim(op):
            self._join(op.result, _dims(op.args[0])[arith.constant_of(op.args[1])])
        elif isinstance(op, func.Call) and (body := self._symbols[op.callee].regions[0]).is_empty:
            self._give_up(op)
        elif isinstance(op, func.Call):
            self._same_shapes(zip(op.args, body.entry.args))
            for end in (block.last for block in body if isinstance(block.last, func.Return)):
                self._same_shapes(zip(op.results, end.args))
            self._give_up(op, shaped=False)
        elif op.name not in _ANY_SHAPE:
            self._give_up(op)

    def _relate_loops(self, op: linalg.Structured) -> None:
        for value, indices in zip(op.args, op.indexing_maps):
            for key, index in zip(_dims(value), indices.results):
                if index.dim is not None:
                    self._join(key, (op, index.dim))
                else:
                    self._windows.append((key, index, [(op, at) for at in range(indices.dims)]))
        self._same_shapes(zip(op.results, op.outputs))

    def _give_up(self, op: Op, shaped: bool = True) -> None:
        for value in (*op.args, *op.results):
            if _is_known_dim(value.op):
                self._join(value, _UNKNOWN)
            for key in _dims(value) if shaped else ():
                if not isinstance(key, int):
                    self._join(key, _UNKNOWN)


def _dims(value: Value) -> list[Hashable]:
    shape = value.shape if types.is_ranked(value.type) else ()
    return [(value, axis) if size == DYNAMIC else size for axis, size in enumerate(shape)]


def _is_known_dim(op: Op | None) -> bool:
    if op is None or op.name not in ("tensor.dim", "memref.dim"):
        return False
    return arith.constant_of(op.args[1]) in range(len(_dims(op.args[0])))
