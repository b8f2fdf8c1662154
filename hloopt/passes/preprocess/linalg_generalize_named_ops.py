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
from hloopt.emit.structured import generalize


def run(module: Module, *, keep: Sequence[str] = ()) -> bool:
    kept = {linalg.Generic.name, *(f"linalg.{name.removeprefix('linalg.')}" for name in keep)}
    named = [op for op in module.find(linalg.Structured) if op.name not in kept]
    for op in named:
        generalize(op)
    return bool(named)
