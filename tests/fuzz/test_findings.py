"""Programs that the campaign once found a fault with, shrunk."""

from pathlib import Path

import pytest
from random_programs import random_arguments

from fuzz.cases import Case, fault_of
from hloopt.targets.target import host

FINDINGS = sorted(Path(__file__).with_name("findings").glob("*.mlir"))


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: path.stem)
def test_finding(path):
    text = path.read_text()
    steps = tuple(line.removeprefix("// ") for line in text.splitlines() if line[:5] == "// --")
    if "--target=avx2" in steps and not host().has("avx2"):
        pytest.skip("needs AVX2")
    for seed in range(3):
        assert fault_of(Case(text, random_arguments(text, seed, special=seed > 0), steps)) is None
