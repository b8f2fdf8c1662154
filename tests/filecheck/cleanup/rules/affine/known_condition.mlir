// RUN: hloopt --canonicalize=only=known_condition %s | filecheck %s

// Keep only the branch that constants, or the bounds of loops, choose.
func.func @main(%arg0: f32, %arg1: f32, %arg2: index) -> f32 {
  %0 = affine.if affine_set<(d0, d1) : (d0 - d1 + 1 >= 0)>(%arg2, %arg2) -> (f32) {
    affine.yield %arg0 : f32
  } else {
    affine.yield %arg1 : f32
  }
  return %0 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg0 : f32
// CHECK-NEXT: }
