# /// pass
# summary = "Rewrite the index dialect's ops as those of arith."
# stage = "preprocess"
# acts-on = ["index."]
# ///

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import arith, index
from hloopt.dialects.builtin import Module, UnrealizedCast
from hloopt.dialects.common.elementwise import category_of
from hloopt.emit.expander import Expander, Expansion


def run(module: Module) -> bool:
    return Expander(module, _EXPANSIONS).run()


def _constant(e: Expander, op: index.Constant) -> Sequence[Value]:
    return [e.b.constant(int(op.value), op.result.type)]


def _binary(e: Expander, op: index.Binary) -> Sequence[Value]:
    return [e.b(op.in_arith, *op.args)]


def _compare(e: Expander, op: index.Cmp) -> Sequence[Value]:
    return [e.b(arith.CmpI, *op.args, predicate=op.pred)]


def _cast(e: Expander, op: index.Cast) -> Sequence[Value]:
    """arith takes only signless integers."""
    value, wanted = op.input, op.result.type
    source, target = (
        type_ if category_of(type_) else types.integer(types.bit_width(type_))
        for type_ in (value.type, wanted)
    )
    if source is not value.type:
        value = e.b(UnrealizedCast, [value], to=source)
    value = e.b(op.in_arith, value, to=target)
    return [value if target is wanted else e.b(UnrealizedCast, [value], to=wanted)]


_EXPANSIONS: dict[type[Op], Expansion] = {
    **dict.fromkeys([index.Constant, index.BoolConstant, index.SizeOf], _constant),
    **dict.fromkeys(index.Binary.named_subclasses(), _binary),
    **dict.fromkeys([index.CastS, index.CastU], _cast),
    index.Cmp: _compare,
}
