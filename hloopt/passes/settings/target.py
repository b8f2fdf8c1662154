# /// pass
# summary = "Choose the machine that later passes generate code for."
# options.name = { default = "host", help = "avx2, avx512, neon, generic or host." }
# ///

from hloopt.dialects.builtin import Module
from hloopt.targets.target import named, set_target


def run(module: Module, *, name: str = "host") -> bool:
    return set_target(module, named(name))
