"""An index, and its digits in a mixed basis. The outermost size may be left out."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.codecs import INTS
from hloopt.core.fields import Operand, Operands, Prop, segment_sizes
from hloopt.core.nodes import Op
from hloopt.core.types import DYNAMIC, Type
from hloopt.dialects.common.shaped import Mixed, check_mixed
from hloopt.dialects.common.upstream import FLAG_OR_BOOL, check_indices, check_inferred, check_types


class _Based(Op):
    dynamic_basis = Operands()
    static_basis = Prop(INTS)
    shown = ("static_basis",)
    mixed_basis = Mixed("dynamic_basis", "static_basis", "()")
    read_basis, write_basis = mixed_basis.read, mixed_basis.write

    def check_basis(self, digits: int) -> None:
        check_mixed(self, mixed_basis=len(self.static_basis))
        if not digits or digits - len(self.static_basis) not in (0, 1):
            raise self.error(f"cannot have {digits} indices for {len(self.static_basis)} sizes")
        if any(DYNAMIC != size <= 0 for size in self.static_basis):
            raise self.error("needs positive sizes")


class _Whole(Op):
    linear_index = Operand()


class _Digits(Op):
    multi_index = Operands()


class DelinearizeIndex(_Based, _Whole):
    name = "affine.delinearize_index"
    syntax = "$linear_index into $basis $attrs : $types(results)"
    result_count = None

    @property
    def may_trap(self) -> bool:  # type: ignore[override]
        return bool(self.dynamic_basis)

    def check(self) -> None:
        self.check_basis(len(self.results))
        check_indices(self, [self.linear_index], 1)
        check_types(self, self.results, [types.index] * len(self.results), "results")


class LinearizeIndex(_Based, _Digits):
    name = "affine.linearize_index"
    syntax = "(?disjoint$disjoint?) [$multi_index] by $basis $attrs : $type(result)"
    disjoint = Prop(FLAG_OR_BOOL, False, elide=True)
    segments = segment_sizes()

    def infer(self) -> Sequence[Type]:
        return [types.index]

    def check(self) -> None:
        self.check_basis(len(self.multi_index))
        check_indices(self, self.multi_index, len(self.multi_index))
        check_inferred(self)
