// RUN: hloopt --canonicalize=only=shared_output_of_cast %s | filecheck %s

// Share the tensor that has the sizes, and cast the result.
func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<1xf32>) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 4 : index
  %3 = tensor.cast %arg0 : tensor<4xf32> to tensor<?xf32>
  %4 = scf.forall (%arg2) in (4) shared_outs(%arg3 = %3) -> (tensor<?xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %arg1 into %arg3[%arg2] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  }
  %5 = tensor.extract %4[%1] : tensor<?xf32>
  return %5 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 1 : index
// CHECK-NEXT:   %1 = scf.forall (%arg2) in (4) shared_outs(%arg3 = %arg0) -> (tensor<4xf32>) {
// CHECK-NEXT:     scf.forall.in_parallel {
// CHECK-NEXT:       tensor.parallel_insert_slice %arg1 into %arg3[%arg2] [1] [1] : tensor<1xf32> into tensor<4xf32>
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   %2 = tensor.cast %1 : tensor<4xf32> to tensor<?xf32>
// CHECK-NEXT:   %3 = tensor.extract %2[%0] : tensor<?xf32>
// CHECK-NEXT:   return %3 : f32
// CHECK-NEXT: }
