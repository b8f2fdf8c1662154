// RUN: hloopt --narrow-updates --check %s | filecheck %s

// CHECK-LABEL: @one_condition
// CHECK-NEXT: "stablehlo.if"(%arg3)
// CHECK-NEXT: stablehlo.dynamic_update_slice %arg0
// CHECK: stablehlo.return %arg0
// CHECK-NOT: stablehlo.select
func.func @one_condition(%x: tensor<128xf32>, %v: tensor<2xf32>, %i: tensor<i32>, %p: tensor<i1>) -> tensor<128xf32> {
  %u = stablehlo.dynamic_update_slice %x, %v, %i : (tensor<128xf32>, tensor<2xf32>, tensor<i32>) -> tensor<128xf32>
  %r = stablehlo.select %p, %u, %x : tensor<i1>, tensor<128xf32>
  return %r : tensor<128xf32>
}

// CHECK-LABEL: @a_condition_for_each_element
// CHECK-NEXT: %[[UPDATED:.*]] = stablehlo.dynamic_update_slice %arg0
// CHECK: %[[CHOSEN:.*]] = stablehlo.select {{.*}} : tensor<2xi1>, tensor<2xf32>
// CHECK-NEXT: stablehlo.dynamic_update_slice %[[UPDATED]], %[[CHOSEN]]
func.func @a_condition_for_each_element(%x: tensor<128xf32>, %v: tensor<2xf32>, %i: tensor<i32>, %p: tensor<128xi1>) -> tensor<128xf32> {
  %u = stablehlo.dynamic_update_slice %x, %v, %i : (tensor<128xf32>, tensor<2xf32>, tensor<i32>) -> tensor<128xf32>
  %r = stablehlo.select %p, %x, %u : tensor<128xi1>, tensor<128xf32>
  return %r : tensor<128xf32>
}
