"""What the interpreter promises beyond the values of single ops."""

import numpy as np
import pytest

import hloopt
from hloopt import interpreter
from hloopt.formats.text import read
from semantics.families import FAMILIES
from semantics.programs import Program, combiner, comparator, ints, region, tensor


def ops_of(text):
    return read(text).block.first.block.contents()


def results_of(p):
    return [x.tolist() for x in hloopt.interpret(p.text, *p.arguments)]


def test_a_huge_splat_stays_one_element():
    huge = "tensor<1000000x1000000xf32>"
    _, add, convert, flatten, _ = ops_of(f"""func.func @f() {{
      %0 = stablehlo.constant dense<1.5> : {huge}
      %1 = stablehlo.add %0, %0 : {huge}
      %2 = stablehlo.convert %1 : ({huge}) -> tensor<1000000x1000000xi8>
      %3 = stablehlo.reshape %2 : (tensor<1000000x1000000xi8>) -> tensor<1000000000000xi8>
      return }}""")
    [x] = interpreter.evaluate(add, [add.lhs.op.value.array] * 2)
    [x] = interpreter.evaluate(flatten, interpreter.evaluate(convert, [x]))
    assert (x.shape, x.strides, x.dtype, x[0]) == ((10**12,), (0,), np.int8, 3)


def test_only_closed_ops_that_end_can_be_evaluated():
    body = "%t = stablehlo.add %s0, {} : T", "stablehlo.return %t : T"
    closed, capturing = (region(["f32"], body[0].format(v), body[1]) for v in ("%s0", "%x"))
    signature = "(tensor<f32>) -> tensor<f32>"
    ops = ops_of(f"""func.func @f(%x: tensor<f32>, %n: tensor<0xi64>, %d: tensor<?xf32>) {{
      %0 = "stablehlo.map"(%x) ({closed}) {{dimensions = array<i64>}} : {signature}
      %1 = "stablehlo.map"(%x) ({capturing}) {{dimensions = array<i64>}} : {signature}
      %2 = stablehlo.custom_call @Sharding(%x) : {signature}
      %3 = stablehlo.rng %x, %x, %n, distribution = NORMAL
        : (tensor<f32>, tensor<f32>, tensor<0xi64>) -> tensor<f32>
      %4 = stablehlo.negate %d : tensor<?xf32>
      %5 = stablehlo.replica_id : tensor<ui32>
      %6 = stablehlo.partition_id : tensor<ui32>
      return }}""")
    assert list(map(interpreter.can_evaluate, ops)) == [True] + [False] * 7


def test_a_reducer_that_is_not_associative_folds_from_the_left():
    p, options = Program(), {"attributes": f"dimensions = {ints(0)}"}
    digits = region(
        ["i32"] * 2,
        "%k = stablehlo.constant dense<10> : T",
        "%t = stablehlo.multiply %s0, %k : T",
        "%u = stablehlo.add %t, %s1 : T",
        "stablehlo.return %u : T",
    )
    p.add("reduce", np.int32([1, 2, 3, 4, 5]), np.int32(0), regions=[digits], **options)
    p.add("reduce", np.int8([100, 100]), np.int8(0), regions=[combiner("add", "i32")], **options)
    assert results_of(p) == [12345, 200]


def test_scatter_drops_single_elements_and_keeps_the_order_of_updates():
    p, last = Program(), region(["i32"] * 2, "stablehlo.return %s1 : T")
    numbers = """scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
        scatter_dims_to_operand_dims = [0], index_vector_dim = 1>"""
    operands = np.zeros(4, np.int32), np.int32([-1, 2, 3]), np.int32([[1, 2], [3, 4], [5, 6]])
    p.add("scatter", *operands, attributes=numbers, regions=[last])
    assert results_of(p) == [[2, 0, 3, 5]]


def test_padding_is_never_selected():
    p, regions = Program(), [comparator("GE", "i32"), combiner("add", "i32")]
    window = f"window_dimensions = {ints(2)}, padding = dense<1> : tensor<1x2xi64>"
    operands = np.int32([-5, -7]), np.int32([1, 10, 100]), np.int32(0)
    p.add("select_and_scatter", *operands, attributes=window, regions=regions)
    assert results_of(p) == [[11, 100]]


def test_an_unsigned_start_is_never_negative():
    p = Program()
    for start in (np.uint8(200), np.uint64(2**64 - 1)):
        p.add("dynamic_slice", np.arange(300), start, attributes=f"slice_sizes = {ints(1)}")
    assert results_of(p) == [[200], [299]]


def test_bits_of_types_narrower_than_a_byte():
    p = Program()
    p.add("popcnt", p.array("i4", [-8, -1]))
    p.add("bitcast_convert", np.uint8([0x21]), gives=tensor("ui4", 1, 2))
    p.add("bitcast_convert", np.array([1, 0, 0, 0, 0, 0, 1, 0], bool), gives=tensor("ui8"))
    assert results_of(p) == [[1, 4], [[1, 2]], 0x41]


DYNAMIC = """func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?x2xf32> {
  %sum = stablehlo.add %x, %y : tensor<?xf32>
  %shape = stablehlo.constant dense<[3, 2]> : tensor<2xi32>
  %0 = stablehlo.dynamic_reshape %sum, %shape : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}"""


def test_dynamic_shapes_are_checked_as_they_become_known():
    def run(*sizes):
        return hloopt.interpret(DYNAMIC, *[np.ones(size, np.float32) for size in sizes])

    assert run(6, 6)[0].tolist() == [[2, 2]] * 3
    with pytest.raises(hloopt.Error, match=r":2:.*shapes \[6\], \[1\]"):
        run(6, 1)
    with pytest.raises(hloopt.Error, match=r":4:.*dynamic_reshape"):
        run(4, 4)


def test_endless_recursion_is_an_error():
    with pytest.raises(hloopt.Error, match="calls and regions"):
        hloopt.interpret("func.func @main() { call @main() : () -> () return }")


def test_results_share_no_memory_with_arguments():
    x = np.zeros(2, np.float32)
    text = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> { return %x : tensor<2xf32> }"
    assert not np.shares_memory(hloopt.interpret(text, x)[0], x)


def test_fourier_transforms_need_only_public_numpy(monkeypatch):
    program = FAMILIES["fourier"]()
    expected = hloopt.interpret(program.text, *program.arguments)
    monkeypatch.delattr(np.fft, "_pocketfft_umath")
    program.assert_same(hloopt.interpret(program.text, *program.arguments), expected)
