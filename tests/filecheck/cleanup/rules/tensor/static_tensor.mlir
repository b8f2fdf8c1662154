// RUN: hloopt --canonicalize=only=static_tensor %s | filecheck %s

// Put into an op's types the sizes that are constants, or that a cast had hidden.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<?xf32> {
  %0 = tensor.cast %arg0 : tensor<4x6xf32> to tensor<?x6xf32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<?x6xf32> into tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK: func.func @main
// CHECK-NEXT{LITERAL}:   %0 = tensor.collapse_shape %arg0 [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
// CHECK-NEXT:   %1 = tensor.cast %0 : tensor<24xf32> to tensor<?xf32>
// CHECK-NEXT:   return %1 : tensor<?xf32>
// CHECK-NEXT: }
