// RUN: hloopt --canonicalize=only=known_forall_trips %s | filecheck %s

// Likewise for `scf.forall`, unless it is mapped to threads. Constant bounds become static.
func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<1xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 4 : index
  %3 = scf.forall (%arg2, %arg3) in (%2, 1) shared_outs(%arg4 = %arg0) -> (tensor<4xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %arg1 into %arg4[%arg2] [1] [1] : tensor<1xf32> into tensor<4xf32>
    }
  }
  %4 = tensor.extract %3[%1] : tensor<4xf32>
  return %4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 1 : index
// CHECK-NEXT:   %1 = scf.forall (%arg2) in (4) shared_outs(%arg3 = %arg0) -> (tensor<4xf32>) {
// CHECK-NEXT:     scf.forall.in_parallel {
// CHECK-NEXT:       tensor.parallel_insert_slice %arg1 into %arg3[%arg2] [1] [1] : tensor<1xf32> into tensor<4xf32>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   %2 = tensor.extract %1[%0] : tensor<4xf32>
// CHECK-NEXT:   return %2 : f32
// CHECK-NEXT: }
