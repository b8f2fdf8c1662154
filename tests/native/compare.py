"""Native code against the interpreter, on whole numbers, so that sums agree bit for bit."""

import platform

from random_programs import random_arguments, same_bits

import hloopt
from hloopt.targets.target import host

STAGES = ("--preprocess", "--tensor", "--bufferize", "--memref", "--lowering")
VARIANTS = [
    (),
    ("--target=generic",),
    ("--target=avx2",) if host().has("avx2") and platform.system() == "Linux" else (),
    ("--pack=block=8,16,4",),
    ("--pack", "--tile-and-fuse=tile=5,24 order=mn"),
    ("--tensor-passes=pack=0",),
    ("--tensor-passes=tile=0",),
    ("--preprocess=fuse=0",),
    ("--linalg-to-loops", "--post-processing"),
]
"""Steps for `hloopt.compile`, which fills in the other stages."""


def variant(seed):
    """The default steps for every other seed; the rest take turns."""
    return VARIANTS[seed // 2 % len(VARIANTS)] if seed % 2 else ()


def assert_matches_interpreter(text, *steps, seed=0, special=False):
    arguments = random_arguments(text, seed, special=special)
    kept = [argument.copy() for argument in arguments]
    expected, found = hloopt.interpret(text, *arguments), hloopt.compile(text, *steps)(*arguments)
    assert len(found) == len(expected)
    for position, pair in enumerate(zip(found, expected)):
        assert same_bits(*pair), f"result {position} differs with {steps}:\n{text}"
    assert all(map(same_bits, arguments, kept)), "an argument was overwritten"
