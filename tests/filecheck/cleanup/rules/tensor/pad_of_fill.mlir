// RUN: hloopt --canonicalize=only=pad_of_fill %s | filecheck %s

// Padding a fill with its own value is a larger fill.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<6x6xf32> {
  %0 = linalg.fill ins(%arg1 : f32) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
  %1 = tensor.pad %0 low[1, 0] high[1, 0] {
  ^bb0(%arg2: index, %arg3: index):
    tensor.yield %arg1 : f32
  } : tensor<4x6xf32> to tensor<6x6xf32>
  return %1 : tensor<6x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.empty() : tensor<6x6xf32>
// CHECK-NEXT:   %1 = linalg.fill ins(%arg1 : f32) outs(%0 : tensor<6x6xf32>) -> tensor<6x6xf32>
// CHECK-NEXT:   return %1 : tensor<6x6xf32>
// CHECK-NEXT: }
