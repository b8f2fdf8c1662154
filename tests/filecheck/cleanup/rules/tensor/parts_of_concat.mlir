// RUN: hloopt --canonicalize=only=parts_of_concat %s | filecheck %s

// Leave out empty parts, and take in those of an inner concatenation along the same axis.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: f32) -> tensor<12x6xf32> {
  %0 = tensor.concat dim(0) %arg0, %arg0 : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<8x6xf32>
  %1 = tensor.concat dim(0) %0, %arg0 : (tensor<8x6xf32>, tensor<4x6xf32>) -> tensor<12x6xf32>
  return %1 : tensor<12x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = tensor.concat dim(0) %arg0, %arg0, %arg0 : (tensor<4x6xf32>, tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<12x6xf32>
// CHECK-NEXT:   return %0 : tensor<12x6xf32>
// CHECK-NEXT: }
