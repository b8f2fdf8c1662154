// RUN: hloopt --expand-chlo --sort-by-keys %s | filecheck %s
// RUN: hloopt --expand-chlo --sort-by-keys=cpu=0 %s | filecheck %s --check-prefix=GPU

// CHECK-LABEL: @top_k_reads_the_floats_as_they_are
// CHECK: call @sort_{{.*}}(%arg0) : (tensor<2x10000xf32>) -> tensor<2x4xi32>
// GPU-LABEL: @top_k_reads_the_floats_as_they_are
// GPU-NOT: call
// GPU: stablehlo.gather{{.*}} -> tensor<2x4x50xi64>
func.func @top_k_reads_the_floats_as_they_are(%x: tensor<2x10000xf32>) -> tensor<2x4xi32> {
  %0:2 = chlo.top_k(%x, k = 4) : tensor<2x10000xf32> -> (tensor<2x4xf32>, tensor<2x4xi32>)
  return %0#1 : tensor<2x4xi32>
}

// CHECK-LABEL: @a_key_may_be_computed
// CHECK: stablehlo.abs {{.*}} : tensor<9xi32>
// CHECK: call @sort_
func.func @a_key_may_be_computed(%x: tensor<9xi32>) -> tensor<9xi32> {
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %1 = stablehlo.abs %a : tensor<i32>
    %2 = stablehlo.abs %b : tensor<i32>
    %3 = stablehlo.compare LT, %2, %1 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %3 : tensor<i1>
  }) : (tensor<9xi32>) -> tensor<9xi32>
  return %0 : tensor<9xi32>
}

// CHECK-LABEL: @sides_that_differ_are_no_key
// CHECK: stablehlo.sort
func.func @sides_that_differ_are_no_key(%x: tensor<9xi32>) -> tensor<9xi32> {
  %0 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %1 = stablehlo.abs %a : tensor<i32>
    %2 = stablehlo.compare LT, %1, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %2 : tensor<i1>
  }) : (tensor<9xi32>) -> tensor<9xi32>
  return %0 : tensor<9xi32>
}

// CHECK: func.func private @sort_{{.*}}descending = 1
// CHECK: func.func private @sort_{{.*}}descending = 1
