// RUN: hloopt --canonicalize=only=two_tensor_pads %s | filecheck %s

// Two pads with the same value are one.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<6x8xf32> {
  %0 = tensor.pad %arg0 low[1, 0] high[1, 0] {
  ^bb0(%arg2: index, %arg3: index):
    tensor.yield %arg1 : f32
  } : tensor<4x6xf32> to tensor<6x6xf32>
  %1 = tensor.pad %0 low[0, 2] high[0, 0] {
  ^bb0(%arg4: index, %arg5: index):
    tensor.yield %arg1 : f32
  } : tensor<6x6xf32> to tensor<6x8xf32>
  return %1 : tensor<6x8xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.pad %arg0 low[1, 2] high[1, 0] {
// CHECK-NEXT:   ^bb0(%arg2: index, %arg3: index):
// CHECK-NEXT:     tensor.yield %arg1 : f32
// CHECK-NEXT:   } : tensor<4x6xf32> to tensor<6x8xf32>
// CHECK-NEXT:   return %0 : tensor<6x8xf32>
// CHECK-NEXT: }
