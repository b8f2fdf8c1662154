# /// pass
# summary = "Rewrite linalg.softmax, and each pack or unpack of dynamic shape, as linalg.generic ops."
# stage = "preprocess"
# after = "convert-stablehlo-to-linalg"
# acts-on = ["linalg.softmax", "linalg.pack", "linalg.unpack"]
# ///

from math import inf

from hloopt.core import types
from hloopt.core.nodes import Value
from hloopt.dialects import arith, linalg, math, memref, tensor
from hloopt.dialects.builtin import Module
from hloopt.dialects.common.shaped import dynamic_sizes_of, static_sizes_of
from hloopt.emit import Builder, Term
from hloopt.emit.shapes import blank, computed, dim_size, dim_sizes, generated


def run(module: Module) -> bool:
    ops, changed = module.descendants(), False
    for op in [op for op in ops if type(op) in (linalg.Softmax, linalg.Pack, linalg.Unpack)]:
        if isinstance(op, linalg.Softmax):
            result = _softmax(Builder.before(op), op)
        elif op.results and all(types.is_static(value.type) for value in op.args[:2]):
            continue  # Affine maps can say what it does.
        elif isinstance(op, linalg.Pack):
            result = _pack(Builder.before(op), op)
        else:
            assert isinstance(op, linalg.Unpack)
            result = _unpack(Builder.before(op), op)
        op.replace([result] * len(op.results))
        changed = True
    return changed


def _softmax(b: Builder, op: linalg.Softmax) -> Value:
    (x, output), rank = op.args, op.args[0].rank
    if not types.is_float(x.type):
        raise op.error("needs floating-point elements")
    every, rest = range(rank), [dim for dim in range(rank) if dim != op.dimension]
    sizes, scratch = [dim_size(b, x, dim) for dim in rest], []

    def row_values(start: float) -> Value:
        if op.results:
            return b.add(
                linalg.Fill.of(b.constant(start, x.element), blank(b, sizes, x.element))
            ).result
        type_ = types.memref(static_sizes_of(sizes), x.element)
        scratch.append(b(memref.Alloc, dynamic_sizes_of(sizes), (), to=type_))
        b.add(linalg.Fill.of(b.constant(start, x.element), scratch[-1]))
        return scratch[-1]

    top = computed(b, rank, [(x, every)], (row_values(-inf), rest), Term.max)
    powers = computed(
        b,
        rank,
        [(x, every), (top, rest)],
        (output, every),
        lambda x, top, _: (x - top).apply(math.Exp),
    )
    total = computed(b, rank, [(powers, every)], (row_values(0), rest), Term.__add__)
    result = computed(b, rank, [(total, rest)], (powers, every), lambda total, power: power / total)
    for buffer in scratch:
        b.add(memref.Dealloc.build(buffer))
    return result


def _element(b: Builder, source: Value, indices: list[Term]) -> Value:
    kind = tensor.Extract if types.is_tensor(source.type) else memref.Load
    return b(kind, source, [index.value for index in indices])


def _pack(b: Builder, op: linalg.Pack) -> Value:
    rank, padding, sizes = op.source.rank, op.padding_value, dim_sizes(b, op.source)

    def element(indices: list[Value]) -> Value:
        outer = dict(zip(op.outer_dims_perm or range(rank), indices))
        place, inside = (
            [Term(b, outer[dim]) for dim in range(rank)],
            Term(b, b.constant(1, types.i1)),
        )
        for dim, tile, within in zip(op.inner_dims_pos, op.mixed_tiles, indices[rank:]):
            place[dim] = place[dim] * tile + within
            inside &= place[dim] < sizes[dim]
        if padding is None:
            return _element(b, op.source, place)
        return b.choose(inside.value, lambda: [_element(b, op.source, place)], lambda: [padding])[0]

    return generated(b, op.dest, element)


def _unpack(b: Builder, op: linalg.Unpack) -> Value:
    def element(indices: list[Value]) -> Value:
        outer, inner = [Term(b, index) for index in indices], []
        for dim, tile in zip(op.inner_dims_pos, op.mixed_tiles):
            inner.append(outer[dim].apply(arith.RemUI, tile))
            outer[dim] = outer[dim].apply(arith.DivUI, tile)
        return _element(b, op.source, ([outer[dim] for dim in op.outer_dims_perm] or outer) + inner)

    return generated(b, op.dest, element)
