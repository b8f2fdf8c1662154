// RUN: hloopt --canonicalize=only=simpler_access %s | filecheck %s

// Compose and simplify the map of an access.
func.func @main(%arg0: memref<8xf32>, %arg1: f32) -> f32 {
  %0 = arith.constant 2 : index
  affine.for %arg2 = 0 to 4 {
    %1 = affine.apply affine_map<(d0)[s0] -> (d0 mod 4 + s0)>(%arg2)[%0]
    affine.store %arg1, %arg0[%1] : memref<8xf32>
  }
  return %arg1 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   affine.for %arg2 = 0 to 4 {
// CHECK-NEXT:     affine.store %arg1, %arg0[%arg2 + 2] : memref<8xf32>
// CHECK-NEXT:   }
// CHECK-NEXT:   return %arg1 : f32
// CHECK-NEXT: }
