// RUN: hloopt --parallelize-loops %s | filecheck %s

// CHECK-LABEL: @each_iteration_has_its_own_row
// CHECK: scf.forall
// CHECK: tensor.parallel_insert_slice
func.func @each_iteration_has_its_own_row(%x: tensor<999x999xf32>, %s: f32) -> tensor<999x999xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 999 : index
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%y = %x) -> tensor<999x999xf32> {
    %row = tensor.extract_slice %y[%i, 0] [1, 999] [1, 1] : tensor<999x999xf32> to tensor<999xf32>
    %new = linalg.fill ins(%s : f32) outs(%row : tensor<999xf32>) -> tensor<999xf32>
    %z = tensor.insert_slice %new into %y[%i, 0] [1, 999] [1, 1] : tensor<999xf32> into tensor<999x999xf32>
    scf.yield %z : tensor<999x999xf32>
  }
  return %0 : tensor<999x999xf32>
}

// CHECK-LABEL: @an_iteration_reads_another_row
// CHECK-NOT: scf.forall
func.func @an_iteration_reads_another_row(%x: tensor<999x999xf32>) -> tensor<999x999xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 999 : index
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%y = %x) -> tensor<999x999xf32> {
    %s = tensor.extract %y[%c1, %i] : tensor<999x999xf32>
    %row = tensor.extract_slice %y[%i, 0] [1, 999] [1, 1] : tensor<999x999xf32> to tensor<999xf32>
    %new = linalg.fill ins(%s : f32) outs(%row : tensor<999xf32>) -> tensor<999xf32>
    %z = tensor.insert_slice %new into %y[%i, 0] [1, 999] [1, 1] : tensor<999xf32> into tensor<999x999xf32>
    scf.yield %z : tensor<999x999xf32>
  }
  return %0 : tensor<999x999xf32>
}
