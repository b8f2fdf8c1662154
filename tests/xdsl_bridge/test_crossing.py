"""A module goes to xDSL's classes and comes back as it went."""

import math
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from xdsl.dialects import arith, builtin, func, gpu
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.traits import Pure

import hloopt
from hloopt.xdsl_bridge.context import stock_context

MLP = (Path(__file__).parent.parent.parent / "examples/mlp.mlir").read_text()
STAGES = ["--preprocess", "--tensor", "--bufferize", "--memref", "--lowering"]
DEBUG = "--mlir-print-debuginfo"
DELICATE = """
func.func @main(%x: f32 loc("x")) attributes {
  a = 0x7F800001 : f32, b = 0x7C01 : f16, c = array<f32: 0x7FC00123>, d = array<i1: true, false>,
  e = dense<[0.0, -0.0]> : tensor<2xbf16>, f = dense<[true, false]> : tensor<2xi1>,
  g = dense<[-8, 7]> : tensor<2xi4>, h = dense<[-1, 5]> : tensor<2xi24>, i = 0x7F : f8E4M3FN,
  j = dense<(1.0, 0xFF800000)> : tensor<3xcomplex<f32>>, k = [{deep = 0xFFC00001 : f32}],
  l = #other.thing<1, "two">, m = tensor<2x!other.type, #other.encoding>, n = "\\FF", o = true,
  p = affine_map<(d0)[s0] -> (d0 floordiv 2 + s0)>, q = distinct[0]<unit>, r = 255 : ui8
} {
  %0 = arith.constant dense_resource<weights> : tensor<2xf32> loc(#call)
  %1 = arith.constant dense_resource<__elided__> : tensor<2xf32> loc(unknown)
  %2 = arith.constant dense_resource<__elided__> : tensor<2xf32> loc("a.py":1:2 to 3:4)
  %3 = stablehlo.constant dense<0x7FC00001> : tensor<65536x65536xf32> loc(fused<"m">[#call, "b"])
  "other.use"(%0, %1, %2, %3) <{p = 1}> {a} : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>,
    tensor<65536x65536xf32>) -> ()
  cf.br ^second
^first:
  "other.use"(%late) : (f32) -> ()
  return
^second:
  %late = arith.negf %x : f32
  cf.br ^first
}
#call = loc(callsite("f"("a.py":5:6) at "b.py":7:8))
{-# dialect_resources: {builtin: {weights: "0x040000000000803F0100C07F"}} #-}
"""


def test_nothing_is_lost_and_no_splat_is_expanded():
    expected = hloopt.optimize(DELICATE, DEBUG)
    tracemalloc.start()
    assert hloopt.optimize(DELICATE, "--xdsl-cse", "--xdsl-dce", DEBUG) == expected
    assert tracemalloc.get_traced_memory()[1] < 1 << 28
    tracemalloc.stop()
    assert hloopt.optimize(hloopt.to_xdsl(DELICATE).clone(), DEBUG) == expected


def test_a_pass_sees_the_values_in_xdsls_classes():
    main = hloopt.to_xdsl(DELICATE).body.op
    seen = main.attributes
    assert (
        math.isnan(seen["a"].value.data)
        and type(seen["k"].data[0].data["deep"]) is builtin.FloatAttr
    )
    assert seen["d"] == builtin.DenseArrayBase.from_list(builtin.i1, [1, 0])
    assert seen["o"] == builtin.BoolAttr.from_bool(True)
    for key, values in {"e": [0.0, -0.0], "f": [1, 0], "g": [-8, 7], "h": [-1, 5]}.items():
        assert seen[key] == builtin.DenseIntOrFPElementsAttr.from_list(seen[key].type, values)
    weights = main.body.first_block.first_op
    assert type(weights) is arith.ConstantOp and weights.value.get_values()[0] == 1.0
    assert str(weights.location) == 'loc(callsite("f"("a.py":5:6) at "b.py":7:8))'
    splat = hloopt.to_xdsl("%0 = arith.constant dense<3> : tensor<5000xi8>").body.op.value
    assert splat.get_values() == (3,) * 5000


def test_what_xdsl_made_itself_comes_in_exactly():
    text = """func.func @main() attributes {a = dense<[true, false]> : tensor<2xi1>, b = -0.0 : f16,
      c = dense<[-1, 5]> : tensor<2xi24>, d = array<f32: 0.1>, e = array<i1: true>,
      f = dense_resource<own_name> : tensor<1xi8>, g = !llvm.struct<(!llvm.ptr, i32)>} {
      func.return loc(callsite("f"("a.py":5:6) at fused["b.py":7:8, "c"]))
    }
    llvm.func internal @f(%p: !llvm.ptr) { llvm.return }
    {-# dialect_resources: {builtin: {own_name: "0x0100000007"}} #-}"""
    module = Parser(stock_context(), text).parse_module()
    ours = hloopt.optimize(module, DEBUG)
    assert ours.replace("own_name_0", "own_name") == hloopt.optimize(text, DEBUG)


@pytest.mark.parametrize("count", range(len(STAGES) + 1))
def test_every_stage_has_xdsls_classes_where_it_has_them(count):
    text = hloopt.optimize(MLP, *STAGES[:count])
    module, context = hloopt.to_xdsl(text), stock_context()
    module.verify()
    assert hloopt.optimize(module.clone()) == text
    for op in module.walk():
        assert not isinstance(op, builtin.UnregisteredOp)
        if not isinstance(op, kind := context.get_op(op.name)) and issubclass(kind, IRDLOperation):
            assert "vector<" in str(op)  # xDSL's comparisons and selections take only scalars.


def test_gpu_host_code_has_xdsls_classes():
    text = hloopt.optimize(MLP, "--gpu-pipeline")
    module = hloopt.to_xdsl(text)
    module.verify()
    assert {gpu.MemcpyOp, gpu.DeallocOp, gpu.LaunchFuncOp} <= set(map(type, module.walk()))
    assert hloopt.optimize(module.clone()) == text


def test_regions_may_nest_deeper_than_xdsl_can_walk():
    text = "func.func @f(%c: i1) {" + "scf.if %c {" * 400 + "}" * 400 + "return }"
    assert hloopt.optimize(hloopt.to_xdsl(text)) == hloopt.optimize(text)


def test_an_op_that_xdsl_lacks_has_our_traits_and_verifier():
    add = next(op for op in hloopt.to_xdsl(MLP).walk() if op.name == "stablehlo.add")
    assert add.has_trait(Pure)
    add.operands = add.operands[:1]
    with pytest.raises(Exception, match=r"'stablehlo\.add' op has 1 operands"):
        add.verify()


def test_the_api_takes_a_module_op_and_leaves_it_alone():
    module = hloopt.to_xdsl(MLP)
    main, before = next(op for op in module.walk() if isinstance(op, func.FuncOp)), str(module)
    arrays = [np.ones(type_.get_shape(), "f") for type_ in main.function_type.inputs]
    np.testing.assert_array_equal(
        hloopt.compile(module)(*arrays), hloopt.interpret(module, *arrays)
    )
    assert str(module) == before
    main.get_return_op().operands = []
    with pytest.raises(hloopt.Error, match=r"'func\.return' op returns \(\)"):
        hloopt.optimize(module)
