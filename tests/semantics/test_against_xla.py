"""The interpreter gives what XLA:CPU gives."""

import numpy as np
import pytest

import hloopt
from semantics.families import FAMILIES
from semantics.programs import on_xla

NOT_ON_XLA = ("beyond_xla", "ragged_dots")


@pytest.mark.parametrize("name", [name for name in FAMILIES if name not in NOT_ON_XLA])
def test_family(name):
    if name == "high_products" and pytest.importorskip("jax").__version_info__ < (0, 10, 2):
        pytest.skip("another run has a JAX with chlo.mulhi")
    program = FAMILIES[name]()
    expected = on_xla(program.text, program.arguments)
    program.assert_same(hloopt.interpret(program.text, *program.arguments), expected)


def test_ragged_dots_give_what_jax_gives():
    lax, program = pytest.importorskip("jax").lax, FAMILIES["ragged_dots"]()
    free = lax.RaggedDotDimensionNumbers((([2], [2]), ([0], [0])), [1], [1])
    summed = lax.RaggedDotDimensionNumbers((([2], [1]), ([0], [0])), [2], [])
    expected = [
        np.asarray(lax.ragged_dot_general(*program.arguments[:3], free)),
        np.asarray(lax.ragged_dot_general(*program.arguments[3:], summed)),
    ]
    program.assert_same(hloopt.interpret(program.text, *program.arguments), expected)
