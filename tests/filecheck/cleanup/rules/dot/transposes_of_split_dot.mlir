// RUN: hloopt --canonicalize=only=transposes_of_split_dot %s | filecheck %s

// The same if the product is split first, and every part is transposed.
func.func @main(%arg0: tensor<4x3xf32>, %arg1: tensor<3x5xf32>) -> (tensor<5x2xf32>, tensor<5x2xf32>) {
  %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0] : (tensor<4x3xf32>, tensor<3x5xf32>) -> tensor<4x5xf32>
  %1 = stablehlo.slice %0 [0:2, 0:5] : (tensor<4x5xf32>) -> tensor<2x5xf32>
  %2 = stablehlo.transpose %1, dims = [1, 0] : (tensor<2x5xf32>) -> tensor<5x2xf32>
  %3 = stablehlo.slice %0 [2:4, 0:5] : (tensor<4x5xf32>) -> tensor<2x5xf32>
  %4 = stablehlo.transpose %3, dims = [1, 0] : (tensor<2x5xf32>) -> tensor<5x2xf32>
  return %2, %4 : tensor<5x2xf32>, tensor<5x2xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = stablehlo.dot_general %arg1, %arg0, contracting_dims = [0] x [1] : (tensor<3x5xf32>, tensor<4x3xf32>) -> tensor<5x4xf32>
// CHECK-NEXT:   %1 = stablehlo.slice %0 [0:5, 0:2] : (tensor<5x4xf32>) -> tensor<5x2xf32>
// CHECK-NEXT:   %2 = stablehlo.slice %0 [0:5, 2:4] : (tensor<5x4xf32>) -> tensor<5x2xf32>
// CHECK-NEXT:   return %1, %2 : tensor<5x2xf32>, tensor<5x2xf32>
// CHECK-NEXT: }
