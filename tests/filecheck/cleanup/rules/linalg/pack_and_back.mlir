// RUN: hloopt --canonicalize=only=pack_and_back %s | filecheck %s

// A pack and an unpack with the same tiles cancel, unless padding or cropping shows.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<4x6xf32> {
  %0 = tensor.empty() : tensor<4x2x3xf32>
  %1 = linalg.pack %arg0 inner_dims_pos = [1] inner_tiles = [3] into %0 : tensor<4x6xf32> -> tensor<4x2x3xf32>
  %2 = linalg.unpack %1 inner_dims_pos = [1] inner_tiles = [3] into %arg0 : tensor<4x2x3xf32> -> tensor<4x6xf32>
  return %2 : tensor<4x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : tensor<4x6xf32>
// CHECK-NEXT: }
