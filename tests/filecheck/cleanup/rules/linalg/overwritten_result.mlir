// RUN: hloopt --canonicalize=only=overwritten_result %s | filecheck %s

// An op that writes all of its destination does not need what another wrote there.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<4x6xf32> {
  %0 = linalg.fill ins(%arg1 : f32) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
  %1 = linalg.copy ins(%arg0 : tensor<4x6xf32>) outs(%0 : tensor<4x6xf32>) -> tensor<4x6xf32>
  return %1 : tensor<4x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = linalg.copy ins(%arg0 : tensor<4x6xf32>) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
// CHECK-NEXT:   return %0 : tensor<4x6xf32>
// CHECK-NEXT: }
