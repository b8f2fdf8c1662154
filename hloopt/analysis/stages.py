"""How far a module has come. A stage is a predicate on ops and types, never a stamp."""

from collections.abc import Iterator

from xdsl.dialects.builtin import TupleType

from hloopt.core import types
from hloopt.core.interning import spell
from hloopt.core.nodes import Op
from hloopt.core.types import Type
from hloopt.dialects.common.functions import FunctionLike
from hloopt.pipeline.stages import Stage

_DIALECTS = {
    **dict.fromkeys(["stablehlo", "chlo", "mhlo"], Stage.INPUT),
    "llvm": Stage.LLVM,
}
_OPS = {"builtin.module": Stage.LLVM, "scf.forall": Stage.BUFFER}


def stage_of(module: Op) -> Stage:
    """The latest stage whose predicate holds."""
    ops = module.descendants()
    stage = min(map(_stage_of_name, {op.name for op in ops}), default=Stage.LLVM)
    if stage is Stage.INPUT:
        return stage
    # Every value is a result or a block's argument, so operands need no look.
    found = {id(value.type): value.type for op in ops for value in op.results}
    found |= {id(type_): type_ for op in ops if op.regions for type_ in _inner_types(op)}
    return min([stage, *map(_stage_of_type, found.values())])


def first_before(module: Op, stage: Stage) -> Op:
    """The op that best shows why a module is not yet at `stage`."""

    def rank(op: Op) -> tuple[Stage, bool, bool]:
        held = [value.type for value in (*op.args, *op.results)] + list(_inner_types(op))
        by_name = _stage_of_name(op.name)
        own = min([by_name, *map(_stage_of_type, held)])
        return own, own is not by_name, isinstance(op, FunctionLike) or op.is_constant

    return min((op for op in module.descendants() if rank(op)[0] < stage), key=rank)


def _stage_of_name(name: str) -> Stage:
    return _OPS.get(name, _DIALECTS.get(name.partition(".")[0], Stage.LOOPS))


def _stage_of_type(type_: Type) -> Stage:
    if type(type_) is TupleType:
        return min(map(_stage_of_type, type_.types), default=Stage.LLVM)
    if spell(type_).startswith("!stablehlo."):
        return Stage.INPUT
    return Stage.TENSOR if types.is_tensor(type_) else Stage.LLVM


def _inner_types(op: Op) -> Iterator[Type]:
    if isinstance(op, FunctionLike):
        yield from (*op.inputs, *op.outputs)
    for region in op.regions:
        for block in region:
            yield from (value.type for value in block.args)
