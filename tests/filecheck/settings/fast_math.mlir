// RUN: hloopt --fast-math %s | filecheck %s --check-prefix=ALL
// RUN: hloopt --fast-math=reassoc %s | hloopt --fast-math=nsz --canonicalize | filecheck %s
// RUN: not hloopt --fast-math=nzs %s 2>&1 | filecheck %s --check-prefix=ERROR

// Grants add up, and travel down a pipe.
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<3xf32>
  %0 = stablehlo.add %x, %zero : tensor<3xf32>
  %1 = stablehlo.multiply %0, %zero : tensor<3xf32>
  return %1 : tensor<3xf32>
}

// ALL:   hloopt.fast_math = "nnan,ninf,nsz,reassoc"
// CHECK: hloopt.fast_math = "nsz,reassoc"
// CHECK: stablehlo.multiply %arg0
// ERROR: cannot be 'nzs'
