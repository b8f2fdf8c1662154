"""Whatever the reader and the pipeline and bundle parsers are given, they take it or raise `Error`.

An input's first byte chooses the parser.
"""

import random
import shlex
import tempfile
from contextlib import suppress
from pathlib import Path

from reader.test_damage import FILES, TESTS, damaged, valid_texts

from hloopt import Error
from hloopt.driver.execute import load
from hloopt.formats.text import room_to_work, write
from hloopt.pipeline.catalog import Catalog, own_bundles
from hloopt.pipeline.completion import complete
from hloopt.pipeline.plan import flatten
from hloopt.pipeline.planner import Planner

_FLAGS = [
    "--pass-pipeline=builtin.module(func.func(cse,canonicalize{fold-limit=3 only=pad,dot}),dce)",
    "--fixpoint=cse,fixpoint(inline{fusions=1},hlo-opt)",
    "--pack=block=8,16,4 vnni\n--tile-and-fuse='tile=5,24,order=mn'\n--lowering=parallel=off",
    '--fast-math=nsz,nnan\n--refine-shapes="tensor<2x3xf32>,8x128"\n-target=avx2',
    """--refine-shapes="a"b=c\n--canonicalize=load='it(s.py'""",
]


def _program(data):
    """What is read can be written, and read again as the same."""
    with room_to_work():
        try:
            module = load(data.decode(errors="surrogateescape"))
        except Error as error:
            assert error.offset is not None and str(error)
            return
        generic = write(module, generic=True)
        for text in (write(module), generic):
            assert write(load(text), generic=True) == generic


def _pipeline(data):
    """A plan, written as flags, means the same."""
    try:
        plan = Planner().plan(data.decode(errors="surrogateescape").split("\n"))
    except Error:
        return
    flags = [step.flag for step in flatten(plan)]
    again = Planner().plan(shlex.split(" ".join(flags)))
    assert list(flatten(again)) == list(flatten(plan))


def _bundle(data):
    with tempfile.TemporaryDirectory() as folder, suppress(Error):
        Path(folder, "mine.toml").write_bytes(data)
        planner = Planner(Catalog([folder]))
        for step in flatten(complete(planner.plan(["--mine"]), planner)):
            assert step.flag.startswith("--")


_PARSERS = (_program, _pipeline, _bundle)


def check(data):
    if data:
        _PARSERS[data[0] % len(_PARSERS)](data[1:])


def samples():
    """Valid inputs of each parser."""
    paths = {*FILES, *TESTS.glob("filecheck/*/*.mlir"), *TESTS.glob("fuzz/findings/*")}
    programs = [text for path in sorted(paths) for text in valid_texts(path)]
    bundles = [path.read_text() for path in sorted(Path(own_bundles()).glob("*.toml"))]
    return [
        bytes([parser]) + text.encode(errors="surrogateescape")
        for parser, texts in enumerate([programs, _FLAGS, bundles])
        for text in texts
    ]


def mutated(data, seed):
    """With a change to one of its tokens."""
    text = data[1:].decode(errors="surrogateescape") or " "
    return data[:1] + damaged(text, random.Random(seed)).encode(errors="surrogateescape")
