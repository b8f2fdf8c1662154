"""The driver: its time, its options, what it leaves alone, and rules of a user's own."""

import cProfile
import pstats
import re
from functools import reduce
from operator import add

import programs
import pytest
from programs import ELEMENTS, FUNCTIONS, concat, pad

import hloopt
from hloopt.driver.execute import load
from hloopt.passes.cleanup import canonicalize

f32, tanh = ELEMENTS["f32"], FUNCTIONS["tanh"]


def chain(step, start, length):
    return reduce(step, range(length), start)


def stacked(length):
    return concat(0, *[f32[1] for _ in range(length)])


def freed_from_the_end(length):
    """Each slice can move only once the next has, and has thereby let go of its operand."""
    x, cuts = f32[4], []
    for _ in range(length):
        cuts.append((x := tanh(x))[0:2])
    return cuts[-1:] + [cut * 0 for cut in cuts[:-1]]


SHAPES = {
    "slices": lambda n: chain(lambda x, i: tanh(x)[0 : n + 1 - i], f32[n + 2], n),
    "diamonds": lambda n: chain(lambda x, _: x + tanh(x), f32[4], n)[0:2],
    "pads": lambda n: chain(lambda x, _: tanh(pad(x, f32[()], [0], [0]) * 1), f32[4], n),
    "sinking pads": lambda n: chain(lambda x, _: -pad(x, 0, [1], [1]) * -1, f32[4], n),
    "concats": lambda n: chain(lambda x, _: concat(0, x, f32[1]), f32[1], n),
    "unstacking": lambda n: [x[i : i + 1] for x in [stacked(n)] for i in range(n)],
    "stacked gradients": lambda n: reduce(
        add, [pad(f32[1], 0, [i], [n - 1 - i]) for i in range(n)]
    ),
    "one shared value": lambda n: [tanh(x * 1)[0:2] for x in [tanh(f32[4])] * n],
    "freed from the end": freed_from_the_end,
    "loops": lambda n: chain(
        lambda pair, _: programs.loop(3, lambda i, x, y: [x + x, y + x], *pair), [f32[2], f32[2]], n
    )[0],
}


def calls_made(shape, length):
    module = load(hloopt.optimize(programs.program(lambda: SHAPES[shape](length)), "--fast-math"))
    profile = cProfile.Profile()
    assert profile.runcall(canonicalize.run, module)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("shape", SHAPES)
def test_work_is_linear(shape):
    calls_made(shape, 120)  # So that neither count includes filling a cache.
    assert calls_made(shape, 120) < 5 * calls_made(shape, 30)


def test_a_slice_rises_through_any_number_of_diamonds_in_one_run():
    after = hloopt.optimize(programs.program(lambda: SHAPES["diamonds"](150)), "--canonicalize")
    assert after.count("tanh") == 150
    assert not re.search(r"(tanh|add) .*<4xf32>", after)


PRODUCT = programs.from_example("-(-(f32[3] * 1))")


@pytest.mark.parametrize(
    "options, left",
    [
        ("", []),
        ("only=double_negation", ["multiply"]),
        ("disable=double_negation,negate_cheap_factor", ["negate", "negate"]),
        ("only=elementwise", []),
        ("disable=elementwise", ["multiply", "negate", "negate"]),
        ("max-num-rewrites=1", ["negate", "negate"]),
    ],
)
def test_choosing_rules(options, left):
    ops = load(hloopt.optimize(PRODUCT, f"--canonicalize={options}")).block.first.descendants()
    assert [op.name.partition(".")[2] for op in ops[:-1] if not op.is_constant] == left


def test_a_misspelt_rule():
    with pytest.raises(hloopt.Error, match="unknown rule 'pad_of_pod'; did you mean 'pad_of_pad'"):
        hloopt.optimize(PRODUCT, "--canonicalize=disable=pad_of_pod")


def with_own_rule(tmp_path, text, body, options=""):
    path = tmp_path / "own.py"
    path.write_text(
        "from hloopt.dialects import stablehlo as hlo\n"
        "from hloopt.rewrite import Is, rule\n"
        f"@rule(Is(hlo.Add, 'x', 'y'), {options})\n"
        f"def own(b, x, y):\n    return {body}\n"
    )
    return hloopt.optimize(text, f"--canonicalize=load={path}")


SUM = programs.from_example("f32[3] + f32[3]")


def test_the_guard_stops_a_rule_that_would_go_in_circles(tmp_path):
    assert with_own_rule(tmp_path, SUM, "b.make(hlo.Add, y, x)") == SUM


def test_an_unguarded_rule_that_goes_in_circles_is_named(tmp_path):
    with pytest.raises(hloopt.Error, match="the rule own does not come to an end"):
        with_own_rule(tmp_path, SUM, "b.make(hlo.Add, y, x)", "guarded=False")


def test_a_rule_that_changes_a_type_is_named(tmp_path):
    with pytest.raises(hloopt.Error, match=r"the rule own gives \(tensor<3xi1>\)"):
        with_own_rule(tmp_path, SUM, "b.make(hlo.IsFinite, x)")


def test_a_file_that_cannot_be_loaded(tmp_path):
    with pytest.raises(hloopt.Error, match=r"cannot load rules from .*SyntaxError"):
        with_own_rule(tmp_path, SUM, "b.make(")


@pytest.mark.parametrize(
    "order", [(0, 1, 2, 3, 4), (4, 3, 2, 1, 0), (0, 4, 2, 1, 3), (3, 1, 2, 0, 4)]
)
def test_gradients_of_slices_add_up_to_one_concatenation_in_any_order(order):
    text = programs.program(
        lambda: reduce(add, [pad(f32[2], 0, [2 * i], [8 - 2 * i]) for i in order])
    )
    assert re.findall(r"stablehlo\.(\w+)", hloopt.optimize(text, "--fast-math", "--hlo-opt")) == [
        "concatenate"
    ]


def test_a_slice_that_rose_inside_a_loop_is_hoisted_whole():
    text = programs.from_example("loop(3, lambda i, x: x + tanh(reverse(f32[6], 0))[2:6], f32[4])")
    after = hloopt.optimize(text, "--canonicalize")
    assert after.index("slice") < after.index("tanh") < after.index("while")
