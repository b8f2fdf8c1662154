"""Two-dimensional convolutions on blocks of channels.

The image becomes [N][C][H][W][c], the filter [F][C][R][S][c][f] and the result [N][F][P][Q][f],
whichever layout they had. The microkernel's vectors then run along f, however narrow the image.
"""

from collections.abc import Sequence

from hloopt.analysis.scheduled import scheduled
from hloopt.analysis.strides import is_regular
from hloopt.core import affine, types
from hloopt.core.affine import Map
from hloopt.core.nodes import Op
from hloopt.dialects import linalg
from hloopt.emit import Builder
from hloopt.errors import Error
from hloopt.passes.tensor.layouts import Layout
from hloopt.targets.register_blocks import lanes_of, panel_width
from hloopt.targets.target import target_of

_OUTER = ("nchw", "fchw", "nfhw")
_INNER = ("c", "cf", "f")
_PADDING = (-0.0, 0.0, 0.0)
"""The product of the first two is -0, which changes no sum."""


def pack_convolutions(module: Op, name: str, block: Sequence[int]) -> bool:
    if block and (len(block) != 2 or min(block) < 1):
        raise Error("a convolution's 'block' takes two positive sizes, c,f")
    changed = False
    for op in [op for op in module.descendants() if op.name == name and not scheduled(op)]:
        assert isinstance(op, linalg.Convolution)
        if op.results and all(map(is_regular, op.args)) and op.fits_syntax():
            channels = dict(zip(op.layout.split(",")[1], op.args[1].shape))
            if sizes := block or _default_block(module, op, channels["c"], channels["f"]):
                _pack(op, dict(zip("cf", sizes)))
                changed = True
    return changed


def _default_block(module: Op, op: Op, channels: int, filters: int) -> Sequence[int]:
    """One panel of filters, and as many channels, so that one layer's result suits the next."""
    element, target = op.result.element, target_of(module)
    if element not in (types.f32, types.f64) or filters < lanes_of(target, element):
        return ()
    width = panel_width(target, element)
    while filters % width and width > lanes_of(target, element):
        width //= 2
    return channels if channels % width else width, width


def _pack(op: linalg.Convolution, block: dict[str, int]) -> None:
    b, names = Builder.before(op), op.layout.split(",")
    layouts = [
        Layout(
            tuple(map(letters.index, inner)),
            tuple(block[x] for x in inner),
            tuple(map(letters.index, outer)),
        )
        for letters, outer, inner in zip(names, _OUTER, _INNER)
    ]
    # The loops that were over channels and filters now count blocks, and two more go inside.
    count = len(op.iterator_types)
    within = {"f": affine.dim(count), "c": affine.dim(count + 1)}
    maps = [
        Map(count + 2, (*(one.results[dim] for dim in layout.order), *(within[x] for x in inner)))
        for one, layout, inner in zip(op.indexing_maps, layouts, _INNER)
    ]
    *inputs, output = (
        layout.pack(b, value, padding) for layout, value, padding in zip(layouts, op.args, _PADDING)
    )
    kinds = [*op.iterator_types, "parallel", "reduction"]
    blocked = b.add(linalg.Generic.of(inputs, [output], maps, kinds, *op.body.take_blocks()))
    op.replace([layouts[-1].unpack(b, blocked.result, op.result.shape)])
