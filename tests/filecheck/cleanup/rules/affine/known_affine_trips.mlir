// RUN: hloopt --canonicalize=only=known_affine_trips %s | filecheck %s

// A loop that runs once is its body, and one that never runs gives its initial values.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0:2 = affine.for %arg2 = 0 to 2 step 3 iter_args(%arg3 = %arg0, %arg4 = %arg1) -> (f32, f32) {
    affine.yield %arg4, %arg3 : f32, f32
  }
  return %0#0 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg1 : f32
// CHECK-NEXT: }
