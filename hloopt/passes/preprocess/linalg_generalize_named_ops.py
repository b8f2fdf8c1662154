# /// pass
# summary = "Rewrite each named structured op, such as linalg.matmul, as a linalg.generic."
# stage = "preprocess"
# after = "convert-stablehlo-to-linalg"
# options.keep = { default = [], type = "names", help = "Ops to leave, such as fill or copy." }
# ///
"""The named ops already hold their bodies, so only the maps and iterators are spelt out."""

from collections.abc import Sequence

from hloopt.dialects import linalg
from hloopt.dialects.builtin import Module


def run(module: Module, *, keep: Sequence[str] = ()) -> bool:
    kept = {linalg.Generic.name, *(f"linalg.{name.removeprefix('linalg.')}" for name in keep)}
    named = [op for op in module.find(linalg.Structured) if op.name not in kept]
    for op in named:
        generalize(op)
    return bool(named)


def generalize(op: linalg.Structured) -> linalg.Generic:
    """Put the equivalent linalg.generic in an op's place."""
    assert op.parent is not None
    maps, iterators = op.indexing_maps, op.iterator_types
    (body,) = op.body.take_blocks()
    generic = linalg.Generic.of(op.inputs, op.outputs, maps, iterators, body).placed_like(op)
    for name, attribute in op.attributes.items():
        generic.set_attribute(name, attribute)
    op.parent.insert(generic, op)
    op.replace(generic.results)
    return generic
