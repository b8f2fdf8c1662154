"""Storing a batch last changes no answer."""

import pytest
from random_programs import random_program

from hloopt.passes.tensor import move_batch_last
from native.compare import assert_matches_interpreter


@pytest.mark.parametrize("seed", range(12))
def test_random_program(seed, monkeypatch):
    def every_family(families, *_):
        return {families.family(use) for use in families._uses}

    monkeypatch.setattr(move_batch_last, "_LEAST_BATCH", 2)
    monkeypatch.setattr(move_batch_last._Families, "choose", every_family)
    text = random_program(seed, depth=3, sizes=(1, 2, 3, 5, 18), math_functions=False)
    assert_matches_interpreter(text, seed=seed)
