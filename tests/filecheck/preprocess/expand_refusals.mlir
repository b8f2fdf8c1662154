// RUN: not hloopt --split-input-file --expand %s 2>&1 | filecheck %s

func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  // CHECK: .mlir:{{[0-9]+}}:8: error: 'stablehlo.abs' op has a dynamic shape, tensor<?xf32>
  // CHECK: note: give the arguments' types with --refine-shapes
  %0 = stablehlo.abs %x : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @main(%x: tensor<2x2xf32>) -> tensor<2xf32> {
  // CHECK: error: 'stablehlo.custom_call' op @lapack_sgeev cannot be compiled
  // CHECK: note: it is in a form that JAX no longer writes
  %0 = stablehlo.custom_call @lapack_sgeev(%x) : (tensor<2x2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<2xi8>) -> tensor<2xi8> {
  // CHECK: error: 'stablehlo.custom_call' op @lapack_sgetrf_ffi is not in the form that JAX gives it
  %0 = stablehlo.custom_call @lapack_sgetrf_ffi(%x) : (tensor<2xi8>) -> tensor<2xi8>
  return %0 : tensor<2xi8>
}

// -----

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // CHECK: error: 'stablehlo.collective_permute' op needs several devices, so it cannot be compiled
  // CHECK: note: export the program for one device
  %0 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%token: !stablehlo.token) -> tensor<f32> {
  // CHECK: error: 'stablehlo.infeed' op uses the host's queues or files
  // CHECK: note: pass the data as arguments and results
  %0:2 = "stablehlo.infeed"(%token) : (!stablehlo.token) -> (tensor<f32>, !stablehlo.token)
  return %0#0 : tensor<f32>
}

// -----

func.func @main(%z: tensor<complex<f32>>) -> tensor<complex<f32>> {
  // CHECK: error: 'stablehlo.remainder' op cannot be compiled for tensor<complex<f32>>
  %0 = stablehlo.remainder %z, %z : tensor<complex<f32>>
  return %0 : tensor<complex<f32>>
}
