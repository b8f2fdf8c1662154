# /// pass
# summary = "Rewrite pads, concatenations, generators and arithmetic on whole tensors as linalg ops and slices."
# stage = "preprocess"
# after = "convert-stablehlo-to-linalg"
# aliases = ["convert-elementwise-to-linalg"]
# ///
"""What is left of the tensor dialect are views, single elements and insertions."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from hloopt.core import types
from hloopt.core.attributes import Dense
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import arith, linalg, tensor
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder, Index, Term
from hloopt.emit.shapes import blank, cast, computed, dim_size, dim_sizes, generated
from hloopt.emit.structured import filled


def run(module: Module) -> bool:
    ops, changed = module.descendants(), False
    rules = {kind: _rule_for(kind) for kind in set(map(type, ops))}
    for op in [op for op in ops if rules[type(op)] and types.is_tensor(op.result.type)]:
        rule = rules[type(op)]
        if rule and op.parent and all(types.is_ranked(v.type) for v in (*op.args, op.result)):
            changed |= rule(Builder.before(op), op)
    return changed


def _rule_for(kind: type[Op]) -> Callable[[Builder, Any], bool] | None:
    return _RULES.get(kind, _elementwise if kind.name.startswith(("arith.", "math.")) else None)


def _replace(b: Builder, op: Op, *values: Value) -> bool:
    op.replace([cast(b, new, old.type) for new, old in zip(values, op.results)])
    return True


def _blank_for(b: Builder, result: Value, sizes: Sequence[Index]) -> Value:
    merged = [size if known == DYNAMIC else known for known, size in zip(result.shape, sizes)]
    return blank(b, merged, result.element)


def _elementwise(b: Builder, op: Op) -> bool:
    """Only a select may have a scalar among its operands."""
    sizes = dim_sizes(b, op.args[-1])
    loops, elements = range(len(sizes)), [result.element for result in op.results]
    inputs = [(value, loops[: value.rank]) for value in op.args]

    def one(result: Value) -> Value:
        def body(*scalars: Term) -> Term:
            inner = b.add(op.copy_with([term.value for term in scalars[:-1]], elements))
            return Term(b, inner.results[result.index])

        return computed(b, len(sizes), inputs, (_blank_for(b, result, sizes), loops), body)

    return _replace(b, op, *map(one, op.results))


def _constant(b: Builder, op: arith.Constant) -> bool:
    """A sum that starts from a fill is tiled with it, and need not read its start."""
    value, result = op.value, op.result

    def starts_from(user: Op) -> bool:
        return isinstance(user, linalg.Structured) and result in user.outputs

    if not any(map(starts_from, result.users)) or types.kind_of(result.type) == "c":
        return False
    if not isinstance(value, Dense) or not value.is_splat or types.kind_of(result.type) == "u":
        return False
    scalar = b.bits(value.raw, result.element)
    result.replace_uses(filled(b, blank(b, result.shape, result.element), scalar), starts_from)
    if not result.used:
        op.remove()
    return True


def _splat(b: Builder, op: tensor.Splat) -> bool:
    return _replace(b, op, filled(b, _blank_for(b, op.result, op.mixed_sizes), op.input))


def _from_body(b: Builder, op: Op, sizes: Sequence[Index]) -> Value:
    """A tensor of what the op's region yields for each index."""
    *body, last = op.block
    destination = _blank_for(b, op.result, sizes)

    def element(indices: Sequence[Value]) -> Value:
        for old, new in zip(op.block.args, indices):
            old.replace_uses(new)
        for inner in body:
            b.add(inner)
        return last.args[0]

    if any(index.used for index in op.block.args) or not all(one.is_constant for one in body):
        return generated(b, destination, element)
    return filled(b, destination, element(()))


def _generate(b: Builder, op: tensor.Generate) -> bool:
    return _replace(b, op, _from_body(b, op, op.mixed_sizes))


def _pad(b: Builder, op: tensor.Pad) -> bool:
    inner = dim_sizes(b, op.source)
    sides = zip(op.mixed_low, inner, op.mixed_high)
    border = _from_body(b, op, [b.offset((part, 1) for part in parts) for parts in sides])
    return _replace(
        b, op, b.add(tensor.InsertSlice.of(op.source, border, op.mixed_low, inner)).result
    )


def _concat(b: Builder, op: tensor.Concat) -> bool:
    sizes = dim_sizes(b, op.args[0])
    sizes[op.dim] = b.offset((dim_size(b, part, op.dim), 1) for part in op.args)
    whole = _blank_for(b, op.result, sizes)
    offsets: list[Index] = [0] * len(sizes)
    for part in op.args:
        window = dim_sizes(b, part)
        whole = b.add(tensor.InsertSlice.of(part, whole, offsets, window)).result
        offsets[op.dim] = b.offset([(offsets[op.dim], 1), (window[op.dim], 1)])
    return _replace(b, op, whole)


def _from_elements(b: Builder, op: tensor.FromElements) -> bool:
    whole = blank(b, op.result.shape, op.result.element)
    for element, indices in zip(op.args, product(*map(range, op.result.shape))):
        whole = b(tensor.Insert, element, whole, [*map(b.index, indices)])
    return _replace(b, op, whole)


_RULES: dict[type[Op], Callable[[Builder, Any], bool]] = {
    arith.Constant: _constant,
    tensor.Splat: _splat,
    tensor.Generate: _generate,
    tensor.Pad: _pad,
    tensor.Concat: _concat,
    tensor.FromElements: _from_elements,
}
