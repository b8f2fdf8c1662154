"""Writes `printed/` and `names.txt`. Run it only with a release of hloopt on `PYTHONPATH`."""

from pathlib import Path

import hloopt

HERE = Path(__file__).parent

CPU = {
    "preprocess": "--preprocess",
    "pack": "--pack",
    "tensor": "--tile-and-fuse",
    "bufferize": "--bufferize",
    "xsmm": "--linalg-to-xsmm",
    "memref": "--post-processing",
    "partial": "--partial-lowering",
    "llvm": "--final-lowering",
}
GPU = {
    "gpu_tile": "--preprocess --bufferize --gpu-tile",
    "gpu": "--gpu-conversion",
    "vulkan": "--gpu-to-vulkan",
    "vulkan_llvm": "--lowering",
}
ROUTES = [
    ("layer", {"fuse": "--fast-math=nsz --hlo-opt --expand --fuse", **CPU}),
    ("layer", GPU),
    ("wide", CPU),
    ("loop", CPU),
    ("loop", {"gpu": "--gpu-pipeline"}),
    ("wide", {"cuda": "--gpu-pipeline=cuda"}),
    (
        "buffers",
        {
            "generic": "--mlir-print-op-generic",
            "xsmm": "--transform-drop-schedule --linalg-to-xsmm=elementwise=1",
            "llvm": "--post-processing --lowering",
        },
    ),
]
"""A program, and the steps that lead from each of its stored files to the next."""


def record_ir():
    for program, route in ROUTES:
        text = hloopt.optimize((HERE / f"programs/{program}.mlir").read_text(), "--target=generic")
        for stage, steps in route.items():
            before, text = text, hloopt.optimize(text, *steps.split())
            if text != before:
                (HERE / f"printed/{program}.{stage}.mlir").write_text(text)


def names():
    from hloopt.cli import opt, run
    from hloopt.pipeline.catalog import Catalog
    from hloopt.rules import all_rules

    for command in (opt.command, run.command):
        for flag in command.params:
            spellings = [word for word in (*flag.opts, *flag.secondary_opts) if word[0] == "-"]
            yield from (f"{command.name} {word}" for word in spellings)
            for choice in getattr(flag.type, "choices", ()):
                yield f"{command.name} {spellings[-1]}={choice}"
    for spec in Catalog().all():
        yield from (f"step --{name}" for name in (spec.name, *spec.aliases))
        for name, option in spec.options.items():
            for value in option.choices or [option.default]:
                listed = value if isinstance(value, tuple | list) else [value]
                spelt = ",".join(str(int(v) if isinstance(v, bool) else v) for v in listed)
                yield f"step --{spec.name}={name}={spelt}"
    yield from dict.fromkeys(f"rule {rule.family}" for rule in all_rules())
    yield from (f"rule {rule.name}" for rule in all_rules())


if __name__ == "__main__":
    record_ir()
    (HERE / "names.txt").write_text("".join(f"{line}\n" for line in names()))
