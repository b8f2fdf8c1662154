// RUN: hloopt --canonicalize=only=known_parallel_trips %s | filecheck %s

// Drop the dimensions that have one iteration, and a loop that has none.
func.func @main(%arg0: memref<4x4xf32>, %arg1: f32) -> f32 {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 4 : index
  scf.parallel (%arg2, %arg3) = (%1, %0) to (%2, %2) step (%2, %1) {
    memref.store %arg1, %arg0[%arg2, %arg3] : memref<4x4xf32>
  }
  return %arg1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.constant 0 : index
// CHECK-NEXT:   %1 = arith.constant 1 : index
// CHECK-NEXT:   %2 = arith.constant 4 : index
// CHECK-NEXT:   scf.parallel (%arg2) = (%0) to (%2) step (%1) {
// CHECK-NEXT:     memref.store %arg1, %arg0[%1, %arg2] : memref<4x4xf32>
// CHECK-NEXT:   }
// CHECK-NEXT:   return %arg1 : f32
// CHECK-NEXT: }
