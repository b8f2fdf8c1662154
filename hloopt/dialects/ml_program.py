"""Global tensors, in which torch-mlir keeps a model's state."""

from collections.abc import Mapping

from hloopt.core import attributes, types
from hloopt.core.codecs import ANY, FLAG, SYMBOL, SYMBOL_NAME, TYPE
from hloopt.core.fields import Operand, Prop, optional
from hloopt.core.interning import spell
from hloopt.core.nodes import READS, WRITES, Op
from hloopt.dialects.common.upstream import check_types
from hloopt.dialects.func import VISIBILITY
from hloopt.errors import did_you_mean


class Global(Op):
    name = "ml_program.global"
    syntax = "$sym_visibility(? mutable$is_mutable?) $sym_name(?($value)?) : $global_type $attrs"
    sym_name = Prop(SYMBOL_NAME)
    sym_visibility = Prop(VISIBILITY, "public", elide=True)
    global_type = Prop(TYPE, key="type")
    is_mutable = Prop(FLAG, False, elide=True)
    value = optional(ANY)
    result_count = 0
    effects = WRITES

    def check(self) -> None:
        if self.value is None and not self.is_mutable:
            raise self.error("is immutable, so it needs a value")
        if not (types.is_tensor(self.global_type) and types.is_static(self.global_type)):
            raise self.error(f"needs a tensor of static shape, not {spell(self.global_type)}")
        if isinstance(self.value, attributes.Dense) and self.value.type is not self.global_type:
            raise self.error(f"needs a value of type {spell(self.global_type)}")


class _Access(Op):
    symbol = Prop(SYMBOL, key="global")

    def check_context(self, symbols: Mapping[str, Op]) -> None:
        if not isinstance(found := symbols.get(self.symbol), Global):
            hint = did_you_mean(self.symbol, symbols)
            raise self.error(f"names no ml_program.global: @{self.symbol}{hint}")
        check_types(self, [*self.args, *self.results], [found.global_type], "a value")
        if self.effects != READS and found.is_mutable != bool(self.args):
            raise self.error(f"needs a global that is {'im' * found.is_mutable}mutable")


class GlobalLoadConst(_Access):
    name = "ml_program.global_load_const"
    syntax = "$symbol : $type(result) $attrs"
    borrows_memory = True


class GlobalLoad(_Access):
    name = "ml_program.global_load"
    syntax = "$symbol : $type(result) $attrs"
    effects = READS


class GlobalStore(_Access):
    name = "ml_program.global_store"
    syntax = "$symbol = $value : $type(value) $attrs"
    value = Operand()
    result_count = 0
    effects = WRITES
