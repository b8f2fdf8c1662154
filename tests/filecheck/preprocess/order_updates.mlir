// RUN: hloopt --order-updates --check %s | filecheck %s

// CHECK-LABEL: @read_after_the_update
// CHECK-NEXT: stablehlo.negate
// CHECK-NEXT: %[[READ:.*]] = stablehlo.dynamic_slice
// CHECK-NEXT: %[[STORED:.*]] = stablehlo.optimization_barrier %[[READ]]
// CHECK-NEXT: %[[FIRST:.*]] = stablehlo.dynamic_update_slice
// CHECK-NEXT: stablehlo.dynamic_update_slice %[[FIRST]], %[[STORED]]
func.func @read_after_the_update(%a: tensor<128xf32>, %v: tensor<2xf32>, %i: tensor<i32>, %j: tensor<i32>) -> tensor<128xf32> {
  %x = stablehlo.negate %a : tensor<128xf32>
  %u = stablehlo.dynamic_update_slice %x, %v, %i : (tensor<128xf32>, tensor<2xf32>, tensor<i32>) -> tensor<128xf32>
  %old = stablehlo.dynamic_slice %x, %i, sizes = [2] : (tensor<128xf32>, tensor<i32>) -> tensor<2xf32>
  %r = stablehlo.dynamic_update_slice %u, %old, %j : (tensor<128xf32>, tensor<2xf32>, tensor<i32>) -> tensor<128xf32>
  return %r : tensor<128xf32>
}
