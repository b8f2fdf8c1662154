// RUN: hloopt --canonicalize=only=reshape_of_maker %s | filecheck %s

// Make a filled, repeated or listed tensor in the shape that its only user wants.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<24xf32> {
  %0 = linalg.fill ins(%arg1 : f32) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  return %1 : tensor<24xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.empty() : tensor<24xf32>
// CHECK-NEXT:   %1 = linalg.fill ins(%arg1 : f32) outs(%0 : tensor<24xf32>) -> tensor<24xf32>
// CHECK-NEXT:   return %1 : tensor<24xf32>
// CHECK-NEXT: }
