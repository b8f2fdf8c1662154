"""A reduce of one tensor by one associative and commutative op."""

from typing import Any, NamedTuple

from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Shape
from hloopt.dialects import stablehlo as hlo
from hloopt.rewrite import splat_of
from hloopt.rewrite.patterns import Bindings, Pattern
from hloopt.rules.stablehlo._builder import Builder
from hloopt.rules.stablehlo._facts import identity_needs, is_identity
from hloopt.rules.stablehlo._patterns import Plain

_ON_BOOLEANS: dict[Any, type[Op]] = {hlo.Add: hlo.Or, hlo.Multiply: hlo.And}


class Reduction(NamedTuple):
    kind: type[Op]
    init: Value
    axes: Shape
    shape: Shape
    """Of the result."""

    @staticmethod
    def of(op: hlo.Reduce) -> "Reduction | None":
        kind: Any = op.combiner
        x, init = op.args[:2]
        if kind is None or not issubclass(kind, hlo.Associative):
            return None
        if not x.element is init.element is op.result.element:
            return None
        if types.kind_of(x.type) == "c" and kind is not hlo.Add:
            return None
        if x.element is types.i1:
            kind = _ON_BOOLEANS.get(kind, kind)
        return Reduction(kind, init, tuple(sorted(op.dimensions)), op.result.shape)

    @property
    def kept(self) -> list[int]:
        return [axis for axis in range(len(self.axes + self.shape)) if axis not in self.axes]

    @property
    def is_idempotent(self) -> bool:
        return issubclass(self.kind, hlo.Idempotent)

    @property
    def can_split(self) -> bool:
        """Whether each of several parts may start from the initial value."""
        return self.is_idempotent or is_identity(self.kind, self.init)

    def over(self, b: Builder, x: Value, axes: Any = None) -> Value:
        """The same reduction of another tensor, or along other axes."""
        axes = sorted(self.axes if axes is None else axes)
        if all(x.shape[axis] == 1 for axis in axes):
            return self.start(b, b.reshape(x, hlo.without(x.shape, axes)))
        body = hlo.combining(self.kind, x.element)
        return b.make(hlo.Reduce, [x], [self.init], regions=[body], dimensions=axes)

    def start(self, b: Builder, x: Value) -> Value:
        """Combine the initial value with each element."""
        neutral = is_identity(self.kind, self.init)
        if neutral and (
            types.kind_of(x.type) in "biu"
            or identity_needs(self.kind, self.init, x) in b.context.granted
        ):
            return x
        return b.make(self.kind, x, b.broadcast(self.init, x.shape))

    def repeat(self, b: Builder, x: Value, count: int) -> Value | None:
        """Combine `count` copies of each element, if the type can count that far."""
        if self.is_idempotent or count == 1:
            return x
        if self.kind is hlo.Xor:
            return x if count % 2 else b.full(0, x.type)
        if self.kind is hlo.Add:
            factor = b.full(count, x.type)
            is_exact = types.kind_of(x.type) in "iu" or splat_of(factor) == count
            return b.make(hlo.Multiply, x, factor) if is_exact else None
        half = self.repeat(b, b.make(hlo.Multiply, x, x), count // 2)
        return b.make(hlo.Multiply, half, x) if count % 2 else half


class Reduced(Plain):
    """Binds `r` to the reduction, which is by one of `by`."""

    def __init__(
        self, operand: Pattern | str, by: Any = hlo.Associative, name: str = "r", when: Any = None
    ) -> None:
        super().__init__(hlo.Reduce, operand, "_", when=when)
        self.by, self.name = by, name

    def match_admitted(self, op: Op, found: Bindings) -> bool:
        assert isinstance(op, hlo.Reduce)
        if not super().match_admitted(op, found):
            return False
        found[self.name] = reduction = Reduction.of(op)
        return reduction is not None and issubclass(reduction.kind, self.by)
