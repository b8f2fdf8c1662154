// RUN: hloopt --canonicalize=only=no_iterations %s | filecheck %s

// An op with a loop of size zero leaves its outputs as they are.
func.func @main(%arg0: tensor<4x6xf32>, %arg1: tensor<4x0xf32>, %arg2: tensor<0x6xf32>) -> tensor<4x6xf32> {
  %0 = linalg.matmul ins(%arg1, %arg2 : tensor<4x0xf32>, tensor<0x6xf32>) outs(%arg0 : tensor<4x6xf32>) -> tensor<4x6xf32>
  return %0 : tensor<4x6xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : tensor<4x6xf32>
// CHECK-NEXT: }
