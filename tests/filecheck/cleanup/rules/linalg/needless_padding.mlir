// RUN: hloopt --canonicalize=only=needless_padding %s | filecheck %s

// Tiles that divide their dimensions need no padding value.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<4x2x3xf32> {
  %0 = tensor.empty() : tensor<4x2x3xf32>
  %1 = linalg.pack %arg0 padding_value(%arg1 : f32) inner_dims_pos = [1] inner_tiles = [3] into %0 : tensor<4x6xf32> -> tensor<4x2x3xf32>
  return %1 : tensor<4x2x3xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.empty() : tensor<4x2x3xf32>
// CHECK-NEXT:   %1 = linalg.pack %arg0 inner_dims_pos = [1] inner_tiles = [3] into %0 : tensor<4x6xf32> -> tensor<4x2x3xf32>
// CHECK-NEXT:   return %1 : tensor<4x2x3xf32>
// CHECK-NEXT: }
