# /// pass
# summary = "Choose the machine that later passes generate code for."
# options.name = { default = "host", positional = true, help = "host, generic, or a CPU such as avx2. An unknown name lists them all." }
# options.cores = { default = "", help = "How many cores to divide work for. This and the sizes below default to the named target's." }
# options.l1 = { default = "", help = "The bytes of a core's first-level data cache, such as 48K." }
# options.l2 = { default = "", help = "The bytes of a core's second-level cache, such as 2M." }
# options.l3 = { default = "", help = "The bytes of the cache that all cores share, or 0." }
# options.line = { default = "", help = "The bytes of a cache line." }
# ///

from hloopt.core.machine import parse_size
from hloopt.dialects.builtin import Module
from hloopt.errors import Error
from hloopt.targets.target import LIMITS, named, set_target


def run(module: Module, *, name: str = "host", **sizes: str) -> bool:
    given = {option: _size(option, text) for option, text in sizes.items() if text}
    return set_target(module, named(name).resized(given))


def _size(option: str, text: str) -> int:
    least, most = LIMITS[option]
    if (size := parse_size(text)) is None or not least <= size <= most:
        raise Error(
            f"--target: '{option}' takes a whole number from {least} to {most}, not '{text}'",
            notes=["a size may end in K, M or G, as in l2=512K"]
            if option in ("l1", "l2", "l3")
            else [],
        )
    return size
