// RUN: hloopt --canonicalize=only=pad_into_fill %s | filecheck %s

// A border need not be inserted where a fill has written its value.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32, %arg2: tensor<6x8xf32>) -> tensor<6x8xf32> {
  %0 = tensor.pad %arg0 low[1, 0] high[1, 0] {
  ^bb0(%arg3: index, %arg4: index):
    tensor.yield %arg1 : f32
  } : tensor<4x6xf32> to tensor<6x6xf32>
  %1 = linalg.fill ins(%arg1 : f32) outs(%arg2 : tensor<6x8xf32>) -> tensor<6x8xf32>
  %2 = tensor.insert_slice %0 into %1[0, 1] [6, 6] [1, 1] : tensor<6x6xf32> into tensor<6x8xf32>
  return %2 : tensor<6x8xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = linalg.fill ins(%arg1 : f32) outs(%arg2 : tensor<6x8xf32>) -> tensor<6x8xf32>
// CHECK-NEXT:   %1 = tensor.insert_slice %arg0 into %0[1, 1] [4, 6] [1, 1] : tensor<4x6xf32> into tensor<6x8xf32>
// CHECK-NEXT:   return %1 : tensor<6x8xf32>
// CHECK-NEXT: }
