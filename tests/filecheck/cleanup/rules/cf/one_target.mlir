// RUN: hloopt --canonicalize=only=one_target %s | filecheck %s

// Two ways to one block are a jump, and a select for each value that differs.
func.func @main(%arg0: i1, %arg1: i32, %arg2: f32, %arg3: f32) -> f32 {
  cf.cond_br %arg0, ^bb1(%arg2 : f32), ^bb1(%arg3 : f32)
^bb1(%arg4: f32):
  return %arg4 : f32
}

// CHECK: func.func @main
// CHECK-NEXT:   %0 = arith.select %arg0, %arg2, %arg3 : f32
// CHECK-NEXT:   return %0 : f32
// CHECK-NEXT: }
