// RUN: hloopt --canonicalize=only=plain_reshape %s | filecheck %s

// A reshape to a list of sizes is its source, or one expansion or collapse, if they show it.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<24xf32> {
  %0 = arith.constant dense<24> : tensor<1xi64>
  %1 = tensor.reshape %arg0(%0) : (tensor<4x6xf32>, tensor<1xi64>) -> tensor<24xf32>
  return %1 : tensor<24xf32>
}

// CHECK: func.func @main
// CHECK-NEXT{LITERAL}:   %0 = tensor.collapse_shape %arg0 [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
// CHECK-NEXT:   return %0 : tensor<24xf32>
// CHECK-NEXT: }
