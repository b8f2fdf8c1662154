// RUN: hloopt --canonicalize=only=impossible_target %s | filecheck %s

// No run goes to a block that is only `ub.unreachable`.
func.func @main(%arg0: i1, %arg1: i32, %arg2: f32, %arg3: f32) -> f32 {
  %0 = arith.constant true
  %1 = arith.ori %arg0, %0 : i1
  cf.cond_br %1, ^bb2(%arg2 : f32), ^bb1
^bb1:
  ub.unreachable
^bb2(%arg4: f32):
  return %arg4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   return %arg2 : f32
// CHECK-NEXT: }
