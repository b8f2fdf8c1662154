"""A dot's `algorithm` and a function's `result_accuracy` are honoured or refused everywhere."""

import ml_dtypes
import numpy as np
import pytest

import hloopt
from semantics.programs import Constant, Program, tensor

DOT = "dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], "
DOT += "rhs_contracting_dimensions = [0]>"
FUNCTIONS = {
    **{"sqrt": np.sqrt, "rsqrt": lambda x: 1 / np.sqrt(x), "cbrt": np.cbrt, "tanh": np.tanh},
    **{"exponential": np.exp, "exponential_minus_one": np.expm1, "exp2": np.exp2},
    **{"log": np.log, "log_plus_one": np.log1p, "log2": np.log2},
    **{"sine": np.sin, "cosine": np.cos, "tan": np.tan, "logistic": lambda x: 1 / (1 + np.exp(-x))},
}
ROUTES = {
    "interpreter": lambda p: hloopt.interpret(p.text, *p.arguments),
    "optimiser": lambda p: hloopt.interpret(hloopt.optimize(p.text, "--hlo-opt"), *p.arguments),
    "native": lambda p: hloopt.compile(p.text)(*p.arguments),
    "unexpanded": lambda p: hloopt.compile(p.text, "--fuse", "--convert-stablehlo-to-linalg")(
        *p.arguments
    ),
}
on_each_route = pytest.mark.parametrize("run", ROUTES.values(), ids=ROUTES)


def add_dot(p, x, y, operands, total="f32", products=1, components=1, gives="f32"):
    lhs, _, rhs = operands.partition(" ")
    algorithm = f"""algorithm = #stablehlo.dot_algorithm<
        lhs_precision_type = {lhs}, rhs_precision_type = {rhs or lhs}, accumulation_type = {total},
        lhs_component_count = {components}, rhs_component_count = {components},
        num_primitive_operations = {products}, allow_imprecise_accumulation = false>"""
    result = tensor(gives, len(x), y.shape[1])
    p.add("dot_general", x, y, attributes=f"{DOT}, {algorithm}", gives=result)


def accuracy(entries, mode="TOLERANCE"):
    mode = f"mode = #stablehlo.result_accuracy_mode<{mode}>"
    return f"result_accuracy = #stablehlo.result_accuracy<{entries}{', ' * bool(entries)}{mode}>"


def dots_with_known_answers():
    """Each answer differs from that of a plain f32 dot, or of a naive split."""
    p, answers, largest = Program(), [], float(np.finfo(np.float32).max)
    a, b, c = 2.0**-9, 2.0**-18, 1 + 2.0**-9 + 2.0**-18  # c is three bf16 components.
    for x, y, answer, *algorithm in [
        ([c], [c], 1, "bf16"),
        ([c], [c], 1 + 2 * a, "bf16", "f32", 3),
        ([c], [c], 1 + 2 * a, "bf16", "f32", 3, 2),
        ([c], [c], 1 + 2 * a + 3 * b, "bf16", "f32", 6),
        ([c], [c], 1 + 2 * a + 3 * b, "bf16", "f32", 6, 3),
        ([c], [1], 1 + a, "tf32"),
        ([c], [1], c, "tf32", "f32", 3),
        ([c], [1], 1 + a, "f16"),
        ([1.13], [1.13], 1.125 * 1.25, "f8E4M3FN f8E5M2"),
        ([256, 1], [1, 1], 256, "bf16", "bf16"),
        ([2048, 1], [1, 1], 2048, "f16", "f16"),
        ([4097, -1], [4097, 16785408], 1, "f64", "f64"),
        ([np.inf, 1], [c, 1], np.inf, "bf16", "f32", 9),
        ([largest], [0.5], largest / 2, "bf16", "f32", 9),
    ]:
        x, y = np.float32([x]), np.float32([y]).T
        add_dot(p, x, y, *algorithm)
        answers.append(answer)
        if np.isfinite(answer):
            add_dot(p, x.view(Constant), y.view(Constant), *algorithm)
            answers.append(answer)
    return p, answers


@on_each_route
def test_a_dot_rounds_as_its_algorithm_says(run):
    p, answers = dots_with_known_answers()
    assert [x.item() for x in run(p)] == answers


