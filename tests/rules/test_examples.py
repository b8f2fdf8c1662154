"""What each rule's example shows: that it fires, is right, and holds back when it must."""

import math
import re

import numpy as np
import programs
import pytest
from random_programs import random_arguments, same_bits

import hloopt
from hloopt.analysis import remarks
from hloopt.rewrite import FAST, NINF, NNAN, NSZ, REASSOC
from hloopt.rewrite.assumptions import EXACT
from hloopt.rules import all_rules, rules_of

TENSOR_RULES = list(dict.fromkeys(rules_of("stablehlo") + rules_of("chlo")))
SHORT = [rule for rule in TENSOR_RULES if "func.func" not in rule.example]


def each(rules):
    return pytest.mark.parametrize("rule", rules, ids=lambda rule: rule.name)


def rewritten(text, granted, options):
    """The text after --canonicalize, the rules that fired, and what the others wanted."""
    heard, flags = [], [f"--fast-math={','.join(granted.words)}"] * bool(granted)
    with remarks.listen(heard.append):
        after = hloopt.optimize(text, *flags, f"--canonicalize={options}")
    assert after == hloopt.optimize(text, *flags, f"--canonicalize={options}"), "listening shows"
    fired = {remark.subject for remark in heard if not remark.wants}
    return after, fired, {remark.subject: remark.wants for remark in heard if remark.wants}


def assert_same_answers(before, after, granted):
    """Bit for bit, on every special value that the assumptions leave."""
    for seed in range(6):
        arguments = random_arguments(before, seed, special=seed > 0)
        for array in (array for array in arguments if array.dtype.kind == "f"):
            array[np.isnan(array) & (NNAN in granted)] = 1
            array[np.isinf(array) & (NINF in granted)] = 2
        for old, new in zip(
            *[hloopt.interpret(t, *arguments) for t in (before, after)], strict=True
        ):
            if not granted or old.dtype.kind in "biu":
                assert same_bits(old, new)
                continue
            allowed = (np.isnan(old) & (NNAN in granted)) | (np.isinf(old) & (NINF in granted))
            old, new = old[~allowed], new[~allowed]
            np.testing.assert_allclose(new, old, rtol=1e-6 * (REASSOC in granted))
            assert NSZ in granted or np.all(np.signbit(old[old == 0]) == np.signbit(new[old == 0]))


def test_rules_have_names_of_their_own_and_documentation():
    rules = all_rules()
    assert len({rule.name for rule in rules}) == len(rules)
    assert [rule.name for rule in rules if not (rule.summary and rule.example)] == []


@each(all_rules())
def test_fires_alone_under_what_it_declares(rule):
    text, granted = programs.from_example(rule.example), rule.needs | rule.may_need
    after, fired, _ = rewritten(text, granted, f"only={rule.name}")
    assert fired == {rule.name}
    if rule in TENSOR_RULES:
        assert_same_answers(text, after, granted)


@each(TENSOR_RULES)
def test_fires_among_the_others(rule):
    assert rule.name in rewritten(programs.from_example(rule.example), FAST, "")[1]


@each([r for r in SHORT if "loop(" not in r.example])
def test_a_constant_keeps_its_sharding(rule):
    text = programs.from_example(rule.example)
    marked = text.replace("stablehlo.constant ", 'stablehlo.constant {mhlo.sharding = "{manual}"} ')
    after = hloopt.optimize(marked, "--fast-math", "--canonicalize")
    assert ("mhlo.sharding" in after) == ("stablehlo.constant" in text)


@each([rule for rule in all_rules() if rule.needs | rule.may_need])
def test_holds_back_without_each_assumption(rule):
    text = programs.from_example(rule.example)
    for assumption in rule.needs | rule.may_need:
        _, fired, wanted = rewritten(text, FAST & ~assumption, f"only={rule.name}")
        assert not fired
        assert not rule.guarded or wanted == {rule.name: assumption.words}


_FLOATS_ONLY = re.compile(r"/|fma|tanh|exponential|complex|inf|0\.\d|convert")


@each([rule for rule in SHORT if "f32" in rule.example and not _FLOATS_ONLY.search(rule.example)])
@pytest.mark.parametrize("element", ["i8", "ui32"])
def test_needs_nothing_on_integers(rule, element):
    example = rule.example.replace("f32", element)
    if element == "ui32" and re.search(r"abs_|\* -1", example):
        example = rule.example.replace("f32", "i64")
    text = programs.from_example(example)
    after, fired, _ = rewritten(text, EXACT, f"only={rule.name}")
    assert fired == {rule.name}
    assert_same_answers(text, after, EXACT)


