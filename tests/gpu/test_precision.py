"""A GPU honours a dot's `algorithm` and a function's `result_accuracy`."""

from semantics import test_precision as requests


def test_a_dot_rounds_as_its_algorithm_says(on_gpu):
    p, answers = requests.dots_with_known_answers()
    assert [x.item() for x in on_gpu(p.text)(*p.arguments)] == answers


def test_a_function_is_as_accurate_as_asked(on_gpu):
    p, exact = requests.functions_within("f32", requests.accuracy("", "HIGHEST"))
    requests.assert_within(on_gpu(p.text)(*p.arguments), exact, 0.51)
