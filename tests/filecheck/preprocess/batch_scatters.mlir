// RUN: hloopt --batch-scatters %s | filecheck %s

// CHECK-LABEL: @a_long_sum_gets_private_copies
// CHECK: stablehlo.scatter{{.*}}input_batching_dims = [0]
// CHECK: -> tensor<4x9xf32>
// CHECK: stablehlo.reduce
func.func @a_long_sum_gets_private_copies(
    %x: tensor<9xf32>, %i: tensor<70001xi32>, %u: tensor<70001xf32>) -> tensor<9xf32> {
  %0 = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    %1 = stablehlo.add %old, %new : tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<9xf32>, tensor<70001xi32>, tensor<70001xf32>) -> tensor<9xf32>
  return %0 : tensor<9xf32>
}

// CHECK-LABEL: @a_sum_of_narrow_floats_keeps_its_order
// CHECK-NOT: batching
// CHECK: return
func.func @a_sum_of_narrow_floats_keeps_its_order(
    %x: tensor<9xbf16>, %i: tensor<70001xi32>, %u: tensor<70001xbf16>) -> tensor<9xbf16> {
  %0 = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<bf16>, %new: tensor<bf16>):
    %1 = stablehlo.add %old, %new : tensor<bf16>
    stablehlo.return %1 : tensor<bf16>
  }) : (tensor<9xbf16>, tensor<70001xi32>, tensor<70001xbf16>) -> tensor<9xbf16>
  return %0 : tensor<9xbf16>
}
