# /// pass
# summary = "Start a convolution from the bias that is added to it, instead of from zero."
# stage = "preprocess"
# options.exact = { default = false, help = "Change a sum of floats only where --fast-math grants reassoc." }
# acts-on = ["linalg.conv_", "linalg.depthwise_conv_"]
# ///
"""The bias then comes first in the sum rather than last, which can round differently."""

from hloopt.core import types
from hloopt.core.affine import Map
from hloopt.core.nodes import Op, Value
from hloopt.dialects import arith, linalg
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.emit.shapes import blank, dim_sizes
from hloopt.rewrite.assumptions import REASSOC, granted
from hloopt.schedule.epilogues import addend


def run(module: Module, *, exact: bool) -> bool:
    changed, regroups = False, not exact or REASSOC in granted(module)
    for op in module.find(linalg.Convolution):
        if isinstance(op, linalg.Pooling) or not op.results or not op.fits_syntax():
            continue
        if not _is_zero(op.outputs[0]) or (types.is_float(op.result.type) and not regroups):
            continue
        add = op.result.only_user
        if isinstance(add, linalg.Structured) and (bias := _bias(add, op)) is not None:
            _start_from(Builder.before(add), op, add.args[bias], add.indexing_maps[bias])
            add.replace(op.results)
            changed = True
    return changed


def _is_zero(value: Value) -> bool:
    fill = value.made_by(linalg.Fill)
    return bool(arith.constant_of(fill.inputs[0] if fill else value) == 0)


def _bias(add: linalg.Structured, convolution: Op) -> int | None:
    """The position of the operand that an op adds to the result, if that is all it does."""
    total, result = add.block.last.args[0], convolution.result
    if add.parent is not convolution.parent or add.block.contents()[:-1] != [total.op]:
        return None
    if len(add.results) != 1 or add.result.type is not result.type:
        return None
    own = add.args.index(result)
    plain = add.indexing_maps[own] == add.indexing_maps[-1] == Map.identity(result.rank)
    return addend(total, add.block.args[own]) if plain else None


def _start_from(b: Builder, op: linalg.Convolution, bias: Value, index: Map) -> None:
    """The convolution moves down to where the bias is known."""
    whole = Map.identity(op.result.rank)
    if index != whole or bias.type is not op.result.type:
        destination = blank(b, dim_sizes(b, op.outputs[0]), op.result.element)
        spread = b.add(
            linalg.Generic.of([bias], [destination], [index, whole], ["parallel"] * whole.dims)
        )
        spread.block.append(linalg.Yield.build(spread.block.args[:1]))
        bias = spread.result
    op.set_arg(len(op.inputs), bias)
    b.add(op)
