// RUN: hloopt --expand-hlo %s | filecheck %s

// A token is dropped, and the declaration remembers where it stood.
// CHECK-LABEL: func.func @ordered(%arg0: tensor<3xf32>)
// CHECK-NEXT: call @callback_0(%arg0) : (tensor<3xf32>) -> ()
func.func @ordered(%token: !stablehlo.token, %x: tensor<3xf32>) -> !stablehlo.token {
  %0 = stablehlo.custom_call @xla_ffi_python_cpu_callback(%token, %x) {has_side_effect = true, mhlo.backend_config = {index = 2 : ui64}} : (!stablehlo.token, tensor<3xf32>) -> !stablehlo.token
  return %0 : !stablehlo.token
}

// LAPACK stores a matrix by columns.
// CHECK-LABEL: func.func @pivoted_qr
// CHECK: stablehlo.transpose
// CHECK-NEXT: call @lapack_sgeqp3
// CHECK-NEXT: stablehlo.transpose
func.func @pivoted_qr(%a: tensor<5x3xf32>, %fixed: tensor<3xi32>) -> tensor<5x3xf32> {
  %0:3 = stablehlo.custom_call @lapack_sgeqp3_ffi(%a, %fixed) : (tensor<5x3xf32>, tensor<3xi32>) -> (tensor<5x3xf32>, tensor<3xi32>, tensor<3xf32>)
  return %0#0 : tensor<5x3xf32>
}

// CHECK: func.func private @callback_0(tensor<3xf32>) attributes {hloopt.host_call = {options = {index = 2 : i64}, target = "xla_ffi_python_cpu_callback", type = (!stablehlo.token, tensor<3xf32>) -> !stablehlo.token}}
// CHECK: func.func private @lapack_sgeqp3_0(tensor<3x5xf32>, tensor<3xi32>) -> (tensor<3x5xf32>, tensor<3xi32>, tensor<3xf32>)
