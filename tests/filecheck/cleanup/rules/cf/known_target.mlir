// RUN: hloopt --canonicalize=only=known_target %s | filecheck %s

// Go straight to the block that a constant chooses.
func.func @main(%arg0: f32, %arg1: f32) -> f32 {
  %0 = arith.constant false
  cf.cond_br %0, ^bb1(%arg0 : f32), ^bb1(%arg1 : f32)
^bb1(%arg2: f32):
  return %arg2 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg1 : f32
// CHECK-NEXT: }
