// RUN: hloopt --canonicalize=only=overwritten_slice %s | filecheck %s

// Skip an insertion whose window the next one overwrites.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x2xf32>) -> tensor<4x6xf32> {
  %0 = tensor.insert_slice %arg1 into %arg0[1, 2] [2, 2] [1, 1] : tensor<2x2xf32> into tensor<4x6xf32>
  %1 = tensor.insert_slice %arg2 into %0[1, 2] [2, 2] [1, 1] : tensor<2x2xf32> into tensor<4x6xf32>
  return %1 : tensor<4x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.insert_slice %arg2 into %arg0[1, 2] [2, 2] [1, 1] : tensor<2x2xf32> into tensor<4x6xf32>
// CHECK-NEXT:   return %0 : tensor<4x6xf32>
// CHECK-NEXT: }
