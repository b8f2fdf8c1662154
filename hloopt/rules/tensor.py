"""Sizes, slices and reshapes of tensors."""

from hloopt.core.attributes import Dense
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC
from hloopt.dialects import tensor
from hloopt.dialects.common.shaped import Reassociation, Slice
from hloopt.errors import Error
from hloopt.rewrite import Builder, Constant, Either, Is, Splat, constant_of, rule, splat_of
from hloopt.rules._examples import program
from hloopt.rules._shaped import element_of, is_whole, known, known_size, nest, repeated, undoes

_RESHAPES = (tensor.ExpandShape, tensor.CollapseShape)
_ONE = "%c = arith.constant 1 : index"
_MATRIX = "tensor<4x6xf32>"


def _from_matrix(result: str, *lines: str) -> str:
    return program(f"(%x: {_MATRIX}) -> {result}", *lines)


def _sized_like(value: Value) -> Value | None:
    """An earlier tensor of the same shape."""
    op = value.op
    if isinstance(op, tensor.Cast):
        return op.source
    if isinstance(op, tensor.Insert | tensor.InsertSlice):
        return op.dest
    outputs = getattr(op, "outputs", None) if op and op.name.startswith("linalg.") else None
    return outputs[value.index] if outputs else None


@rule(
    Is(tensor.Dim, "x", Splat(name="position", number="dim")),
    guarded=False,  # It goes, or its operand moves up the graph.
    example=_from_matrix("index", _ONE, f"%r = tensor.dim %x, %c : {_MATRIX}"),
)
def tensor_size(b: Builder, x: Value, position: Value, dim: int) -> Value | None:
    """Take a size from the type, or from where the tensor got it."""
    if size := known_size(b, x, dim):
        return size
    earlier = _sized_like(x)
    return earlier and b.make(tensor.Dim, earlier, position)


def _pads_nothing(op: tensor.Pad) -> bool:
    return not op.nofold and not any(op.static_low + op.static_high)


@rule(
    Either(
        Is((tensor.ExtractSlice, tensor.InsertSlice), "x", ..., when=is_whole),
        Is((tensor.Cast, tensor.Concat, *_RESHAPES), "x"),
        Is(tensor.Pad, "x", when=_pads_nothing),
        Is(tensor.Cast, Is(tensor.Cast, "x")),
    ),
    example=_from_matrix(
        _MATRIX, f"%r = tensor.extract_slice %x[0, 0] [4, 6] [1, 1] : {_MATRIX} to {_MATRIX}"
    ),
)
def same_tensor(b: Builder, x: Value) -> Value | None:
    """A slice, insertion, cast, reshape, pad or concatenation that gives its source."""
    return x if x.type is b.root.result.type else None


@rule(
    Is((tensor.ExtractSlice, tensor.SliceInsertion), some=Constant(), op="op"),
    guarded=False,  # It has fewer operands.
    example=_from_matrix(
        "tensor<2x2xf32>",
        _ONE,
        f"%r = tensor.extract_slice %x[%c, 0] [2, 2] [1, %c] : {_MATRIX} to tensor<2x2xf32>",
    ),
)
def constant_window(b: Builder, op: Slice) -> Op | None:
    """Make constant offsets and strides static, if they are in bounds."""
    offsets, strides = known(op.mixed_offsets), known(op.mixed_strides)
    if (*offsets, *strides) == op.mixed_offsets + op.mixed_strides:
        return None
    leading = op.args[: op.fixed_prefix]
    new = b.draft(op.windowed(leading, offsets, op.mixed_sizes, strides, op.form.result_types))
    try:
        new.check()
    except Error:  # It may stand on a path that is never taken.
        return None
    return new


def _same_window(one: Slice, other: Slice) -> bool:
    lists = [(op.mixed_offsets, op.mixed_sizes, op.mixed_strides) for op in (one, other)]
    return one.part.type is other.part.type and lists[0] == lists[1]


