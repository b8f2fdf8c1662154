"""For each op that takes its shape from values, the static op that it is once they are known."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hloopt.core import attributes, types
from hloopt.core.nodes import Block, Op, Region, Value
from hloopt.core.types import Type
from hloopt.dialects import chlo, func
from hloopt.dialects import stablehlo as hlo

_SHAPE_OPERANDS = "indices_of_shape_operands"


class NotKnown(Exception):
    """A value that the static op needs depends on the program's data."""


class DynamicOp:
    """A dynamic op, and the means to put a static one before it."""

    def __init__(self, op: Op, known: Callable[[Value], Any], symbols: Mapping[str, Op]) -> None:
        self.op, self.symbols, self._known = op, symbols, known

    def numbers(self, value: Value) -> Any:
        """Its elements, as nested lists."""
        if (array := self._known(value)) is None:
            raise NotKnown
        return array.tolist()

    def shaped(self, result: Value, shape: Value) -> Type:
        sizes = self.numbers(shape)
        if min(sizes, default=0) < 0:
            raise self.op.error(f"would have the shape {sizes}")
        return types.tensor(sizes, result.element)

    def add(self, op: Op) -> Op:
        assert self.op.parent is not None
        return self.op.parent.insert(op.placed_like(self.op), self.op)

    def become(
        self, kind: type[Op], args: Sequence[Value], given: Sequence[Type] = (), **properties: Any
    ) -> Op:
        """An op with the old one's attributes, and those of its properties that `kind` has too.
        Its result types are the old ones unless they are `given`."""
        old = self.op
        kept = {key: v for key, v in old.properties.items() if key in kind.property_fields}
        op = kind.raw(args, given or old.form.result_types, kept, old.attributes)
        op.update(**properties)
        return self.add(op)


def static_form(site: DynamicOp) -> Op | None:
    """Insert and return the op that can replace a dynamic one, if there is one."""
    op = site.op
    name = op.call_target_name if isinstance(op, hlo.CustomCall) else op.name
    convert = _FORMS.get(name) or (_sized_call if _SHAPE_OPERANDS in op.attributes else None)
    try:
        return convert(site, op) if convert else None
    except NotKnown:
        return None


def _size(site: DynamicOp, op: hlo.GetDimensionSize) -> Op:
    if (size := op.operand.shape[op.dimension]) == types.DYNAMIC:
        raise NotKnown
    return site.become(hlo.Constant, (), value=attributes.dense(size, op.result.type))


def _reshape(site: DynamicOp, op: hlo.DynamicReshape) -> Op:
    return site.become(hlo.Reshape, op.args[:1], [site.shaped(op.result, op.output_shape)])


def _broadcast(site: DynamicOp, op: hlo.DynamicBroadcastInDim) -> Op:
    type_ = site.shaped(op.result, op.output_dimensions)
    return site.become(hlo.BroadcastInDim, op.args[:1], [type_])


def _iota(site: DynamicOp, op: hlo.DynamicIota) -> Op:
    return site.become(hlo.Iota, [], [site.shaped(op.result, op.output_shape)])


def _named(site: DynamicOp, op: Op, count: int) -> dict[str, Any]:
    """The last operands as properties of the same names."""
    pairs = zip(op.operand_fields[-count:], op.args[-count:])
    return {field.name: site.numbers(value) for field, value in pairs}


def _pad(site: DynamicOp, op: hlo.DynamicPad) -> Op:
    return site.become(hlo.Pad, op.args[:2], **_named(site, op, 3))


def _gather(site: DynamicOp, op: hlo.DynamicGather) -> Op:
    return site.become(hlo.Gather, op.args[:2], **_named(site, op, 1))


def _convolution(site: DynamicOp, op: hlo.DynamicConv) -> Op:
    return site.become(hlo.Convolution, op.args[:2], **_named(site, op, 1))


def _slice(site: DynamicOp, op: hlo.RealDynamicSlice) -> Op:
    try:
        return site.become(hlo.Slice, op.args[:1], **_named(site, op, 3))
    except NotKnown:
        # A window of known size at a place that the data decides.
        limit, start = op.limit_indices.made_by(hlo.Add), op.start_indices
        if not limit or start not in limit.args or set(site.numbers(op.strides)) - {1}:
            raise
    sizes = site.numbers(limit.rhs if limit.lhs is start else limit.lhs)
    starts: list[Value] = []
    for at in range(len(sizes)):
        one = site.add(
            hlo.Slice.build(start, start_indices=[at], limit_indices=[at + 1], strides=[1])
        )
        starts += site.add(
            hlo.Reshape.build(one.result, types=[types.tensor((), start.element)])
        ).results
    return site.become(hlo.DynamicSlice, [op.operand, *starts], slice_sizes=sizes)


def _top_k(site: DynamicOp, op: hlo.CustomCall) -> Op:
    return site.become(chlo.TopK, op.args[:1], k=site.numbers(op.args[1]))


def _random_bits(site: DynamicOp, op: hlo.CustomCall) -> Op:
    given = [op.args[0].type, site.shaped(op.results[1], op.args[1])]
    algorithm = hlo.RngBitGenerator.property_fields["rng_algorithm"]
    word = algorithm.codec.decode(op.attributes[algorithm.key])
    static = site.become(hlo.RngBitGenerator, op.args[:1], given, rng_algorithm=word)
    static.set_attribute(algorithm.key, None)
    return static


def _reduce_window(site: DynamicOp, op: hlo.CustomCall) -> Op:
    names = ("window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding")
    window = dict(zip(names, map(site.numbers, op.args[-len(names) :])))
    reducer = func.function_named(op, op.called_computations[0], site.symbols)
    static = site.become(hlo.ReduceWindow, op.args[: -len(names)], **window)
    body, copies = Block(reducer.inputs), dict[Any, Any]()
    copies.update(zip(reducer.block.args, body.args))
    *steps, last = reducer.block
    for step in steps:
        body.append(step.copy(copies))
    body.append(hlo.Return.build([copies[value] for value in last.args]).placed_like(last))
    static.set_regions([Region(body)])
    return static


def _sized_call(site: DynamicOp, op: Op) -> Op:
    """A custom call with an operand for the shape of each result."""
    positions = op.attributes[_SHAPE_OPERANDS].array.tolist()  # type: ignore[attr-defined]
    given = [site.shaped(r, op.args[at]) for r, at in zip(op.results, positions, strict=True)]
    kept = [at for at in range(len(op.args)) if at not in positions]
    static = site.become(type(op), [op.args[at] for at in kept], given)
    static.set_attribute(_SHAPE_OPERANDS, None)
    if isinstance(op, hlo.CustomCall) and op.operand_layouts is not None:
        static.update(operand_layouts=[op.operand_layouts[at] for at in kept])
    return static


def _approximate_top_k(site: DynamicOp, op: hlo.CustomCall) -> Op:
    k = site.numbers(op.args[4])
    config = op.attributes["mhlo.backend_config"].data  # type: ignore[attr-defined]
    static = _sized_call(site, op)
    static.set_args(static.args[:4])
    static.update(call_target_name="ApproxTopK")
    entries = {**config, "top_k": attributes.integer(k)}
    static.set_attribute("mhlo.backend_config", attributes.dictionary(entries))
    return static


_FORMS: dict[str, Callable[[DynamicOp, Any], Op]] = {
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
