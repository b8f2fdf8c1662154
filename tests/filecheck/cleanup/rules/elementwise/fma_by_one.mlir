// RUN: hloopt --canonicalize=only=fma_by_one %s | filecheck %s

// fma(x, 1, z) is x + z.
func.func @main(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.constant dense<1.000000e+00> : tensor<3xf32>
  %1 = stablehlo.fma %arg0, %0, %arg1 : tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = stablehlo.add %arg0, %arg1 : tensor<3xf32>
// CHECK-NEXT:   return %0 : tensor<3xf32>
// CHECK-NEXT: }
