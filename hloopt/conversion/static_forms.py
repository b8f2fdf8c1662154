"""For each op that takes its shape from values, the static op that it is once they are known."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from hloopt.analysis.windows import Span, Window
from hloopt.core import attributes, types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import Type
from hloopt.dialects import chlo, func
from hloopt.dialects import stablehlo as hlo
from hloopt.emit.hlo_builder import HloInserter

_SHAPE_OPERANDS = "indices_of_shape_operands"


class NotKnown(Exception):
    """A value that the static op needs depends on the program's data."""


class _Known(NamedTuple):
    """What is known around a dynamic op."""

    op: Op
    array_of: Callable[[Value], Any]
    symbols: Mapping[str, Op]

    def numbers(self, value: Value) -> Any:
        """Its elements, as nested lists."""
        if (array := self.array_of(value)) is None:
            raise NotKnown
        return array.tolist()

    def shaped(self, result: Value, shape: Value) -> Type:
        sizes = self.numbers(shape)
        if min(sizes, default=0) < 0:
            raise self.op.error(f"would have the shape {sizes}")
        return types.tensor(sizes, result.element)


def _recast(
    old: Op, kind: type[Op], args: Sequence[Value], given: Sequence[Type] = (), **properties: Any
) -> Op:
    """An op before the old one, with its attributes and those of its properties that `kind` has
    too. Its result types are the old ones unless they are `given`."""
    kept = {key: value for key, value in old.properties.items() if key in kind.property_fields}
    op = kind.raw(args, given or old.form.result_types, kept, old.attributes)
    op.update(**properties)
    return HloInserter(old).add(op)


def static_form(op: Op, array_of: Callable[[Value], Any], symbols: Mapping[str, Op]) -> Op | None:
    """Insert and return the op that can replace a dynamic one, if there is one. `array_of` gives
    a value's elements, or None."""
    name = op.call_target_name if isinstance(op, hlo.CustomCall) else op.name
    convert = _FORMS.get(name) or (_sized_call if _SHAPE_OPERANDS in op.attributes else None)
    try:
        return convert(_Known(op, array_of, symbols), op) if convert else None
    except NotKnown:
        return None


def _size(known: _Known, op: hlo.GetDimensionSize) -> Op:
    if (size := op.operand.shape[op.dimension]) == types.DYNAMIC:
        raise NotKnown
    return _recast(op, hlo.Constant, (), value=attributes.dense(size, op.result.type))


def _reshape(known: _Known, op: hlo.DynamicReshape) -> Op:
    return _recast(op, hlo.Reshape, op.args[:1], [known.shaped(op.result, op.output_shape)])


def _broadcast(known: _Known, op: hlo.DynamicBroadcastInDim) -> Op:
    type_ = known.shaped(op.result, op.output_dimensions)
    return _recast(op, hlo.BroadcastInDim, op.args[:1], [type_])


def _iota(known: _Known, op: hlo.DynamicIota) -> Op:
    return _recast(op, hlo.Iota, [], [known.shaped(op.result, op.output_shape)])


def _named(known: _Known, op: Op, count: int) -> dict[str, Any]:
    """The last operands as properties of the same names."""
    pairs = zip(op.operand_fields[-count:], op.args[-count:])
    return {field.name: known.numbers(value) for field, value in pairs}


def _pad(known: _Known, op: hlo.DynamicPad) -> Op:
    return _recast(op, hlo.Pad, op.args[:2], **_named(known, op, 3))


def _gather(known: _Known, op: hlo.DynamicGather) -> Op:
    return _recast(op, hlo.Gather, op.args[:2], **_named(known, op, 1))


def _convolution(known: _Known, op: hlo.DynamicConv) -> Op:
    return _recast(op, hlo.Convolution, op.args[:2], **_named(known, op, 1))


def _slice(known: _Known, op: hlo.RealDynamicSlice) -> Op:
    try:
        return _recast(op, hlo.Slice, op.args[:1], **_named(known, op, 3))
    except NotKnown:
        # A window of known size at a place that the data decides.
        limit, start = op.limit_indices.made_by(hlo.Add), op.start_indices
        if not limit or start not in limit.args or set(known.numbers(op.strides)) - {1}:
            raise
    sizes = known.numbers(limit.rhs if limit.lhs is start else limit.lhs)
    b = HloInserter(op)
    starts = [b.reshape(b.slice(start, Window([Span(at, 1)])), ()) for at in range(len(sizes))]
    return _recast(op, hlo.DynamicSlice, [op.operand, *starts], slice_sizes=sizes)


def _top_k(known: _Known, op: hlo.CustomCall) -> Op:
    return _recast(op, chlo.TopK, op.args[:1], k=known.numbers(op.args[1]))


def _random_bits(known: _Known, op: hlo.CustomCall) -> Op:
    given = [op.args[0].type, known.shaped(op.results[1], op.args[1])]
    algorithm = hlo.RngBitGenerator.property_fields["rng_algorithm"]
    word = algorithm.codec.decode(op.attributes[algorithm.key])
    static = _recast(op, hlo.RngBitGenerator, op.args[:1], given, rng_algorithm=word)
    static.set_attribute(algorithm.key, None)
    return static


def _reduce_window(known: _Known, op: hlo.CustomCall) -> Op:
    names = ("window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding")
    window = dict(zip(names, map(known.numbers, op.args[-len(names) :])))
    reducer = func.function_named(op, op.called_computations[0], known.symbols)
    static = _recast(op, hlo.ReduceWindow, op.args[: -len(names)], **window)
    b = HloInserter(op)
    static.set_regions([b.region(reducer.inputs, lambda *args: b.inline(reducer.block, args))])
    return static


def _sized_call(known: _Known, op: Op) -> Op:
    """A custom call with an operand for the shape of each result."""
    positions = op.attributes[_SHAPE_OPERANDS].array.tolist()  # type: ignore[attr-defined]
    given = [known.shaped(r, op.args[at]) for r, at in zip(op.results, positions, strict=True)]
    kept = [at for at in range(len(op.args)) if at not in positions]
    static = _recast(op, type(op), [op.args[at] for at in kept], given)
    static.set_attribute(_SHAPE_OPERANDS, None)
    if isinstance(op, hlo.CustomCall) and op.operand_layouts is not None:
        static.update(operand_layouts=[op.operand_layouts[at] for at in kept])
    return static


def _approximate_top_k(known: _Known, op: hlo.CustomCall) -> Op:
    k = known.numbers(op.args[4])
    config = op.attributes["mhlo.backend_config"].data  # type: ignore[attr-defined]
    static = _sized_call(known, op)
    static.set_args(static.args[:4])
    static.update(call_target_name="ApproxTopK")
    entries = {**config, "top_k": attributes.integer(k)}
    static.set_attribute("mhlo.backend_config", attributes.dictionary(entries))
    return static


_FORMS: dict[str, Callable[[_Known, Any], Op]] = {
    hlo.GetDimensionSize.name: _size,
    hlo.DynamicReshape.name: _reshape,
    hlo.DynamicBroadcastInDim.name: _broadcast,
    hlo.DynamicIota.name: _iota,
    hlo.DynamicPad.name: _pad,
    hlo.DynamicGather.name: _gather,
    hlo.DynamicConv.name: _convolution,
    hlo.RealDynamicSlice.name: _slice,
    # JAX writes these as custom calls.
    "stablehlo.dynamic_top_k": _top_k,
    "stablehlo.dynamic_rng_bit_generator": _random_bits,
    "stablehlo.dynamic_reduce_window": _reduce_window,
    "stablehlo.dynamic_approx_top_k": _approximate_top_k,
}
