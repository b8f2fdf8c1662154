# /// pass
# summary = "Rewrite named convolutions as matrix products."
# stage = "preprocess"
# options.windows = { default = true, help = "Also rewrite those with a window of more than one element, as loops around a batch_reduce_matmul." }
# acts-on = ["linalg.conv_"]
# ///
"""A window of one element makes the whole convolution one product. With a larger one, each row
of the result is a sum of products over the window's rows, for each of the window's columns."""

from math import prod

from hloopt.analysis.scheduled import scheduled
from hloopt.core.nodes import Value
from hloopt.dialects import linalg, tensor
from hloopt.dialects.builtin import Module
from hloopt.emit import Builder
from hloopt.emit.structured import reshaped
from hloopt.schedule.products import is_plain_product, product, tile_into_products


def run(module: Module, *, windows: bool) -> bool:
    changed = False
    for op in [op for op in module.descendants() if op.name.startswith("linalg.conv_")]:
        if not isinstance(op, linalg.Convolution) or not is_plain_product(op) or scheduled(op):
            continue
        image, kernel, result = op.layout.split(",")
        if "f" not in kernel or "g" in kernel:
            continue
        loops = {x: expr.dim or 0 for x, expr in zip(result, op.indexing_maps[2].results)}
        window = [e.dim or 0 for x, e in zip(kernel, op.indexing_maps[1].results) if x not in "cf"]
        if all(op.loop_sizes()[loop] == 1 for loop in window):
            _as_one_product(Builder.before(op), op, image, kernel, result)
        elif windows:
            tile_into_products(op, [loop for x, loop in loops.items() if x not in "wf"], window[-1])
        else:
            continue
        changed = True
    return changed


def _as_one_product(b: Builder, op: linalg.Convolution, *layouts: str) -> None:
    """Neighbouring dimensions of pixels become one."""
    (image, kernel, output), sizes = op.args, op.loop_sizes()
    steps = [  # The output's loops are the first.
        next((sizes[loop], expr.coefficient(loop)) for loop in sorted(expr.dims()))
        for expr in op.indexing_maps[0].results
    ]
    if tuple(size for size, _ in steps) != image.shape:
        image = b.add(tensor.ExtractSlice.of(image, [0] * image.rank, *zip(*steps))).result
    merges_batch = layouts[0].endswith("c") or image.shape[0] == 1

    def flattened(value: Value, layout: str, has_pixels: bool) -> tuple[Value, list[int]]:
        names = ["p" if x in "dhw" or (x == "n" and merges_batch) else x for x in layout]
        kept = [x for x in dict.fromkeys(reversed(names)) if x != "p" or has_pixels][::-1]
        shape = [prod(size for x, size in zip(names, value.shape) if x == name) for name in kept]
        return reshaped(b, value, tuple(shape)), [*map(ord, kept)]

    operands = [*map(flattened, (image, kernel, output), layouts, (True, False, True))]
    op.replace([reshaped(b, product(b, operands), output.shape)])
