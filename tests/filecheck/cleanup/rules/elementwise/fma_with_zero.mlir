// RUN: hloopt --fast-math=nsz --canonicalize=only=fma_with_zero %s | filecheck %s

// fma(x, y, 0) is x * y. With -0.0 that needs no assumption.
func.func @main(%arg0: tensor<3xf32>, %arg1: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.constant dense<0.000000e+00> : tensor<3xf32>
  %1 = stablehlo.fma %arg0, %arg1, %0 : tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = stablehlo.multiply %arg0, %arg1 : tensor<3xf32>
// CHECK-NEXT:   return %0 : tensor<3xf32>
// CHECK-NEXT: }
