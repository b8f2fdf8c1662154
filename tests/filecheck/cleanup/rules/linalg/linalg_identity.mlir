// RUN: hloopt --canonicalize=only=linalg_identity %s | filecheck %s

// An op that hands on its operands' elements, each in its place, is those operands.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<4x6xf32> {
  %0 = tensor.empty() : tensor<4x6xf32>
  %1 = linalg.broadcast ins(%arg0 : tensor<4x6xf32>) outs(%0 : tensor<4x6xf32>) dimensions = []
  return %1 : tensor<4x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : tensor<4x6xf32>
// CHECK-NEXT: }
