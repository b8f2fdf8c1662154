// RUN: hloopt --canonicalize=only=concat_of_transposes %s | filecheck %s

// Concatenate first, and transpose once.
func.func @main(%arg0: tensor<3x2xf32>, %arg1: tensor<3x4xf32>) -> tensor<6x3xf32> {
  %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %1 = stablehlo.transpose %arg1, dims = [1, 0] : (tensor<3x4xf32>) -> tensor<4x3xf32>
  %2 = stablehlo.concatenate %0, %1, dim = 0 : (tensor<2x3xf32>, tensor<4x3xf32>) -> tensor<6x3xf32>
  return %2 : tensor<6x3xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = stablehlo.concatenate %arg0, %arg1, dim = 1 : (tensor<3x2xf32>, tensor<3x4xf32>) -> tensor<3x6xf32>
// CHECK-NEXT:   %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<3x6xf32>) -> tensor<6x3xf32>
// CHECK-NEXT:   return %1 : tensor<6x3xf32>
// CHECK-NEXT: }
