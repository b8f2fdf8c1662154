"""Whatever is done to a valid text, reading it ends in a located error or in a valid module."""

import random
import re
from pathlib import Path

import pytest

from hloopt import Error
from hloopt.analysis.verify import verify
from hloopt.core.nodes import Op
from hloopt.dialects import stablehlo as hlo
from hloopt.formats.text import read, write

TESTS = Path(__file__).parent.parent
FILES = sorted([*TESTS.glob("reader/corpus/*"), *TESTS.glob("filecheck/dialects/*/*.mlir")])
TOKEN = re.compile(r"\s+|[%^#!@]?[A-Za-z_][\w.]*|%?\d+|.", re.DOTALL)
ODDITIES = """-1 0 99999999999999999999 9223372036854775807 ? * {} () [] " \\ %0 \0 é none index f80
    tensor<*xf32> memref<*xf32> tensor<f32> ({}) ^bb0""".split()  # noqa: SIM905


def damaged(text, rng):
    tokens = TOKEN.findall(text)
    at = rng.randrange(len(tokens))
    old, new = tokens[at], rng.choice(rng.choice([tokens, ODDITIES]))
    match rng.randrange(5):
        case 0:
            del tokens[at : at + rng.randint(1, 5)]
        case 1:
            tokens.insert(at, new)
        case 2:
            tokens = [new if token == old else token for token in tokens]
        case 3:
            tokens[at] = rng.choice([token for token in tokens if token[0] == old[0]])
        case 4:
            del tokens[at:]
    return "".join(tokens)


def valid_texts(path):
    for part in re.sub(r"// (?!-----).*", "", path.read_text()).split("// -----"):
        try:
            verify(module := read(part))
        except Error:
            continue
        yield from (part + "\n", write(module, generic=True))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_damage(path):
    rng, texts = random.Random(path.name), list(valid_texts(path))
    for _ in range(40 if texts else 0):
        try:
            verify(module := read(damaged(rng.choice(texts), rng), "damaged"))
        except Error as error:
            assert re.match(r"damaged:\d+:\d+: error: ", str(error))
        else:
            verify(again := read(write(module)))
            assert write(again, generic=True) == write(module, generic=True)


@pytest.mark.parametrize("method", ["infer", "constrain"])
def test_an_op_that_trips_over_its_input_gives_a_located_error(monkeypatch, method):
    def trip(op: Op):
        raise IndexError

    monkeypatch.setattr(hlo.Constant, method, trip)
    with pytest.raises(Error, match=r"in:2:6: error: 'stablehlo.constant' op .* do not fit"):
        verify(read("\n%0 = stablehlo.constant dense<77> : tensor<7x7xi8>", "in"))
