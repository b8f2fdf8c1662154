// RUN: hloopt --canonicalize=only=tensor_rank %s | filecheck %s

// Take the rank from the type.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> index {
  %0 = tensor.rank %arg0 : tensor<4x6xf32>
  return %0 : index
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 2 : index
// CHECK-NEXT:   return %0 : index
// CHECK-NEXT: }