@each(SHORT)
def test_is_right_when_every_value_has_another_user(rule, monkeypatch):
    made, emit = [], programs.emit

    def recording(*operands, **properties):
        made.append(result := emit(*operands, **properties))
        return result

    monkeypatch.setattr(programs, "emit", recording)

    def with_all_returned():
        eval(rule.example, dict(programs.NOTATION))
        tensors = [x for x in made if isinstance(x, programs.Tensor)]
        return [x for x in tensors if x.value.home.parent is None]

    text, granted = programs.program(with_all_returned), rule.needs | rule.may_need
    assert_same_answers(text, rewritten(text, granted, f"only={rule.name}")[0], granted)


def _behind_unit_reshape(x, fill, low, high, interior=None):
    edges = [[0, *amounts] for amounts in (low, high, interior or [0] * len(low))]
    padded = programs.pad(programs.reshape(x, 1, *x.shape), fill, *edges)
    return programs.reshape(padded, *padded.shape[1:])


_ROOTED_AT_THE_PAD = ("pad_that_crops", "pad_with_own_value", "reshape_of_pad", "shifts_of_pad")
PAD_RULES = [r for r in SHORT if r.family == "pad" and r.name not in _ROOTED_AT_THE_PAD]


@each(PAD_RULES)
def test_pad_rule_sees_through_a_reshape(rule):
    notation = {**programs.NOTATION, "pad": _behind_unit_reshape}
    text, granted = (
        programs.program(lambda: eval(rule.example, notation)),
        rule.needs | rule.may_need,
    )
    after, fired, _ = rewritten(text, granted, f"only={rule.name},reshape_of_reshape")
    assert rule.name in fired
    assert_same_answers(text, after, granted)


@pytest.mark.parametrize(
    "name, example",
    [
        ("unary_of_pad", "tanh({})"),
        ("binary_of_pad_and_constant", "3 - {}"),
        ("multiply_by_zero_pad", "{} * f32[10]"),
        ("divide_zero_pad", "{} / f32[10]"),
        ("binary_of_pad_as_concat", "f32[10] + {}"),
        ("sum_of_complementary_pads", "{} + reshape(pad(f32[2, 2], 0, [0, 0], [0, 3]), 10)"),
    ],
)
def test_pad_rule_sees_through_a_reshape_that_scatters_the_border(name, example):
    text = programs.from_example(example.format("reshape(pad(f32[2, 3], 0, [0, 2], [0, 0]), 10)"))
    after, fired, _ = rewritten(text, FAST, f"only={name}")
    assert fired == {name}
    assert_same_answers(text, after, FAST)


@pytest.mark.parametrize(
    "name, example",
    [
        ("add_zero", "f32[3] + -0.0"),
        ("add_zero", "f32[3] - 0"),
        ("add_zero", "exponential(f32[3]) + 0"),
        ("subtract_itself", "(x := convert(i32[3], f32)) - x"),
        ("subtract_from_zero", "-0.0 - f32[3]"),
        ("divide_by_constant", "f32[3] / -8"),
        ("power_as_product", "power(f32[3], 2)"),
        ("compare_with_itself", "compare(LT, x := f32[3], x)"),
        ("not_of_compare", "not_(compare(EQ, f32[3], f32[3]))"),
        ("small_operands_first", "maximum(maximum(f32[3], 1), 2)"),
        ("pad_of_pad", "pad(pad(f32[3], 0, [1], [2]), 0, [1], [0])"),
        ("sum_of_complementary_pads", "pad(f32[2], -0.0, [0], [3]) + pad(f32[2], -0.0, [3], [0])"),
        (
            "sum_of_complementary_pads",
            "pad(i8[3], 0, [0], [2], [1]) + pad(i8[3], 0, [1], [1], [1])",
        ),
        ("binary_of_pad_as_concat", "f32[6] - pad(f32[3], 0, [1], [2])"),
        ("dot_of_zero_pad", "pad(f32[2, 2], 0, [0, 1], [0, 0]) @ convert(i8[3, 3], f32)"),
        ("reduce_of_pad", "reduce(maximum, pad(f32[2, 3], 0, [1, 1], [0, 2]), [1])"),
        ("reduce_of_broadcast", "reduce(maximum, broadcast(f32[3], [4, 3], [1]), [0])"),
        ("reduce_of_reduce", "reduce(maximum, reduce(maximum, f32[2, 3, 4], [1]), [0])"),
    ],
)
def test_needs_nothing_where_it_is_exact(name, example):
    text = programs.from_example(example)
    after, fired, _ = rewritten(text, EXACT, f"only={name}")
    assert fired == {name}
    assert_same_answers(text, after, EXACT)


