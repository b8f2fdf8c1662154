// RUN: hloopt --canonicalize=only=two_tensor_slices %s | filecheck %s

// A static slice of a static slice is one slice.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<2xf32> {
  %0 = tensor.extract_slice %arg0[1, 2] [2, 2] [1, 1] : tensor<4x6xf32> to tensor<2x2xf32>
  %1 = tensor.extract_slice %0[1, 0] [1, 2] [1, 1] : tensor<2x2xf32> to tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.extract_slice %arg0[2, 2] [1, 2] [1, 1] : tensor<4x6xf32> to tensor<2xf32>
// CHECK-NEXT:   return %0 : tensor<2xf32>
// CHECK-NEXT: }
