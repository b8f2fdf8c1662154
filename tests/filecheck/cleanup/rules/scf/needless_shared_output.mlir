// RUN: hloopt --canonicalize=only=needless_shared_output %s | filecheck %s

// Stop sharing an output that is never written, or never used.
func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<1xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 4 : index
  %3:2 = scf.forall (%arg2) in (4) shared_outs(%arg3 = %arg0, %arg4 = %arg0) -> (tensor<4xf32>, tensor<4xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %arg1 into %arg3[%arg2] [1] [1] : tensor<1xf32> into tensor<4xf32>
    }
  }
  %4 = tensor.extract %3#0[%1] : tensor<4xf32>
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
