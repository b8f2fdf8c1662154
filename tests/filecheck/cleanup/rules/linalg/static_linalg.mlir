// RUN: hloopt --canonicalize=only=static_linalg %s | filecheck %s

// Take operands from before the casts that hide their sizes.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<?x?xf32> {
  %0 = tensor.cast %arg0 : tensor<4x6xf32> to tensor<?x?xf32>
  %1 = linalg.fill ins(%arg1 : f32) outs(%0 : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = linalg.fill ins(%arg1 : f32) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
// CHECK-NEXT:   %1 = tensor.cast %0 : tensor<4x6xf32> to tensor<?x?xf32>
// CHECK-NEXT:   return %1 : tensor<?x?xf32>
// CHECK-NEXT: }
