"""Ops that are short for a few others: the older ones, batch normalisation, map and composite."""

import math
from collections.abc import Sequence
from typing import Any

from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.dialects import func
from hloopt.dialects import stablehlo as hlo
from hloopt.emit import stablehlo as xp
from hloopt.emit.hlo_builder import HloInserter
from hloopt.emit.stablehlo import Tensor, where
from hloopt.interpreter.arrays import other_axes
from hloopt.library.expansion_table import expands


@expands(hlo.Broadcast)
def broadcast(op: Op, x: Tensor) -> Tensor:
    return x.broadcast(op.result.shape)


@expands(hlo.Dot)
def dot(op: hlo.Dot, lhs: Tensor, rhs: Tensor) -> Tensor:
    return xp.dot(lhs, rhs, op.numbers, op.result.element)


@expands(hlo.PartitionId, hlo.ReplicaId)
def device_number(op: Op) -> Value:
    return HloInserter(op).full(0, op.result.type)


@expands(hlo.TorchIndexSelect)
def torch_index_select(op: hlo.TorchIndexSelect, x: Tensor, indices: Tensor) -> Tensor:
    axis, batch = op.dim % x.rank, tuple(range(op.batch_dims))
    chosen = range(axis, axis + indices.rank - len(batch))
    offsets = tuple(other_axes(op.result.rank, batch, chosen))
    numbers = hlo.GatherDimensions(offsets, (axis,), batch, batch, (axis,), indices.rank)
    sizes = tuple(min(n, 1) if at in (*batch, axis) else n for at, n in enumerate(x.shape))
    return xp.make(hlo.Gather, x, indices, dimension_numbers=numbers, slice_sizes=sizes)


@expands(hlo.Einsum, hlo.UnaryEinsum)
def einsum(op: hlo.Einsum, *operands: Tensor) -> Tensor:
    """Reduce each operand to the letters that others need, then contract, then transpose."""
    terms, output = _labels(op.einsum_config, [x.rank for x in operands])
    if len(set(output)) != len(output) or not set(output) <= set("".join(terms)):
        raise op.error(f"has a config that cannot be computed: '{op.einsum_config}'")
    sizes = {c: n for t, x in zip(terms, operands) for c, n in zip(t, x.shape) if n != 1}
    tensors = []
    for position, x in enumerate(operands):
        term, others = terms[position], output + "".join(terms[:position] + terms[position + 1 :])
        x = x.astype(op.result.element).broadcast([sizes.get(letter, 1) for letter in term])
        for axis, letter in enumerate(term):
            if (first := term.index(letter)) != axis:
                x = where(x.positions(first) == x.positions(axis), x, 0)
        summed = [axis for axis, c in enumerate(term) if c not in others or term.index(c) != axis]
        terms[position] = "".join(term[axis] for axis in other_axes(x.rank, summed))
        tensors.append(x.sum(*summed))
    x, term = tensors[0], terms[0]
    if len(tensors) == 2:
        batch = [c for c in terms[0] if c in terms[1] and c in output]
        inner = [c for c in terms[0] if c in terms[1] and c not in output]
        axes = [tuple(map(side.index, group)) for group in (batch, inner) for side in terms]
        x = xp.dot(*tensors, hlo.DotDimensions(*axes))  # type: ignore[call-arg, arg-type]
        term = "".join(batch + [c for c in "".join(terms) if c not in batch + inner])
    return x.transpose(*map(term.index, output))


def _labels(config: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """A letter for each axis of the operands and of the result; spare ones stand in for `...`."""
    inputs, arrow, output = config.replace(" ", "").partition("->")
    terms = inputs.split(",")
    counts = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks)]
    spare = "".join(chr(0x100 + at) for at in range(max(counts)))
    if not arrow:
        output = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    terms = [term.replace("...", spare[len(spare) - n :]) for term, n in zip(terms, counts)]
    return terms, output.replace("...", spare)


@expands(hlo.BatchNormInference)
def batch_norm_inference(op: Any, x: Tensor, scale: Tensor, *vectors: Tensor) -> Tensor:
    x, scale, offset, mean, variance = (y.at_least(types.f32) for y in (x, scale, *vectors))
    factor = scale / xp.sqrt(variance + op.epsilon)
    factor, offset, mean = (
        y.broadcast(x.shape, [op.feature_index]) for y in (factor, offset, mean)
    )
    return (x - mean) * factor + offset


@expands(hlo.BatchNormTraining)
def batch_norm_training(op: hlo.BatchNormTraining, x: Tensor, *vectors: Tensor) -> list[Tensor]:
    x, axes = x.at_least(types.f32), other_axes(x.rank, [op.feature_index])
    mean = x.mean(*axes)
    centred = x - mean.broadcast(x.shape, [op.feature_index])
    variance = (centred * centred).mean(*axes)
    return [batch_norm_inference(op, x, *vectors, mean, variance), mean, variance]


@expands(hlo.BatchNormGrad)
def batch_norm_grad(op: hlo.BatchNormGrad, *operands: Tensor) -> list[Tensor]:
    x, scale, mean, variance, gradient = (y.at_least(types.f32) for y in operands)
    axes = other_axes(x.rank, [op.feature_index])
    count, inverse = math.prod(x.shape[axis] for axis in axes), xp.rsqrt(variance + op.epsilon)

    def spread(vector: Tensor) -> Tensor:
        return vector.broadcast(x.shape, [op.feature_index])

    normalised = (x - spread(mean)) * spread(inverse)
    of_scale, of_offset = (gradient * normalised).sum(*axes), gradient.sum(*axes)
    residue = gradient - spread(of_offset / count) - normalised * spread(of_scale / count)
    return [spread(scale * inverse) * residue, of_scale, of_offset]


@expands(hlo.Map)
def map_(op: hlo.Map, *inputs: Tensor) -> Tensor:
    """An elementwise body is applied to whole tensors, and any other in a loop."""
    b, shape, (*body, end) = inputs[0].builder, op.result.shape, op.block.contents()
    plain = all(isinstance(inner, hlo.Elementwise | hlo.Constant) for inner in body)
    if plain and not any(value.shape for inner in body for value in inner.results):
        whole: dict[Value, Tensor] = dict(zip(op.block.args, inputs))

        def lifted(value: Value) -> Tensor:
            return (whole[value] if value in whole else Tensor(b, value)).broadcast(shape)

        for inner in body:
            own = () if isinstance(inner, hlo.Constant) else shape
            type_ = types.tensor(own, inner.result.element)
            made = b.add(inner.copy_with([lifted(value).value for value in inner.args], [type_]))
            whole[inner.result] = Tensor(b, made.result)
        return lifted(end.args[0])
    flat = [x.reshape(math.prod(shape)) for x in inputs]

    def step(index: Tensor, result: Tensor) -> list[Tensor]:
        [element] = xp.inline(b, op.block, [x.layer(0, index).reshape() for x in flat])
        return [result.with_layer(0, index, element)]

    blank = flat[0].new_full(flat[0].shape, 0, op.result.element)
    [result] = xp.repeat(b, flat[0].shape[0], step, blank)
    return result.reshape(*shape)


@expands(hlo.Composite)
def composite(op: hlo.Composite, *_: Tensor) -> Sequence[Value]:
    call = func.Call.build(op.args, types=hlo.types_of(op.results), callee=op.decomposition)
    return HloInserter(op).add(call).results
