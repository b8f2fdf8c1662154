// RUN: hloopt --canonicalize=only=pack_of_fill %s | filecheck %s

// A fill or a splat is the same in any layout, if any padding has its value too.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<4x2x3xf32> {
  %0 = linalg.fill ins(%arg1 : f32) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
  %1 = tensor.empty() : tensor<4x2x3xf32>
  %2 = linalg.pack %0 inner_dims_pos = [1] inner_tiles = [3] into %1 : tensor<4x6xf32> -> tensor<4x2x3xf32>
  return %2 : tensor<4x2x3xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.empty() : tensor<4x2x3xf32>
// CHECK-NEXT:   %1 = linalg.fill ins(%arg1 : f32) outs(%0 : tensor<4x2x3xf32>) -> tensor<4x2x3xf32>
// CHECK-NEXT:   return %1 : tensor<4x2x3xf32>
// CHECK-NEXT: }
