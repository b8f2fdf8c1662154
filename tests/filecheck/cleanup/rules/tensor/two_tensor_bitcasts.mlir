// RUN: hloopt --canonicalize=only=two_tensor_bitcasts %s | filecheck %s

// Two bitcasts are none or one.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<4x6xf32> {
  %0 = tensor.bitcast %arg0 : tensor<4x6xf32> to tensor<4x6xi32>
  %1 = tensor.bitcast %0 : tensor<4x6xi32> to tensor<4x6xf32>
  return %1 : tensor<4x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : tensor<4x6xf32>
// CHECK-NEXT: }
