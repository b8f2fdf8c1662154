// RUN: hloopt --canonicalize=only=cast_into_producer %s | filecheck %s

// Give the sizes that a cast claims to the op that made its source.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<4x6xf32> {
  %0 = tensor.cast %arg0 : tensor<4x6xf32> to tensor<?x6xf32>
  %1 = linalg.fill ins(%arg1 : f32) outs(%0 : tensor<?x6xf32>) -> tensor<?x6xf32>
  %2 = tensor.cast %1 : tensor<?x6xf32> to tensor<4x6xf32>
  return %2 : tensor<4x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = linalg.fill ins(%arg1 : f32) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
// CHECK-NEXT:   return %0 : tensor<4x6xf32>
// CHECK-NEXT: }
