"""Sizes and views of buffers."""

from collections.abc import Sequence

from hloopt.core import types
from hloopt.core.nodes import Op, Value
from hloopt.core.types import DYNAMIC, Shape, shapes_agree
from hloopt.dialects import memref
from hloopt.dialects.common import layouts
from hloopt.dialects.common.layouts import STATIC, Placement
from hloopt.dialects.common.shaped import Reassociation, Size, static_sizes_of
from hloopt.rewrite import Builder, Either, Is, Splat, rule
from hloopt.rules._examples import program
from hloopt.rules._scalars import number
from hloopt.rules._shaped import is_whole, known, known_size, undoes

_RESHAPES = (memref.ExpandShape, memref.CollapseShape)
_ROW = "memref<6xf32>"
_ERASE_SIZE = f"%0 = memref.cast %m : {_ROW} to memref<?xf32>"


def _only_forgets(cast: memref.Cast) -> bool:
    if not (types.is_ranked(cast.source.type) and types.is_ranked(cast.result.type)):
        return False
    made_plain = layouts.is_plain(cast.result.type) and not layouts.is_plain(cast.source.type)
    if made_plain and DYNAMIC in types.strides_and_offset(cast.source.type)[0]:
        return False  # It adds that the dynamic strides are the dense ones.
    before, after = (_description(value) for value in (cast.source, cast.result))
    return all(new in (old, DYNAMIC) for old, new in zip(before, after))


def _description(value: Value) -> tuple[int, ...]:
    """The offset, sizes and strides."""
    strides, offset = types.strides_and_offset(value.type)
    return (offset, *value.shape, *strides)


_FORGOTTEN = Is(memref.Cast, "x", when=_only_forgets, value="cast")


def _on_row(result: str, *lines: str) -> str:
    return program(f"(%m: {_ROW}) -> {result}", "%c = arith.constant 0 : index", *lines)


def _first_of(view: str) -> str:
    return f"%r = memref.load {view}[%c] : {_ROW}"


@rule(
    Is(memref.Dim, "x", Splat(name="position", number="dim")),
    guarded=False,  # It goes, or its operand moves up the graph.
    example=_on_row("index", _ERASE_SIZE, "%r = memref.dim %0, %c : memref<?xf32>"),
)
def memref_size(b: Builder, x: Value, position: Value, dim: int) -> Value | None:
    """Take a size from the type, or from where the buffer or view got it."""
    if size := known_size(b, x, dim):
        return size
    cast = x.made_by(memref.Cast)
    return b.make(memref.Dim, cast.source, position) if cast else None


@rule(
    Either(
        Is(memref.Subview, "x", ..., when=is_whole),
        Is((memref.Cast, *_RESHAPES), "x"),
        Is(memref.Cast, Is(memref.Cast, "x")),
    ),
    example=_on_row(
        "f32", f"%0 = memref.subview %m[0] [6] [1] : {_ROW} to {_ROW}", _first_of("%0")
    ),
)
def same_view(b: Builder, x: Value) -> Value | None:
    """A subview, cast or reshape that gives its source."""
    return x if x.type is b.root.result.type else None


@rule(
    Either(
        Is(memref.Subview, "x", ..., when=lambda op: op.source.shape == op.result.shape, op="op"),
        Is(memref.Cast, Is(memref.Cast, "x", when=_only_forgets), op="op"),
    ),
    guarded=False,  # A subview becomes a cast, or a cast's source moves up the graph.
    example=_on_row(
        "f32",
        f"%0 = memref.subview %m[%c] [6] [1] : {_ROW} to memref<6xf32, strided<[1], offset: ?>>",
        "%r = memref.load %0[%c] : memref<6xf32, strided<[1], offset: ?>>",
    ),
)
def view_that_only_casts(b: Builder, op: Op, x: Value) -> Value | None:
    """A subview of everything, or a cast of a cast, is one cast."""
    target = op.result.type
    if isinstance(op, memref.Subview):
        window = set(known(op.mixed_offsets)), set(known(op.mixed_strides))
        if window != ({0}, {1}) or DYNAMIC in x.shape:
            return None
    fits = types.is_ranked(target) and shapes_agree(x.shape, op.result.shape)
    return (
        b.make(memref.Cast, x, types=[target])
        if fits and layouts.can_coincide(x.type, target)
        else None
    )


@rule(
    Is(_RESHAPES, Is(_RESHAPES, "x", ..., op="inner"), ..., op="outer"),
    example=_on_row(
        "f32",
        f"%0 = memref.expand_shape %m [[0, 1]] output_shape [2, 3] : {_ROW} into memref<2x3xf32>",
        f"%1 = memref.collapse_shape %0 [[0, 1]] : memref<2x3xf32> into {_ROW}",
        _first_of("%1"),
    ),
)
def reshape_view_and_back(
    b: Builder, x: Value, inner: Reassociation, outer: Reassociation
) -> Value | None:
    """Two reshapes that cancel."""
    return x if undoes(outer, inner) else None


