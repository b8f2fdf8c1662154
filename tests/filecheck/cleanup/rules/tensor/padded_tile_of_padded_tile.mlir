// RUN: hloopt --canonicalize=only=padded_tile_of_padded_tile %s | filecheck %s

// Slicing and padding some dimensions, and then others, is one slice and one pad.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<4x4xf32> {
  %0 = tensor.extract_slice %arg0[1, 0] [3, 6] [1, 1] : tensor<4x6xf32> to tensor<3x6xf32>
  %1 = tensor.pad %0 low[0, 0] high[1, 0] {
  ^bb0(%arg2: index, %arg3: index):
    tensor.yield %arg1 : f32
  } : tensor<3x6xf32> to tensor<4x6xf32>
  %2 = tensor.extract_slice %1[0, 4] [4, 2] [1, 1] : tensor<4x6xf32> to tensor<4x2xf32>
  %3 = tensor.pad %2 low[0, 0] high[0, 2] {
  ^bb0(%arg4: index, %arg5: index):
    tensor.yield %arg1 : f32
  } : tensor<4x2xf32> to tensor<4x4xf32>
  return %3 : tensor<4x4xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.extract_slice %arg0[1, 4] [3, 2] [1, 1] : tensor<4x6xf32> to tensor<3x2xf32>
// CHECK-NEXT:   %1 = tensor.pad %0 low[0, 0] high[1, 2] {
// CHECK-NEXT:   ^bb0(%arg2: index, %arg3: index):
// CHECK-NEXT:     tensor.yield %arg1 : f32
// CHECK-NEXT:   } : tensor<3x2xf32> to tensor<4x4xf32>
// CHECK-NEXT:   return %1 : tensor<4x4xf32>
// CHECK-NEXT: }