@pytest.mark.parametrize("route", ["interpreter", "native"])
def test_more_products_are_more_accurate(route):
    p = Program()
    x, y = p.random("c64", 17, 67), p.random("c64", 67, 19)
    for products in (1, 3, 6):
        add_dot(p, x, y, "bf16", products=products, gives="c64")
        add_dot(p, x.real, y.real, "bf16", products=products)
    exact = [x.astype(complex) @ y, x.real.astype(float) @ y.real] * 3
    errors = [np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(ROUTES[route](p), exact)]
    assert (np.digitize(errors, [4e-7, 2e-6, 2e-5, 1e-3, 4e-3]) == [4, 4, 2, 2, 0, 0]).all(), errors


def test_no_rule_merges_or_drops_a_request():
    p = Program()
    x = p.random("f32", 2, 32)
    for operands in ("bf16", "tf32"):
        add_dot(p, x, x.T, operands)
    p.add("dot_general", x, x.T, attributes=DOT, gives=tensor("f32", 2, 2))
    for attributes in ("", accuracy("ulps = 1"), accuracy("", "HIGHEST")):
        p.add("tanh", x, attributes=attributes)
    head, body = p.text.split("\n", 1)
    for name, same in {2: 0, 3: 1, 4: 0, 5: 1, 6: 0, 7: 0, 8: 0}.items():
        body = body.replace(f"%a{name}", f"%a{same}")
    text = hloopt.optimize(f"{head}\n{body}", "--fast-math", "--hlo-opt", "--fuse")
    counts = [text.count(word) for word in (".dot_general", "algorithm", ".tanh", "accuracy<")]
    assert counts == [3, 2, 3, 2]


def functions_within(element, attributes, names=FUNCTIONS):
    p = Program()
    x = p.array(element, np.geomspace(1e-3, 9, 20_011))
    for name in names:
        p.add(name, x, attributes=attributes)
    return p, [FUNCTIONS[name](x.astype(np.longdouble)) for name in names]


def assert_within(results, exact, epsilons):
    for x, y in zip(results, exact, strict=True):
        bound = epsilons * float(ml_dtypes.finfo(x.dtype).eps) * abs(y)
        assert (abs(x.astype(float) - y) <= bound).all()


@pytest.mark.parametrize(
    ("route", "element", "attributes", "epsilons"),
    [
        ("native", "f32", accuracy("", "HIGHEST"), 0.51),
        ("native", "f32", accuracy("atol = 1.0e-9, ulps = 8"), 8),
        ("native", "bf16", accuracy("ulps = 1"), 1),
        ("native", "f64", accuracy("ulps = 4"), 4),
        ("unexpanded", "f32", accuracy("rtol = 6.1e-8"), 0.512),
        ("interpreter", "f32", accuracy("ulps = 1"), 1),
    ],
)
def test_a_function_is_as_accurate_as_asked(route, element, attributes, epsilons):
    p, exact = functions_within(element, attributes)
    assert_within(ROUTES[route](p), exact, epsilons)


@pytest.mark.parametrize(
    ("name", "element", "entries", "widened"),
    [
        ("tanh", "f32", "ulps = 8", False),
        ("tanh", "f32", "atol = 1.0e-5", False),
        ("tanh", "f32", "atol = 1.0e-7", True),
        ("log", "f32", "atol = 1.0e-5", True),
        ("log_plus_one", "c64", "atol = 1.0e-5, ulps = 1", True),
    ],
)
def test_the_faster_code_is_kept_where_it_is_enough(name, element, entries, widened):
    p = Program()
    p.add(name, p.random(element, 3), attributes=accuracy(entries))
    assert ("f64" in hloopt.optimize(p.text, "--expand")) == widened


def _function(name, element, entries):
    return lambda p: p.add(name, p.random(element, 2).view(Constant), attributes=accuracy(entries))


def _dot(*algorithm):
    return lambda p: add_dot(p, *[p.random("f32", 2, 2).view(Constant)] * 2, *algorithm)


@pytest.mark.parametrize("route", ["optimiser", "native"])
@pytest.mark.parametrize(
    ("add", "message"),
    [
        (_function("tanh", "f32", "rtol = 1.0e-9"), "cannot meet its result_accuracy"),
        (_function("tanh", "f64", "ulps = 1"), "cannot meet its result_accuracy"),
        (_function("exponential", "f32", "atol = 1.0"), "cannot meet its result_accuracy"),
        (_dot("f128"), "from f128 and f128 to f32, which is not supported"),
        (_dot("tf32", "tf32"), "to tf32, which is not supported"),
        (_dot("bf16", "f32", 5, 3), "5 products of 3 by 3 components"),
    ],
)
def test_what_cannot_be_met_is_refused_and_not_folded(route, add, message):
    add(p := Program())
    with pytest.raises(hloopt.Error, match=rf"(?s):\d+:\d+: .*{message}"):
        ROUTES[route](p)
