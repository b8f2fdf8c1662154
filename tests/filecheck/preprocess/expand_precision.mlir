// RUN: hloopt --expand-hlo %s | filecheck %s

// CHECK-LABEL: @operands_are_rounded
// CHECK: [[X:%\w+]] = stablehlo.convert {{.*}} -> tensor<4xbf16>
// CHECK: [[Y:%\w+]] = stablehlo.convert {{.*}} -> tensor<4xbf16>
// CHECK: stablehlo.dot_general [[X]], [[Y]], contracting_dims = [0] x [0] : {{.*}} -> tensor<f32>
func.func @operands_are_rounded(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<f32> {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0], algorithm = <
    lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32,
    lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1,
    allow_imprecise_accumulation = false> : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @a_tight_tolerance_takes_f64
// CHECK: stablehlo.tanh %{{\w+}} : tensor<4xf64>
func.func @a_tight_tolerance_takes_f64(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.tanh %x {result_accuracy = #stablehlo.result_accuracy<ulps = 1,
    mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<4xf32>
  return %0 : tensor<4xf32>
}
