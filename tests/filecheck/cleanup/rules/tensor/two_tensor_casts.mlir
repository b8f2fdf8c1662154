// RUN: hloopt --canonicalize=only=two_tensor_casts %s | filecheck %s

// Two casts are one, unless the type between them knows what neither end does.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<4x?xf32> {
  %0 = tensor.cast %arg0 : tensor<4x6xf32> to tensor<?x6xf32>
  %1 = tensor.cast %0 : tensor<?x6xf32> to tensor<4x?xf32>
  return %1 : tensor<4x?xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.cast %arg0 : tensor<4x6xf32> to tensor<4x?xf32>
// CHECK-NEXT:   return %0 : tensor<4x?xf32>
// CHECK-NEXT: }
