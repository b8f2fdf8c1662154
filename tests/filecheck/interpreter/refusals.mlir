// RUN: not hloopt-run --interpret --split-input-file %s 2>&1 | filecheck %s

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // CHECK: .mlir:{{[0-9]+}}:8: error: 'stablehlo.collective_permute' op needs several devices
  %0 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // CHECK: error: 'stablehlo.custom_call' op @my_kernel cannot be interpreted
  // CHECK: note: its code is not in this program
  %0 = stablehlo.custom_call @my_kernel(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // CHECK: error: 'stablehlo.custom_call' op @mhlo.erf is not in the form that JAX gives it
  %0 = stablehlo.custom_call @mhlo.erf(%x, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
