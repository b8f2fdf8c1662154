// RUN: hloopt --fast-math=nnan,ninf,nsz --canonicalize=only=fma_by_zero %s | filecheck %s

// fma(x, 0, z) is z.
func.func @main(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.constant dense<0.000000e+00> : tensor<3xf32>
  %1 = stablehlo.fma %arg0, %0, %arg1 : tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg1 : tensor<3xf32>
// CHECK-NEXT: }
