// RUN: hloopt --canonicalize=only=concat_of_fills %s | filecheck %s

// Joining fills of one value is one fill.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<8x6xf32> {
  %0 = linalg.fill ins(%arg1 : f32) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
  %1 = linalg.fill ins(%arg1 : f32) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
  %2 = tensor.concat dim(0) %0, %1 : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  return %2 : tensor<8x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.empty() : tensor<8x6xf32>
// CHECK-NEXT:   %1 = linalg.fill ins(%arg1 : f32) outs(%0 : tensor<8x6xf32>) -> tensor<8x6xf32>
// CHECK-NEXT:   return %1 : tensor<8x6xf32>
// CHECK-NEXT: }
