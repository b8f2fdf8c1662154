"""Rules from the user's files."""

from pathlib import Path

import pytest

from hloopt.dialects import stablehlo as hlo
from hloopt.rewrite import Is, Splat, rule

OWN_RULE = Path(__file__).parents[2] / "examples/own_rule.py"


def test_the_list_shows_loaded_rules(cli):
    listed = cli("hloopt", f"--canonicalize=load={OWN_RULE}", "--list-rules").stdout
    assert f"user, from {OWN_RULE}:\n  product_of_exponentials [" in listed


@pytest.mark.parametrize("function", [lambda x, n: x, lambda b, x: x, lambda b, x, n, y: x])
def test_a_function_that_does_not_fit_its_pattern_fails_when_it_is_defined(function):
    with pytest.raises(TypeError, match=r"a builder and then what its pattern binds \(n, x\)"):
        rule(Is(hlo.Add, "x", Splat(number="n")))(function)
