// RUN: hloopt --canonicalize=only=simpler_bounds %s | filecheck %s

// Compose and simplify the maps of a loop or a condition.
func.func @main(%arg0: memref<8xf32>, %arg1: f32) -> f32 {
  %0 = arith.constant 2 : index
  affine.for %arg2 = 0 to min affine_map<()[s0] -> (s0 * 2, 7)>()[%0] {
    affine.store %arg1, %arg0[%arg2] : memref<8xf32>
  }
  return %arg1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   affine.for %arg2 = 0 to 4 {
// CHECK-NEXT:     affine.store %arg1, %arg0[%arg2] : memref<8xf32>
// CHECK-NEXT:   }
// CHECK-NEXT:   return %arg1 : f32
// CHECK-NEXT: }