_WINDOW = "[1, 2] [2, 2] [1, 1]"


@rule(
    Either(
        Is(tensor.ExtractSlice, Is(tensor.InsertSlice, "x", ..., op="first"), ..., op="second"),
        Is(
            tensor.InsertSlice, Is(tensor.ExtractSlice, "x", ..., op="first"), "x", ..., op="second"
        ),
    ),
    example=_from_matrix(
        _MATRIX,
        f"%0 = tensor.extract_slice %x{_WINDOW} : {_MATRIX} to tensor<2x2xf32>",
        f"%r = tensor.insert_slice %0 into %x{_WINDOW} : tensor<2x2xf32> into {_MATRIX}",
    ),
)
def slice_and_back(b: Builder, x: Value, first: Slice, second: Slice) -> Value | None:
    """Extracting what was just inserted, or inserting what was just extracted."""
    return x if _same_window(first, second) else None


@rule(
    Is(_RESHAPES, Is(_RESHAPES, "x", ..., op="inner"), ..., op="outer"),
    guarded=False,  # Its source moves up the graph.
    example=_from_matrix(
        _MATRIX,
        f"%0 = tensor.collapse_shape %x [[0, 1]] : {_MATRIX} into tensor<24xf32>",
        f"%r = tensor.expand_shape %0 [[0, 1]] output_shape [4, 6] : tensor<24xf32> into {_MATRIX}",
    ),
)
def two_tensor_reshapes(
    b: Builder, x: Value, inner: Reassociation, outer: Reassociation
) -> Value | Op | None:
    """Reshapes that cancel, or that go the same way, become none or one."""
    if undoes(outer, inner):
        return x
    if type(inner) is not type(outer):
        return None
    if isinstance(outer, tensor.ExpandShape):
        groups, sizes = nest(inner.reassociation, outer.reassociation), outer.mixed_output_shape
        return b.draft(tensor.ExpandShape.expanding(x, groups, sizes, outer.result.type))
    groups = nest(outer.reassociation, inner.reassociation)
    return b.make(tensor.CollapseShape, x, types=[outer.result.type], reassociation=groups)


@rule(
    Either(
        Is((*_RESHAPES, tensor.ExtractSlice), Splat(name="x"), ...),
        Is(_RESHAPES, Constant("x"), ...),
    ),
    example=program(
        "() -> tensor<2xi32>",
        "%c = arith.constant dense<[[1, 2]]> : tensor<1x2xi32>",
        "%r = tensor.collapse_shape %c [[0, 1]] : tensor<1x2xi32> into tensor<2xi32>",
    ),
)
def rearranged_constant(b: Builder, x: Value) -> Value | None:
    """A reshape of a constant that nothing else uses, or any part of a splat, is a constant."""
    return repeated(b, x) if x.only_user or splat_of(x) is not None else None


@rule(
    Is(
        tensor.Extract,
        Either(Constant("x"), Is((tensor.Splat, tensor.FromElements, tensor.Insert), value="x")),
        ...,
        op="op",
    ),
    example=program(
        "(%x: f32, %y: f32) -> f32",
        _ONE,
        "%0 = tensor.from_elements %x, %y : tensor<2xf32>",
        "%r = tensor.extract %0[%c] : tensor<2xf32>",
    ),
)
def known_element(b: Builder, op: tensor.Extract, x: Value) -> Value | None:
    """Take an element from where the tensor got it."""
    source, held = x.op, constant_of(x)
    if isinstance(source, tensor.Splat):
        return source.input
    if isinstance(source, tensor.Insert):
        return source.scalar if source.indices == op.indices else None
    flat = 0
    if not (isinstance(held, Dense) and held.is_splat):
        for at, size in zip(known(op.indices), x.shape):
            if isinstance(at, Value) or size == DYNAMIC or not 0 <= at < size:
                return None
            flat = flat * size + at
    if isinstance(source, tensor.FromElements):
        return source.args[flat]
    return element_of(b, held, flat)