@pytest.mark.parametrize("reducer", ["and_", "or_", "xor", "maximum", "minimum"])
@pytest.mark.parametrize("narrow", ["i1", "i8", "ui8"])
@pytest.mark.parametrize("init", [None, 1])
def test_an_integer_reduction_runs_in_the_narrow_type(reducer, narrow, init):
    text = programs.from_example(f"reduce({reducer}, convert({narrow}[9, 2], i32), [1], {init})")
    after, fired, _ = rewritten(text, EXACT, "only=reduce_of_widening")
    assert fired == {"reduce_of_widening"}
    assert_same_answers(text, after, EXACT)


def test_a_float_with_no_infinity_may_overflow_to_nan():
    text = programs.from_example("compare(EQ, y := exponential(const(f16[2], 96)), y)")
    assert rewritten(text, EXACT, "only=compare_with_itself")[1]
    assert not rewritten(text.replace("f16", "f8E4M3FN"), EXACT, "only=compare_with_itself")[1]


def test_a_complex_sum_from_a_negative_zero_keeps_its_border_of_zeros():
    text = """func.func @main(%x: tensor<1xcomplex<f32>>) -> tensor<complex<f32>> {
      %zero = stablehlo.constant dense<(0.0, 0.0)> : tensor<complex<f32>>
      %init = stablehlo.constant dense<(0.0, -0.0)> : tensor<complex<f32>>
      %0 = stablehlo.pad %x, %zero, low = [1], high = [0], interior = [0]
          : (tensor<1xcomplex<f32>>, tensor<complex<f32>>) -> tensor<2xcomplex<f32>>
      %1 = stablehlo.reduce(%0 init: %init) applies stablehlo.add across dimensions = [0]
          : (tensor<2xcomplex<f32>>, tensor<complex<f32>>) -> tensor<complex<f32>>
      return %1 : tensor<complex<f32>>
    }"""
    x = np.array([complex(1, -0.0)], np.complex64)
    [old], [new] = (hloopt.interpret(t, x) for t in (text, hloopt.optimize(text, "--hlo-opt")))
    assert same_bits(old, new)


@pytest.mark.parametrize(
    "name, example",
    [
        ("convert_of_convert", "convert(convert(f32[3], bf16), f32)"),
        ("convert_of_convert", "convert(convert(f16[3], bf16), f32)"),
        ("convert_of_convert", "convert(convert(i32[3], f32), f64)"),
        ("convert_of_convert", "convert(convert(i8[3], ui32), i64)"),
        ("convert_of_convert", "convert(convert(i16[3], f32), i8)"),
        ("divide_by_constant", f"f16[3] / {2.0**-15}"),
        ("divide_by_constant", f"f32[3] / {math.ldexp(1, 127)}"),
        ("divide_zero_pad", "pad(i32[3], 0, [1], [2]) / i32[6]"),
        ("reduce_of_widening", "reduce(add, convert(i8[4], i32), [0])"),
        ("reduce_of_widening", "reduce(maximum, convert(i8[4], i32), [0], 1000)"),
        ("reduce_of_concat", "reduce(add, concat(0, f32[2], f32[3]), [0], 5)"),
        ("reduce_of_zero_pad", "reduce(add, pad(f32[2], 0, [1], [0]), [0], -0.0)"),
        ("reduce_of_broadcast", "reduce(add, broadcast(f16[()], [70000], []), [0])"),
        ("compare_by_bounds", "compare(LT, iota(i8[200], 0), 0)"),
        ("sibling_dots", "[(x := f32[4, 32]) @ f32[32, 32], x @ f32[32, 32]]"),
        ("concat_of_dots", "concat(1, (x := f32[4, 32]) @ f32[32, 32], x @ f32[32, 32])"),
        ("slice_of_elementwise", "(f32[100] + f32[100])[1:99]"),
        ("slice_of_elementwise", "[y := tanh(f32[6]), y[1:4]]"),
        ("fold_constants", "compare(GE, iota(i32[64, 64], 0), iota(i32[64, 64], 1))"),
    ],
)
def test_declines_where_it_would_be_wrong_or_would_not_pay(name, example):
    assert not rewritten(programs.from_example(example), FAST, f"only={name}")[1]
