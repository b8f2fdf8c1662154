// RUN: hloopt --canonicalize=only=index_of_unit_loop %s | filecheck %s

// The counter of a loop of size one is zero.
func.func @main(%arg0: tensor<1xindex>) -> tensor<1xindex> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%arg0 : tensor<1xindex>) {
  ^bb0(%arg1: index):
    %1 = linalg.index 0 : index
    linalg.yield %1 : index
  } -> tensor<1xindex>
  return %0 : tensor<1xindex>
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%arg0 : tensor<1xindex>) {
// CHECK-NEXT:   ^bb0(%arg1: index):
// CHECK-NEXT:     linalg.yield %0 : index
// CHECK-NEXT:   } -> tensor<1xindex>
// CHECK-NEXT:   return %1 : tensor<1xindex>
// CHECK-NEXT: }