@rule(
    Either(
        Is((memref.Load, memref.Dealloc, memref.Copy), _FORGOTTEN, ...),
        Is((memref.Store, memref.Copy), "_", _FORGOTTEN, ...),
    ),
    guarded=False,  # An operand moves up the graph.
    example=_on_row("f32", _ERASE_SIZE, "%r = memref.load %0[%c] : memref<?xf32>"),
)
def access_through_cast(b: Builder, x: Value, cast: Value) -> bool:
    """Reach past a cast that only forgets what the type knew."""
    b.root.set_arg(b.root.args.index(cast), x)
    return True


def _placement(value: Value, depth: int = 8) -> Placement[int]:
    """The strides and offset, with what the nearest views that made it add to its type."""
    typed, op = layouts.placement_of(value.type), value.op
    if not depth or DYNAMIC not in (typed.offset, *typed.strides):
        return typed
    if isinstance(op, memref.ReinterpretCast):
        found = Placement(_static(op.mixed_offsets)[0], typed.sizes, _static(op.mixed_strides))
    elif isinstance(op, memref.Subview):
        if DYNAMIC not in typed.strides and DYNAMIC in _static(op.mixed_offsets):
            return typed  # As in every tile: no view further back can help.
        lists = _static(op.mixed_offsets), op.static_sizes, _static(op.mixed_strides)
        found = STATIC.window(_placement(op.source, depth - 1), *lists, op.dropped_dims)
    elif isinstance(op, (memref.Cast, *_RESHAPES)) and types.is_ranked(op.args[0].type):
        source = _placement(op.args[0], depth - 1)
        found = source if isinstance(op, memref.Cast) else typed._replace(offset=source.offset)
    else:
        return typed
    return STATIC.as_typed(found, value.type)


def _static(items: Sequence[Size]) -> Shape:
    return static_sizes_of(known(items))


@rule(
    Is(memref.Copy, "x", "x"),
    example=_on_row("f32", f"memref.copy %m, %m : {_ROW} to {_ROW}", _first_of("%m")),
)
def copy_to_itself(b: Builder, x: Value) -> tuple[()]:
    """It changes nothing."""
    return ()


@rule(
    Is(memref.ExtractStridedMetadata, "x", op="op"),
    guarded=False,  # Fewer of its results are used.
    example=_on_row(
        "index",
        f"%b, %o, %r, %s = memref.extract_strided_metadata %m : {_ROW}"
        " -> memref<f32>, index, index, index",
    ),
)
def static_metadata(b: Builder, op: Op, x: Value) -> bool:
    """An offset, size or stride that the type or the view gives is a constant."""
    offset, _, strides = _placement(x)
    for result, amount in zip(op.results[1:], (offset, *x.shape, *strides)):
        if amount != DYNAMIC and result.used and (constant := number(b, amount, types.index)):
            result.replace_uses(constant)
    return bool(b.drafted)


@rule(
    Is(
        memref.ReinterpretCast,
        Is((memref.ReinterpretCast, memref.Cast, memref.Subview), "x", ...),
        ...,
        op="op",
    ),
    example=_on_row(
        "f32",
        _ERASE_SIZE,
        "%1 = memref.reinterpret_cast %0 to offset: [0], sizes: [6], strides: [1]"
        f" : memref<?xf32> to {_ROW}",
        _first_of("%1"),
    ),
)
def reinterpret_of_view(b: Builder, op: Op, x: Value) -> Op:
    """A reinterpretation takes only the allocation from its source."""
    return b.draft(op.copy_with([x, *op.args[1:]]))


@rule(
    Is(memref.Allocation, op="op"),
    guarded=False,
    example=program(
        "(%r: f32) -> f32",
        "%m = memref.alloc() : memref<f32>",
        "memref.store %r, %m[] : memref<f32>",
        "memref.dealloc %m : memref<f32>",
    ),
)
def buffer_never_read(b: Builder, op: Op) -> bool:
    """Drop the stores and copies into a buffer that nothing reads, and then the buffer."""
    buffer, users = op.result, op.result.users

    def only_fills(user: Op) -> bool:
        fills = isinstance(user, memref.Store | memref.Copy) and user.args[0] is not buffer
        return fills or isinstance(user, memref.Dealloc)

    if not users or not all(map(only_fills, users)):
        return False
    for user in users:
        user.remove()
    return True
