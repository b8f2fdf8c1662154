"builtin.module"() ({
  "func.func"() <{function_type = (memref<2x4x4xf32>, memref<2x4x4xf32>, memref<4x4xf32>) -> (), sym_name = "aligned_alloc"}> ({
  ^bb0(%arg0: memref<2x4x4xf32>, %arg1: memref<2x4x4xf32>, %arg2: memref<4x4xf32>):
    "linalg.batch_reduce_matmul"(%arg0, %arg1, %arg2) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg3: f32, %arg4: f32, %arg5: f32):
      %0 = "arith.mulf"(%arg3, %arg4) : (f32, f32) -> f32
      %1 = "arith.addf"(%arg5, %0) : (f32, f32) -> f32
      "linalg.yield"(%1) : (f32) -> ()
    }) : (memref<2x4x4xf32>, memref<2x4x4xf32>, memref<4x4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x4x4xf32>, memref<2x4x4xf32>, memref<4x4xf32>) -> memref<4x4xf32>, sym_name = "main"}> ({
  ^bb0(%arg0: memref<2x4x4xf32>, %arg1: memref<2x4x4xf32>, %arg2: memref<4x4xf32>):
    %0 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %1 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x4xf32>
    %2 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4x4xf32>
    "linalg.fill"(%0, %1) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg3: f32, %arg4: f32):
      "linalg.yield"(%arg3) : (f32) -> ()
    }) : (f32, memref<4x4xf32>) -> ()
    "func.call"(%arg0, %arg1, %1) <{callee = @aligned_alloc}> : (memref<2x4x4xf32>, memref<2x4x4xf32>, memref<4x4xf32>) -> ()
    "linalg.add"(%1, %arg2, %1) <{operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg5: f32, %arg6: f32, %arg7: f32):
      %3 = "arith.addf"(%arg5, %arg6) : (f32, f32) -> f32
      "linalg.yield"(%3) : (f32) -> ()
    }) : (memref<4x4xf32>, memref<4x4xf32>, memref<4x4xf32>) -> ()
    "linalg.transpose"(%1, %2) <{permutation = array<i64: 1, 0>}> ({
    ^bb0(%arg8: f32, %arg9: f32):
      "linalg.yield"(%arg8) : (f32) -> ()
    }) : (memref<4x4xf32>, memref<4x4xf32>) -> ()
    "memref.dealloc"(%1) : (memref<4x4xf32>) -> ()
    "func.return"(%2) : (memref<4x4xf32>) -> ()
  }) : () -> ()
  "transform.named_sequence"() <{hloopt.text = "@schedule(%root: !transform.any_op {transform.readonly}) {\0A    transform.yield\0A  }"}> : () -> ()
}) {hloopt.target = {cores = 4 : i64, cpu = "generic", features = "", triple = "x86_64-unknown-linux-gnu"}, transform.with_named_sequence} : () -> ()
