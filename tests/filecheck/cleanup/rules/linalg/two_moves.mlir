// RUN: hloopt --canonicalize=only=two_moves %s | filecheck %s

// Two transposes or broadcasts become none or one, where one of them can do it.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<4x6xf32> {
  %0 = tensor.empty() : tensor<6x4xf32>
  %1 = linalg.transpose ins(%arg0 : tensor<4x6xf32>) outs(%0 : tensor<6x4xf32>) permutation = [1, 0]
  %2 = linalg.transpose ins(%1 : tensor<6x4xf32>) outs(%arg0 : tensor<4x6xf32>) permutation = [1, 0]
  return %2 : tensor<4x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : tensor<4x6xf32>
// CHECK-NEXT: }
