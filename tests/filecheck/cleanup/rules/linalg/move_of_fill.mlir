// RUN: hloopt --canonicalize=only=move_of_fill %s | filecheck %s

// A copy, transpose or broadcast of a fill is a fill, and of a splat a splat.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<6x4xf32> {
  %0 = linalg.fill ins(%arg1 : f32) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
  %1 = tensor.empty() : tensor<6x4xf32>
  %2 = linalg.transpose ins(%0 : tensor<4x6xf32>) outs(%1 : tensor<6x4xf32>) permutation = [1, 0]
  return %2 : tensor<6x4xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.empty() : tensor<6x4xf32>
// CHECK-NEXT:   %1 = linalg.fill ins(%arg1 : f32) outs(%0 : tensor<6x4xf32>) -> tensor<6x4xf32>
// CHECK-NEXT:   return %1 : tensor<6x4xf32>
// CHECK-NEXT: }
